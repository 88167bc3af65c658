package store

import (
	"errors"
)

// ErrReclaimed means that the bytes asked for were dead at a checkpoint and are no longer kept.
var ErrReclaimed = errors.New("those bytes of the log have been reclaimed")

var errClosed = errors.New("the store is closed")
