package wire

// A Caller is the access key that a request has shown.
type Caller struct {
	ID string `json:"id"` // empty if the broker has no keys
	// Rights has the name patterns of each right that the key was given: send, receive, admin or see.
	Rights map[string][]string `json:"rights"`
}
