package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/vowq/vowq/internal/wire"
)

// whenFlags are --delay and --at, which say when a message is ready.
type whenFlags struct {
	flags *pflag.FlagSet
	delay wire.Duration
	at    string
}

func addWhenFlags(flags *pflag.FlagSet) *whenFlags {
	f := &whenFlags{flags: flags}
	addDurationFlag(flags, &f.delay, "delay", "hide the message for this long")
	flags.StringVar(&f.at, "at", "", "hide the message until this `time`, such as 2030-12-24T18:30:00Z")
	return f
}

// optional is empty if neither flag was given.
func (f *whenFlags) optional() (when wire.When, err error) {
	switch hasDelay, hasAt := f.flags.Changed("delay"), f.flags.Changed("at"); {
	case hasDelay && hasAt:
		return when, errors.New("give --delay or --at, not both")
	case hasDelay:
		when.Delay = &f.delay
	case hasAt:
		if when.At, err = wire.ParseTime(f.at); err != nil {
			return when, fmt.Errorf("--at: %w", err)
		}
	}
	return when, nil
}

func (f *whenFlags) required() (wire.When, error) {
	when, err := f.optional()
	if err == nil && when.Delay == nil && when.At.IsZero() {
		err = errors.New("give --delay or --at; --delay 0 means now")
	}
	return when, err
}

// shownTime is empty for the zero time.
func shownTime(t wire.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339)
}
