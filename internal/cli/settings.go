package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/vowq/vowq/internal/wire"
)

// settingFlags turn the flags that were given into a change of settings.
type settingFlags struct {
	flags        *pflag.FlagSet
	change       wire.Change
	collect      []func()
	tags, untags []string
}

func addSettingFlags(cmd *cobra.Command, c collection, creating bool) *settingFlags {
	s := &settingFlags{flags: cmd.Flags()}
	change, flags := &s.change, s.flags
	flags.SortFlags = false
	if c == queues {
		setting(s, &change.Visibility, s.duration, "visibility", "how long a delivery hides its message (at first 30s)")
		setting(s, &change.Delay, s.duration, "delay", "hide each message that brings no delay of its own")
		setting(s, &change.Rate, flags.Float64Var, "rate", "most deliveries a second, over all receivers")
		setting(s, &change.MaxInFlight, flags.IntVar, "max-in-flight", "most messages held at once, over all receivers")
		setting(s, &change.Backoff, s.duration, "backoff", "pause after a first failed attempt; it doubles each time (with 0, a release with an error starts at 1s)")
		setting(s, &change.MaxBackoff, s.duration, "max-backoff", "longest such pause (0 means 1h)")
		setting(s, &change.MaxAttempts, flags.IntVar, "max-attempts", "deliveries before a message moves to --dead-letter")
		setting(s, &change.DeadLetter, flags.StringVar, "dead-letter", "`queue` for messages that have used up their attempts")
		completeQueueFlag(cmd, "dead-letter")
	} else {
		setting(s, &change.DropUnheard, flags.BoolVar, "drop-unheard", "drop messages while there is no subscriber, instead of keeping them")
	}
	setting(s, &change.Retention, s.duration, "retention", "drop a message this long after it first was ready, such as 7d")
	setting(s, &change.KeyWindow, s.duration, "key-window", "how long a message's key is remembered (at first 5m); with 0 a retried send can be stored twice")
	setting(s, &change.MaxMessages, flags.Int64Var, "max-messages", "refuse sends beyond this many messages")
	setting(s, &change.MaxBytes, s.size, "max-bytes", "refuse sends beyond this size, such as 10GiB")
	messageSize := new(int64)
	s.size(messageSize, "max-message-size", 0, "largest message (at first 1MiB)")
	s.ifGiven("max-message-size", func() { change.MaxMessageSize = new(int(*messageSize)) })
	flags.StringArrayVar(&s.tags, "tag", nil, "a label of your own, as `NAME=VALUE`; repeatable")
	if creating {
		setting(s, &change.FIFO, flags.BoolVar, "fifo", "deliver each group's messages in order")
		setting(s, &change.Paused, flags.BoolVar, "paused", "start paused")
	} else {
		flags.StringArrayVar(&s.untags, "untag", nil, "remove the tag with this `name`; repeatable")
	}
	return s
}

// setting defines a flag whose value reaches field only if the flag is given.
func setting[T any](s *settingFlags, field **T, define func(*T, string, T, string), name, usage string) {
	value := new(T)
	define(value, name, *value, usage)
	s.ifGiven(name, func() { *field = value })
}

func (s *settingFlags) ifGiven(name string, take func()) {
	s.collect = append(s.collect, func() {
		if s.flags.Changed(name) {
			take()
		}
	})
}

func (s *settingFlags) duration(p *wire.Duration, name string, _ wire.Duration, usage string) {
	addDurationFlag(s.flags, p, name, usage)
}

func (s *settingFlags) size(p *int64, name string, _ int64, usage string) {
	s.flags.Var((*byteSize)(p), name, usage)
}

func addDurationFlag(flags *pflag.FlagSet, p *wire.Duration, name, usage string) {
	flags.Var(p, name, usage)
	if *p == 0 {
		flags.Lookup(name).DefValue = "0" // which help leaves out
	}
}

func (s *settingFlags) toChange() (*wire.Change, error) {
	for _, collect := range s.collect {
		collect()
	}
	tags, err := parsePairs("--tag", s.tags)
	if err != nil || len(tags)+len(s.untags) == 0 {
		return &s.change, err
	}
	s.change.Tags = map[string]*string{}
	for _, name := range s.untags {
		s.change.Tags[name] = nil
	}
	for name, value := range tags {
		s.change.Tags[name] = &value
	}
	return &s.change, nil
}

func parsePairs(flag string, pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if _, twice := values[name]; !found || name == "" || twice || !utf8.ValidString(pair) {
			return nil, fmt.Errorf("each %s is NAME=VALUE in UTF-8 with a name of its own, unlike %.100q", flag, name)
		}
		values[name] = value
	}
	return values, nil
}

// settingRows shows the settings that are in force, under their flags' names.
func settingRows(t textTable, c collection, s *wire.Settings) {
	if c == queues {
		t.row("visibility", s.Visibility)
	}
	rowIfSet(t, "fifo", s.FIFO)
	rowIfSet(t, "delay", s.Delay)
	rowIfSet(t, "rate", s.Rate)
	rowIfSet(t, "max-in-flight", s.MaxInFlight)
	rowIfSet(t, "backoff", s.Backoff)
	rowIfSet(t, "max-backoff", s.MaxBackoff)
	rowIfSet(t, "max-attempts", s.MaxAttempts)
	rowIfSet(t, "dead-letter", s.DeadLetter)
	rowIfSet(t, "drop-unheard", s.DropUnheard)
	rowIfSet(t, "retention", s.Retention)
	t.row("key-window", s.KeyWindow)
	rowIfSet(t, "max-messages", s.MaxMessages)
	rowIfSet(t, "max-bytes", byteSize(s.MaxBytes))
	t.row("max-message-size", byteSize(s.MaxMessageSize))
	for _, name := range slices.Sorted(maps.Keys(s.Tags)) {
		t.row("tag", name+"="+s.Tags[name])
	}
}
