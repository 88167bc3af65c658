package vowq

import (
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/wire"
)

// A Filter picks messages in a queue or in its history. All of its conditions must
// hold, and a nil field is no condition:
//
//	vowq.Filter{Group: &tenant, Since: new(time.Now().Add(-time.Hour))}
//
// The fields are pointers so that a variable which turns out empty is an
// [ErrInvalid], and does not widen a purge.
type Filter struct {
	// IDs matches any of them. A list that is empty but not nil is refused.
	IDs []string
	// Key and Unique are whole values: those of a [Kind]'s job start with its name and a colon.
	Key, Unique, Group *string
	// State is for a queue and Outcome for a history; [Record] lists their values.
	State, Outcome *string
	// Failed is whether an attempt at the message has failed.
	Failed *bool
	// Since and Until, which is not included, bound the message's arrival in the
	// queue. In a history they bound its end.
	Since, Until *time.Time
	// Attributes must each have this value. [KindAttribute] picks a kind of job.
	Attributes map[string]string
	// Error is part of the last error, and Text part of the body.
	Error, Text *string
	// Any is the id, or part of the key, unique value, group, last error, body or an attribute's value.
	Any *string
	// Reason is the last error's first line with # for its ids, addresses and numbers,
	// as [Queue.Reasons] gives it. Source is the queue that it was dead-lettered from.
	Reason, Source *string

	// All lets a purge, redrive or replay have no condition, and so take every
	// message. A search does not need it.
	All bool
}

// toWire returns nil for a filter without a condition.
func (f *Filter) toWire() (*wire.Filter, error) {
	var unusable string
	text := func(name string, value *string) string {
		if value == nil {
			return ""
		}
		if *value == "" || !utf8.ValidString(*value) {
			unusable = name
		}
		return *value
	}
	moment := func(name string, at *time.Time) wire.Moment {
		if at == nil {
			return ""
		}
		return wire.Moment(text(name, new(string(wire.MomentOf(*at)))))
	}
	w := &wire.Filter{
		Key: text("Key", f.Key), Unique: text("Unique", f.Unique), Group: text("Group", f.Group),
		State: text("State", f.State), Outcome: text("Outcome", f.Outcome), Failed: f.Failed,
		Since: moment("Since", f.Since), Until: moment("Until", f.Until), Error: text("Error", f.Error), Text: text("Text", f.Text),
		Any: text("Any", f.Any), Reason: text("Reason", f.Reason), Source: text("Source", f.Source),
	}
	if f.IDs != nil && len(f.IDs) == 0 {
		unusable = "IDs"
	}
	for _, id := range f.IDs {
		w.ID = append(w.ID, text("IDs", &id))
	}
	for _, name := range slices.Sorted(maps.Keys(f.Attributes)) {
		if strings.Contains(name, "=") {
			return nil, publicError(wire.Errorf(wire.Invalid, "a filter cannot name an attribute that has = in its name"))
		}
		w.Attribute = append(w.Attribute, text("Attributes", &name)+"="+text("Attributes", new(f.Attributes[name])))
	}
	if unusable != "" {
		return nil, publicError(wire.Errorf(wire.Invalid, "the filter has a value in %s that is empty or not UTF-8", unusable))
	}
	if len(w.Query()) == 0 {
		return nil, nil
	}
	return w, nil
}

// selection is toWire for a call that changes something.
func (f *Filter) selection(dryRun bool) (wire.Selection, error) {
	w, err := f.toWire()
	if err == nil && w == nil && !f.All {
		err = publicError(wire.Errorf(wire.Invalid, "the filter has no condition; to take every message, set All"))
	}
	return wire.Selection{Filter: w, DryRun: dryRun}, err
}
