package store

import (
	"errors"
	"fmt"
)

// ErrReclaimed means that the bytes asked for were dead at a checkpoint and are no longer kept.
var ErrReclaimed = errors.New("those bytes of the log have been reclaimed")

// DamageError means that a file does not hold what was synced to it, or is missing.
type DamageError struct {
	File   string
	Offset int64
	Reason string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("%s is damaged at offset %d: %s; see `vowq repair`", e.File, e.Offset, e.Reason)
}

var errClosed = errors.New("the store is closed")

const (
	reasonMissing  = "the file is missing"
	reasonShort    = "the file is too short"
	reasonChecksum = "the checksum does not match"
)

func isDamage(err error) bool {
	var damage *DamageError
	return errors.As(err, &damage)
}
