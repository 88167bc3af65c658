package wire

// Finished is the state of a message that has left its queue.
const Finished = "finished"

// The outcomes in a history.
const (
	OutcomeDeleted      = "deleted"
	OutcomeRejected     = "rejected"
	OutcomeDeadLettered = "dead_lettered"
	OutcomeExpired      = "expired"
	OutcomeCancelled    = "cancelled"
	OutcomeReplaced     = "replaced"
	OutcomeRedriven     = "redriven"
	OutcomeDamaged      = "damaged"
	OutcomeDropped      = "dropped"
	OutcomePurged       = "purged"
)

// Outcomes lists them all.
var Outcomes = []string{
	OutcomeDeleted, OutcomeRejected, OutcomeDeadLettered, OutcomeExpired, OutcomeCancelled,
	OutcomeReplaced, OutcomeRedriven, OutcomeDamaged, OutcomeDropped, OutcomePurged,
}

// An Ending is how a [Finished] message left.
type Ending struct {
	Outcome    string `json:"outcome,omitzero"`
	FinishedAt Time   `json:"finished_at,omitzero"`
	Result     string `json:"result,omitzero"` // that its delete carried
	Count      int    `json:"count,omitzero"`  // of a purge, which is one entry with no id
}

// A Try is one attempt at a message.
type Try struct {
	Attempt   uint32   `json:"attempt"`
	StartedAt Time     `json:"started_at"`
	Duration  Duration `json:"duration"`         // so far, if it has not ended
	Outcome   string   `json:"outcome,omitzero"` // "released", "timed_out" or one of [Outcomes]; empty while it runs
	Worker    string   `json:"worker,omitzero"`
	Error     string   `json:"error,omitzero"`
}

// Erased answers DELETE /history.
type Erased struct {
	Erased int `json:"erased"`
}

// A ReplayOrder asks for a replay. An empty To is the queue itself.
type ReplayOrder = RedriveOrder

// A Replay is the progress of one. Moved counts the copies that it has sent.
type Replay = Redrive
