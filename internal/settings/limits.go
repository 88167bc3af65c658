package settings

import "time"

// Limits that settings share with the fields of single calls.
const (
	MaxHold  = 12 * time.Hour
	MaxDelay = 365 * day

	MinRate = 0.001
	MaxRate = 1_000_000

	DefaultMessageSize = 1 << 20
	MaxMessageSize     = 32 << 20
)

// The history of a new queue that is made through the native API or the config file.
const (
	DefaultHistory      = day
	DefaultHistoryBytes = 1 << 30
)
