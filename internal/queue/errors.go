package queue

import (
	"errors"
	"fmt"
)

// Every refusal of a call matches one of these with [errors.Is]. Its own text
// names the cause and is fit to show to the caller.
var (
	ErrNotFound = errors.New("not found")
	ErrInvalid  = errors.New("invalid")
	ErrTooLarge = errors.New("too large")
	ErrFull     = errors.New("queue is at its cap")
	ErrLimit    = errors.New("limit reached")
	ErrConflict = errors.New("conflict")
)

// ErrOldFormat is the conflict of a call that needs a format which some member
// of the cluster does not know yet.
var ErrOldFormat = fmt.Errorf("%w: the format is too old", ErrConflict)

// ErrNewer marks facts, checkpoints and records that use something which this
// release does not know. They are not damaged.
var ErrNewer = errors.New("written by a newer release of vowq")

// ErrCorrupt marks facts, checkpoints and records that cannot be what vowq wrote.
var ErrCorrupt = errors.New("corrupt")

type refusal struct {
	kind error
	text string
}

func (r *refusal) Error() string { return r.text }
func (r *refusal) Unwrap() error { return r.kind }

func refuse(kind error, format string, args ...any) error {
	return &refusal{kind, fmt.Sprintf(format, args...)}
}

// A SettingError is a refusal that one setting is to blame for.
type SettingError struct {
	Setting string // its name
	refusal error
}

func (e *SettingError) Error() string { return e.refusal.Error() }
func (e *SettingError) Unwrap() error { return e.refusal }

func blame(setting string, refusal error) error {
	if refusal == nil {
		return nil
	}
	return &SettingError{setting, refusal}
}
