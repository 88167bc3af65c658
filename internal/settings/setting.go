package settings

import (
	"cmp"
	"strings"
)

// A Setting is one row of [All].
type Setting struct {
	// Name is its key in the API, in the config file and on disk, so it never
	// changes. With dashes it is the flag.
	Name string
	// Field is its name in Go, if that is not Name in camel case.
	Field string
	// Label names it in the console, and in lower case in errors.
	Label string
	// Help is one short sentence, for flags and the console's form. The docs
	// and the OpenAPI file go on with Detail, which may hold Markdown.
	Help, Detail string

	Type  Type
	Int64 bool // a Count or Size that is an int64 in Go, rather than an int
	// Default, Min and Max are nanoseconds for a Period, and bytes for a Size. A
	// Max of zero is no limit. Every Rate has the range of [CheckRate].
	Default, Min, Max int64
	// NeverNone says that zero does not turn it off, as it does other settings.
	NeverNone bool
	// NeedsUnit is for a Period where a 7 that was meant as days would remove
	// messages. Flags and the config file take no bare number for it but 0.
	NeedsUnit bool
	// Needs names a setting that must be set whenever this one is.
	Needs string
	// NotShorterThan names a Period that this one, if set, may not fall below.
	NotShorterThan string

	For Scope
	// IgnoredElsewhere accepts it outside For, to no effect, instead of refusing it.
	IgnoredElsewhere bool
	// Fixed settings cannot change after creation.
	Fixed bool
	// OwnCommands says that people change it with commands and buttons made for
	// it, so that only creating has a flag for it.
	OwnCommands bool
	// Internal settings are set by a front, and stored. Users neither set nor see them.
	Internal bool
	// Format is the first data format in which it may be other than zero.
	Format int
}

// A Type says how a setting's value is held, read and shown. The values are
// the console's names for them.
type Type string

// The types.
const (
	Period    Type = "duration"
	Count     Type = "count"
	Size      Type = "size" // bytes
	Rate      Type = "rate" // a second
	Switch    Type = "flag"
	QueueName Type = "queue"
	Pairs     Type = "pairs" // names with values; a change merges them

	// These three are shown with their secrets [Hidden].
	URL     Type = "url"
	Secret  Type = "secret"
	Headers Type = "headers" // of HTTP; merged like Pairs
)

// IsMap reports whether the value is names with values.
func (t Type) IsMap() bool { return t == Pairs || t == Headers }

// IsText reports whether the value is a string.
func (t Type) IsText() bool { return t == QueueName || t == URL || t == Secret }

// A Scope says whether something belongs to queues, to topics or to both.
type Scope uint8

// The scopes.
const (
	Queues Scope = 1 << iota
	Topics
	Both = Queues | Topics
)

// Has reports whether s includes kind, which is Queues or Topics.
func (s Scope) Has(kind Scope) bool { return s&kind != 0 }

func (s Scope) String() string {
	return [...]string{Queues: "queues", Topics: "topics", Both: "both"}[s]
}

// Flag is the name of its command-line flag.
func (s *Setting) Flag() string { return strings.ReplaceAll(s.Name, "_", "-") }

// GoName is the name of its field in [Values], [Shown] and [Change].
func (s *Setting) GoName() string { return cmp.Or(s.Field, camelCase(s.Name)) }

func camelCase(name string) (joined string) {
	for word := range strings.SplitSeq(name, "_") {
		joined += strings.ToUpper(word[:1]) + word[1:]
	}
	return joined
}

// Public returns the settings that users of a kind can set and see.
func Public(kind Scope) (list []*Setting) {
	for i := range All {
		if s := &All[i]; s.For.Has(kind) && !s.Internal {
			list = append(list, s)
		}
	}
	return list
}
