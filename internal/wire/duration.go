package wire

import "github.com/vowq/vowq/internal/settings"

// A Duration is written as a number of seconds, and read from that or from text with units.
type Duration = settings.Duration

// ParseDuration reads seconds, or text with units such as "1h30m" or "7d".
func ParseDuration(text string) (Duration, error) { return settings.ParseDuration(text) }
