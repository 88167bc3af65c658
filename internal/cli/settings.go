package cli

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/vowq/vowq/internal/settings"
	"github.com/vowq/vowq/internal/wire"
)

// settingFlags turn the flags that were given into a change of settings.
type settingFlags struct {
	flags   *pflag.FlagSet
	change  wire.Change
	collect []func() error
}

func (c collection) scope() settings.Scope {
	if c == topics {
		return settings.Topics
	}
	return settings.Queues
}

func addSettingFlags(cmd *cobra.Command, c collection, creating bool) *settingFlags {
	s := &settingFlags{flags: cmd.Flags()}
	s.flags.SortFlags = false
	for _, row := range settings.Public(c.scope()) {
		if !creating && (row.Fixed || row.OwnCommands) {
			continue
		}
		switch field := s.change.Field(row.Name).(type) {
		case **wire.Duration:
			s.flags.Var(periodFlag{whenGiven(s, row, field), row}, row.Flag(), usageOf(row))
			s.flags.Lookup(row.Flag()).DefValue = "0" // which help leaves out
		case **bool:
			s.flags.BoolVar(whenGiven(s, row, field), row.Flag(), false, usageOf(row))
		case **float64:
			s.flags.Var((*rateFlag)(whenGiven(s, row, field)), row.Flag(), usageOf(row))
		case **string:
			s.flags.StringVar(whenGiven(s, row, field), row.Flag(), "", usageOf(row))
		case **int:
			addNumberFlag(s, row, field)
		case **int64:
			addNumberFlag(s, row, field)
		case *map[string]*string:
			s.addPairFlags(row, field, creating)
		}
		if row.Type == settings.QueueName {
			completeQueueFlag(cmd, row.Flag())
		}
	}
	return s
}

// A periodFlag is a duration that insists on a unit if its setting does.
type periodFlag struct {
	*wire.Duration
	row *settings.Setting
}

func (f periodFlag) Set(text string) error {
	return cmp.Or(f.row.CheckUnit(text), f.Duration.Set(text))
}

// usageOf puts a setting's help into the style of the other flags.
func usageOf(row *settings.Setting) string {
	usage := strings.ToLower(row.Help[:1]) + strings.TrimSuffix(row.Help[1:], ".")
	if row.Type == settings.QueueName {
		usage = strings.Replace(usage, "queue", "`queue`", 1) // pflag takes it for the value's name
	}
	if row.Default != 0 {
		defaults := settings.Defaults()
		usage += fmt.Sprintf(" (at first %v)", shownValue(row, new(defaults.Show())))
	}
	return usage
}

// whenGiven returns a place for a flag's value, which reaches field only if the flag is given.
func whenGiven[T any](s *settingFlags, row *settings.Setting, field **T) *T {
	value := new(T)
	s.ifGiven(row, func() { *field = value })
	return value
}

func (s *settingFlags) ifGiven(row *settings.Setting, take func()) {
	s.collect = append(s.collect, func() error {
		if s.flags.Changed(row.Flag()) {
			take()
		}
		return nil
	})
}

func addNumberFlag[T int | int64](s *settingFlags, row *settings.Setting, field **T) {
	value := new(int64)
	if row.Type == settings.Size {
		s.flags.Var((*byteSize)(value), row.Flag(), usageOf(row))
	} else {
		s.flags.Int64Var(value, row.Flag(), 0, usageOf(row))
	}
	s.ifGiven(row, func() { *field = new(T(*value)) })
}

// pairFlag is the flag for one pair of a setting: "tag" for "tags".
func pairFlag(row *settings.Setting) string { return strings.TrimSuffix(row.Flag(), "s") }

// addPairFlags defines a flag such as --tag, and unless creating one such as --untag.
func (s *settingFlags) addPairFlags(row *settings.Setting, field *map[string]*string, creating bool) {
	flag, remover, parse := pairFlag(row), "un"+pairFlag(row), parsePairs
	if row.Type == settings.Headers {
		remover, parse = "remove-"+flag, parseHeaders
	}
	var added, removed []string
	s.flags.StringArrayVar(&added, flag, nil, usageOf(row)+", each as `NAME=VALUE`; repeatable")
	if !creating {
		s.flags.StringArrayVar(&removed, remover, nil, "remove the "+flag+" with this `name`; repeatable")
	}
	s.collect = append(s.collect, func() error {
		pairs, err := parse("--"+flag, added)
		if err != nil || len(pairs)+len(removed) == 0 {
			return err
		}
		*field = map[string]*string{}
		for _, name := range removed {
			(*field)[name] = nil
		}
		for name, value := range pairs {
			(*field)[name] = &value
		}
		return nil
	})
}

func addDurationFlag(flags *pflag.FlagSet, p *wire.Duration, name, usage string) {
	flags.Var(p, name, usage)
	if *p == 0 {
		flags.Lookup(name).DefValue = "0" // which help leaves out
	}
}

func (s *settingFlags) toChange() (*wire.Change, error) {
	for _, collect := range s.collect {
		if err := collect(); err != nil {
			return nil, err
		}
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

// parseHeaders also takes NAME: VALUE, as curl does. Its error quotes nothing, since a value may be a secret.
func parseHeaders(flag string, headers []string) (map[string]string, error) {
	values := map[string]string{}
	for _, header := range headers {
		end := max(0, strings.IndexAny(header, ":="))
		if _, twice := values[header[:end]]; end == 0 || twice || !utf8.ValidString(header) {
			return nil, fmt.Errorf("each %s is NAME=VALUE in UTF-8 with a name of its own", flag)
		}
		values[header[:end]] = strings.TrimSpace(header[end+1:])
	}
	return values, nil
}

// settingRows shows the settings that are in force, under their flags' names.
func settingRows(t textTable, c collection, s *wire.Settings) {
	for _, row := range settings.Public(c.scope()) {
		value := shownValue(row, s)
		if pairs, ok := value.(map[string]string); ok {
			for _, name := range slices.Sorted(maps.Keys(pairs)) {
				t.row(pairFlag(row), name+"="+pairs[name])
			}
		} else if !row.OwnCommands && (row.Default != 0 || !reflect.ValueOf(value).IsZero()) {
			t.row(row.Flag(), value)
		}
	}
}

// shownValue is a setting's value in a type that prints well.
func shownValue(row *settings.Setting, s *wire.Settings) any {
	value := s.Get(row.Name)
	if row.Type == settings.Size {
		return byteSize(reflect.ValueOf(value).Int())
	}
	return value
}
