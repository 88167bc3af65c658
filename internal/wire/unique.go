package wire

// What a send does if its unique value already has messages.
const (
	Keep    = "keep"
	Replace = "replace"
	Skip    = "skip"
)

// The outcomes of a send.
const (
	Stored   = "stored"
	Kept     = "kept"
	Replaced = "replaced"
)

// When is a message's new time. It has one of the two fields.
type When struct {
	Delay *Duration `json:"delay,omitzero"`
	At    Time      `json:"at,omitzero"`
}

// Pending says where a message stands. It has no content, since it is shown to
// those who may only send.
type Pending struct {
	ID               string `json:"id"`
	State            string `json:"state"`
	ReadyAt          Time   `json:"ready_at,omitzero"` // if it is delayed
	Deadline         Time   `json:"deadline,omitzero"` // if it is in flight
	FirstDeliveredAt Time   `json:"first_delivered_at,omitzero"`
	// Count, in the answer to a GET, is of the messages of the unique value. The
	// other fields are about the newest.
	Count int `json:"count,omitzero"`
}
