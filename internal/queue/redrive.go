package queue

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A Redrive moves ready messages to other queues, with their attempts reset: no
// more than were ready at its start, and none that arrived later. It runs in the
// background and goes on after a restart. The JSON names are part of the
// format on disk.
type Redrive struct {
	ID      uint64        `json:"id"`            // unique in the store
	To      string        `json:"to,omitzero"`   // empty: where each was dead-lettered from
	Rate    float64       `json:"rate,omitzero"` // messages a second
	Status  RedriveStatus `json:"status"`
	Failure string        `json:"failure,omitzero"`
	Total   uint64        `json:"total"`
	Moved   uint64        `json:"moved"`
	Before  uint64        `json:"before"` // the Sequence of the first arrival after its start
	Started time.Time     `json:"started"`
	MovedAt Time          `json:"moved_at,omitzero"`

	// Skipped counts the messages that stay because they have no queue to go
	// back to. Failure then gives the reason for the first of them.
	Skipped uint64 `json:"skipped,omitzero"`
	Missing string `json:"missing,omitzero"` // the queue that Failure is about, if any
	From    uint64 `json:"from,omitzero"`    // the Sequence after the last one skipped or searched

	// Filter is the search of a running [Task]. The rules keep it without reading it.
	Filter   string `json:"filter,omitzero"`
	Filtered bool   `json:"filtered,omitzero"`
}

// RedriveStatus is how far a redrive has come.
type RedriveStatus string

// The statuses.
const (
	RedriveRunning   RedriveStatus = "running"
	RedriveCompleted RedriveStatus = "completed"
	RedriveCancelled RedriveStatus = "cancelled"
	RedriveFailed    RedriveStatus = "failed" // the queue to move to was deleted; the rest stays
)

// keptRedrives is how many of a queue's redrives are remembered.
const keptRedrives = 10

// StartRedrive starts one. A queue runs one at a time.
func (d *Decider) StartRedrive(name, to string, rate float64) (Redrive, error) {
	q, err := d.open(Queue, name)
	if err == nil {
		err = d.checkRedrive(q, to, rate)
	}
	if err != nil {
		return Redrive{}, err
	}
	task := Redrive{
		ID: d.End(), To: to, Rate: rate, Status: RedriveRunning,
		Total: uint64(q.count(Ready)), Before: q.NextSeq, Started: time.Unix(0, d.Wall).UTC(),
	}
	d.recordTask(q, false, task)
	d.reportTask(q, false, &task)
	return task, nil
}

func (d *Decider) checkRedrive(q *queue, to string, rate float64) (err error) {
	if to != "" {
		_, err = d.recipient(to)
	}
	switch err = cmp.Or(err, checkRate(rate)); {
	case err != nil:
		return err
	case to == q.Name:
		return refuse(ErrInvalid, "queue %q cannot be redriven into itself", q.Name)
	case q.redriving():
		return refuse(ErrConflict, "a redrive out of queue %q is already running", q.Name)
	}
	return nil
}

// CancelRedrive stops the running redrive with that id, or with zero whichever
// is running. What has moved stays moved.
func (d *Decider) CancelRedrive(name string, id uint64) (Redrive, error) {
	q, err := d.state.lookup(Queue, name)
	if err != nil {
		return Redrive{}, err
	}
	i := slices.IndexFunc(q.Redrives, func(task Redrive) bool { return id == 0 || task.ID == id })
	if i < 0 {
		return Redrive{}, refuse(ErrNotFound, "queue %q has no such redrive", name)
	}
	if status := q.Redrives[i].Status; status != RedriveRunning {
		return Redrive{}, refuse(ErrConflict, "the redrive out of queue %q is not running: it has status %s", name, status)
	}
	d.endRedrive(q, RedriveCancelled)
	d.reportTask(q, false, &q.Redrives[0])
	return q.Redrives[0], nil
}

func (q *queue) redriving() bool {
	return len(q.Redrives) > 0 && q.Redrives[0].Status == RedriveRunning
}

func (q *queue) redriveDue() Time {
	switch {
	case !q.redriving(), q.Redrives[0].Filter != "":
		return Never
	case q.Redrives[0].Rate == 0:
		return 0
	}
	return q.Redrives[0].MovedAt + slotLength(q.Redrives[0].Rate)
}

// redrive moves the next messages that share a destination.
func (d *Decider) redrive(q *queue) {
	task := q.Redrives[0]
	limit := int(min(maxStep, task.left()))
	if task.Rate > 0 {
		// Whole slots are counted from the last move, so the rate is never exceeded.
		free, _ := slots(task.Rate, task.MovedAt, d.Now)
		limit = min(limit, free)
	}
	var to string
	seqs := d.seqs[:0]
	q.walk(Ready, task.From, func(m *tracked) bool {
		next := cmp.Or(task.To, m.details().source)
		if m.seq >= task.Before || len(seqs) == limit || len(seqs) > 0 && next != to {
			return false
		}
		to, seqs = next, append(seqs, m.seq)
		return true
	})
	d.seqs = seqs
	switch destination, _ := d.recipient(to); {
	case len(seqs) == 0:
		d.endRedrive(q, RedriveCompleted)
	case destination == nil:
		d.skipInRedrive(q, to, seqs)
	default:
		d.move(q, byRedrive, seqs, target{queue: destination})
	}
	if q.redriving() && q.Redrives[0].left() == 0 {
		d.endRedrive(q, RedriveCompleted)
	}
}

func (r *Redrive) left() uint64 { return r.Total - min(r.Moved+r.Skipped, r.Total) }

// skipInRedrive passes over messages whose destination, to, is no queue that takes them.
func (d *Decider) skipInRedrive(q *queue, to string, seqs []uint64) {
	task, canRecord := q.Redrives[0], d.state.Format() >= 2
	if task.Failure == "" {
		task.Failure = fmt.Sprintf("queue %q does not exist", to)
		if to == "" {
			task.Failure = "a message was not dead-lettered, so a redrive has to name a queue for it"
		} else if closed := d.state.byName[Queue][to]; closed != nil {
			task.Failure = d.checkConfirmed(closed).Error()
		} else if canRecord {
			task.Missing = to
		}
	}
	if task.To == "" && canRecord {
		task.Skipped, task.From = task.Skipped+uint64(len(seqs)), seqs[len(seqs)-1]+1
	} else {
		task.Status = RedriveFailed
	}
	d.recordTask(q, false, task)
}

func (d *Decider) endRedrive(q *queue, status RedriveStatus) {
	task := q.Redrives[0]
	task.Status = status
	d.recordTask(q, false, task)
}

var factRedrive = queueFact(15, 1, func(_ *State, r *reader, q *queue) { q.Redrives = r.withTask(q.Redrives) })

func (q *queue) noteRedriven(moved uint64, at Time) {
	if q.redriving() {
		q.Redrives = slices.Clone(q.Redrives)
		q.Redrives[0].Moved += moved
		q.Redrives[0].MovedAt = at
	}
}
