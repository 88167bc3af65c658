package layout

import (
	"errors"
	"fmt"
	"path/filepath"
)

// DamageError means that a file does not hold what was synced to it, or is missing.
type DamageError struct {
	File   string
	Offset int64
	Reason string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("%s is damaged at offset %d: %s; see `vowq repair`", e.File, e.Offset, e.Reason)
}

// Reasons that many kinds of damage share.
const (
	ReasonMissing  = "the file is missing"
	ReasonShort    = "the file is too short"
	reasonChecksum = "the checksum does not match"
)

// IsDamage reports whether err is, or wraps, a *DamageError.
func IsDamage(err error) bool {
	var damage *DamageError
	return errors.As(err, &damage)
}

// InCheckpoint reports whether the next checkpoint would replace the damaged file.
func (e *DamageError) InCheckpoint() bool { return filepath.Base(e.File) == CheckpointName }
