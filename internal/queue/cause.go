package queue

// A cause is why messages return, leave or move. The numbers are the format.
type cause uint64

const (
	byDelayEnding cause = iota // and any other change of time, which is not counted
	byRelease
	byTimeout
	byDelete
	byCancel
	byRetention
	byDamage
	byDropping
	byDeadLetter
	byRedrive
	byHandOut

	// Format 2.
	bySnooze
	byRejectMark // a rejected message is about to be dead-lettered
	byReject     // it leaves, since there is no dead-letter queue
	byReplace

	causes
)

// String is how a history names the end of a try or of a message.
func (why cause) String() string {
	return [causes]string{
		byRelease: "released", byTimeout: "timed_out", byDelete: "deleted", byCancel: "cancelled", byRetention: "expired", byDamage: "damaged",
		byDropping: "dropped", byDeadLetter: "dead_lettered", byRedrive: "redriven", byRejectMark: "rejected", byReject: "rejected", byReplace: "replaced",
	}[why]
}

func (r *reader) cause() cause { return cause(r.known("cause", uint64(causes-1))) }

func (c *Counts) add(why cause) {
	var uncounted uint64
	*[causes]*uint64{
		byDelayEnding: &uncounted, byRejectMark: &uncounted, byRelease: &c.Released, byTimeout: &c.TimedOut, bySnooze: &c.Snoozed,
		byDelete: &c.Deleted, byCancel: &c.Cancelled, byRetention: &c.Expired, byDamage: &c.Damaged,
		byDropping: &c.Dropped, byDeadLetter: &c.DeadLettered, byRedrive: &c.Redriven, byHandOut: &c.HandedOut,
		byReject: &c.Rejected, byReplace: &c.Replaced,
	}[why]++
}
