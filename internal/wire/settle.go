package wire

// Deletion asks for a delete.
type Deletion struct {
	Receipts []string `json:"receipts"`
	Result   string   `json:"result,omitzero"` // for the history of each
}

// Release asks for a release.
type Release struct {
	Receipts []string `json:"receipts"`
	// Delay is the least wait. If it is nil and there is an Error, a queue with
	// no backoff of its own uses the default one.
	Delay  *Duration `json:"delay,omitzero"`
	Error  string    `json:"error,omitzero"`
	Snooze bool      `json:"snooze,omitzero"` // gives the attempt back
	// PauseGroup holds back all of each message's group for that long.
	PauseGroup Duration `json:"pause_group,omitzero"`
}

// Rejection gives up on messages that can never succeed.
type Rejection struct {
	Receipts []string `json:"receipts"`
	Error    string   `json:"error,omitzero"`
}

// Extension asks for an extend.
type Extension struct {
	Receipts   []string  `json:"receipts"`
	Visibility *Duration `json:"visibility,omitzero"` // nil: the queue's
}

// Settled answers a Deletion, Release, Rejection or Extension, in the order of its receipts.
type Settled struct {
	Results []Settlement `json:"results"`
}

// A Settlement says what one receipt did.
type Settlement struct {
	Outcome Outcome `json:"outcome"`
	Hold            // after an extension
}

// An Outcome other than Done changed nothing.
type Outcome string

// The outcomes.
const (
	Done          Outcome = "done"
	Gone          Outcome = "gone"
	Stale         Outcome = "stale"
	Lapsed        Outcome = "lapsed"
	PastHoldLimit Outcome = "past_hold_limit"
	Foreign       Outcome = "foreign"
)

// Err returns nil for Done, and otherwise says why the receipt did nothing.
func (o Outcome) Err() error {
	switch o {
	case Done:
		return nil
	case Gone:
		return Errorf(StaleReceipt, "the message has left the queue")
	case Stale:
		return Errorf(StaleReceipt, "the receipt is stale: the message was delivered again, or its queue was deleted")
	case Lapsed:
		return Errorf(StaleReceipt, "the hold has ended: the message was released, or its deadline passed and a cap or its group's order keeps it out")
	case PastHoldLimit:
		return Errorf(StaleReceipt, "the message has been held for as long as the hold limit allows")
	case Foreign:
		return Errorf(Invalid, "the receipt is not from this queue")
	}
	return Errorf(Internal, "unknown outcome %q", o)
}

// DeleteErr is Err for a delete, to which a message that is gone is success.
func (o Outcome) DeleteErr() error {
	if o == Gone {
		return nil
	}
	return o.Err()
}
