package api

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

// withFilter lists a route's parameters.
func withFilter(others ...string) []string { return slices.Concat(others, wire.FilterParameters) }

// A place is where a search looks.
type place bool

const inQueue, inHistory place = false, true

// selection reads the filter and dry_run of a call, from its query or from its
// decoded body. The search is nil if there is no filter at all.
func (c *call) selection(body wire.Selection, where place) (search *filter.Search, dryRun bool, err error) {
	given, err := wire.FilterOf(c.query.values)
	switch dryRun = c.query.flag("dry_run") || body.DryRun; {
	case err != nil:
		return nil, false, wire.Errorf(wire.Invalid, "%v", err)
	case c.query.err != nil:
		return nil, false, c.query.err
	case given != nil && body.Filter != nil:
		return nil, false, wire.Errorf(wire.Invalid, "give the filter in the query or in the body, not in both")
	}
	if given = cmp.Or(given, body.Filter); given != nil {
		search, err = searchOf(given, where, time.Now())
	}
	return search, dryRun, err
}

// beginCount narrows a dry run's search, if it has one, to what has arrived so far. It
// returns the until that does the same for the real call, or zero if that could take no filter.
func (f *front) beginCount(search *filter.Search) wire.Time {
	if !f.broker.TakesFilters() {
		return wire.Time{}
	}
	// Arrivals are rounded up to a millisecond. Once that has passed, no new one can be before until.
	until := time.Now().Add(time.Millisecond).UTC()
	time.Sleep(time.Millisecond)
	if search != nil {
		if !search.Until.IsZero() && search.Until.Before(until) {
			until = search.Until
		}
		search.Until = until
	}
	return wire.UTC(until)
}

func searchOf(f *wire.Filter, where place, now time.Time) (*filter.Search, error) {
	if err := checkFilter(f, where); err != nil {
		return nil, err
	}
	s := &filter.Search{
		Key: f.Key, Unique: f.Unique, Group: f.Group, Outcome: f.Outcome, Failed: f.Failed,
		Error: f.Error, Text: []byte(f.Text), Any: f.Any, Reason: f.Reason, Source: f.Source,
	}
	for status, name := range states {
		if name == f.State {
			s.State = &status
		}
	}
	if f.State != "" && s.State == nil {
		return nil, wire.Errorf(wire.Invalid, "state is ready, in_flight or delayed, not %.40q", f.State)
	}
	for _, text := range f.ID {
		id, err := queue.ParseID(text)
		if err != nil {
			return nil, err
		}
		s.IDs = append(s.IDs, id)
	}
	named, err := parseAttributes(f.Attribute)
	if err != nil {
		return nil, err
	}
	s.Attributes = attributesOf(named)
	if s.Since, err = timeOf("since", f.Since, now); err == nil {
		s.Until, err = timeOf("until", f.Until, now)
	}
	return s, err
}

func checkFilter(f *wire.Filter, where place) error {
	size := 0
	for _, values := range f.Query() {
		size += len(strings.Join(values, ""))
	}
	switch {
	case size > wire.MaxFilterSize || len(f.ID) > wire.MaxBatch || len(f.Attribute) > wire.MaxAttributes:
		return wire.Errorf(wire.TooLarge, "a filter has at most %d ids, %d attributes and %d bytes", wire.MaxBatch, wire.MaxAttributes, wire.MaxFilterSize)
	case where == inQueue && f.Outcome != "":
		return wire.Errorf(wire.Invalid, "outcome is for the history; a message in a queue has a state")
	case where == inHistory && f.State != "":
		return wire.Errorf(wire.Invalid, "state is for a queue; a message in the history has an outcome")
	case f.Outcome != "" && !slices.Contains(wire.Outcomes, f.Outcome):
		return wire.Errorf(wire.Invalid, "outcome is one of %s, not %.40q", strings.Join(wire.Outcomes, ", "), f.Outcome)
	}
	return nil
}

// timeOf refuses a time before 1970. Among those is Go's zero time, which is what a program sends for one that it never set.
func timeOf(name string, m wire.Moment, now time.Time) (time.Time, error) {
	if m == "" {
		return time.Time{}, nil
	}
	t, err := m.Time(now)
	if err != nil {
		return t, wire.Errorf(wire.Invalid, "%s: %v; in a query, write + as %%2B", name, err)
	}
	if t = t.UTC(); t.Year() < 1970 || t.Year() > 9999 {
		return t, wire.Errorf(wire.Invalid, "%s lies in the years 1970 to 9999, not in %d", name, t.Year())
	}
	return t, nil
}
