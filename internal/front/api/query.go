package api

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/wire"
)

// These are the only parameters that may be given more than once.
const attributeParameter, idParameter = "attribute", "id"

// A query reads parameters and remembers the last bad one, so that a handler
// checks once.
type query struct {
	values url.Values
	err    error
}

func parseQuery(raw string, known []string) (query, error) {
	if raw == "" {
		return query{}, nil
	}
	values, err := url.ParseQuery(raw)
	if err != nil {
		return query{}, wire.Errorf(wire.Invalid, "bad query: %v", err)
	}
	for name, list := range values {
		switch {
		case !slices.Contains(known, name):
			return query{}, wire.Errorf(wire.Invalid, "unknown query parameter %.100q%s", name, hint(known))
		case len(list) > 1 && name != attributeParameter && name != idParameter:
			return query{}, wire.Errorf(wire.Invalid, "query parameter %s is given twice", name)
		case slices.ContainsFunc(list, func(value string) bool { return !utf8.ValidString(value) }):
			return query{}, wire.Errorf(wire.Invalid, "query parameter %s is not valid UTF-8", name)
		}
	}
	return query{values: values}, nil
}

func hint(known []string) string {
	if len(known) == 0 {
		return ""
	}
	return "; its query takes " + strings.Join(known, ", ")
}

func (q *query) text(name string) string { return q.values.Get(name) }

func (q *query) refuse(name, want string) {
	q.err = wire.Errorf(wire.Invalid, "%s is %s, not %.40q", name, want, q.text(name))
}

func (q *query) count(name string, fallback, limit int) int {
	return q.integer(name, fallback, 1, limit)
}

func (q *query) integer(name string, fallback, least, most int) int {
	if !q.values.Has(name) {
		return fallback
	}
	n, err := strconv.Atoi(q.text(name))
	if err != nil || n < least || n > most {
		q.refuse(name, "a number from "+strconv.Itoa(least)+" to "+strconv.Itoa(most))
	}
	return n
}

func (q *query) time(name string) wire.Time {
	if !q.values.Has(name) {
		return wire.Time{}
	}
	t, err := wire.ParseTime(q.text(name))
	if err != nil {
		q.err = wire.Errorf(wire.Invalid, "%s: %v; in a query, write + as %%2B", name, err)
	}
	return t
}

func (q *query) duration(name string, limit time.Duration) (d time.Duration, given bool) {
	if !q.values.Has(name) {
		return 0, false
	}
	parsed, err := wire.ParseDuration(q.text(name))
	if d = time.Duration(parsed); err != nil || d < 0 || d > limit {
		q.refuse(name, "a duration from 0s to "+wire.Duration(limit).String())
	}
	return d, true
}

func (q *query) flag(name string) bool {
	if text := q.text(name); q.values.Has(name) && text != "true" && text != "false" {
		q.refuse(name, "true or false")
	}
	return q.text(name) == "true"
}
