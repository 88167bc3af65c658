package store

// Class says what the log would grow for. On a full disk, sends stop before deliveries.
type Class int

// The classes that Room knows.
const (
	ForSends Class = iota
	ForDeliveries
)
