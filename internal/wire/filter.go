package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Filter picks messages for a peek, the history, a redrive, a replay or a
// purge. All of its conditions must hold.
//
// A condition that is given has to have a value, and a filter that is given has
// to have a condition: a script's unset variable must not widen a purge.
type Filter struct {
	ID        Strings `json:"id,omitzero"` // any of them
	Key       string  `json:"key,omitzero"`
	Unique    string  `json:"unique,omitzero"`
	Group     string  `json:"group,omitzero"`
	State     string  `json:"state,omitzero"`     // in a queue
	Outcome   string  `json:"outcome,omitzero"`   // in a history
	Failed    *bool   `json:"failed,omitzero"`    // whether an attempt at it has failed
	Since     Moment  `json:"since,omitzero"`     // it arrived, or in a history finished, then or later
	Until     Moment  `json:"until,omitzero"`     // or before then
	Attribute Strings `json:"attribute,omitzero"` // each NAME=VALUE
	Error     string  `json:"error,omitzero"`     // part of the last error
	Text      string  `json:"text,omitzero"`      // part of the body
	Any       string  `json:"any,omitzero"`       // its id, or part of its key, unique value, group, last error, body or an attribute's value
	Reason    string  `json:"reason,omitzero"`    // of its last error, as in [Reason]
	Source    string  `json:"source,omitzero"`    // the queue that it was dead-lettered from
}

// FilterParameters are the names of a filter's conditions.
var FilterParameters = []string{
	"id", "key", "unique", "group", "state", "outcome", "failed", "since", "until", "attribute", "error", "text", "any", "reason", "source",
}

var errNoCondition = errors.New("the filter has no condition; it takes " + strings.Join(FilterParameters, ", "))

func emptyCondition(name string) error { return fmt.Errorf("the filter's %s is empty", name) }

func (f *Filter) texts() map[string]*string {
	return map[string]*string{
		"key": &f.Key, "unique": &f.Unique, "group": &f.Group, "state": &f.State, "outcome": &f.Outcome,
		"since": (*string)(&f.Since), "until": (*string)(&f.Until), "error": &f.Error, "text": &f.Text,
		"any": &f.Any, "reason": &f.Reason, "source": &f.Source,
	}
}

// Query returns the conditions as parameters. A nil filter has none.
func (f *Filter) Query() url.Values {
	query := url.Values{}
	if f == nil {
		return query
	}
	for name, value := range f.texts() {
		if *value != "" {
			query.Set(name, *value)
		}
	}
	for name, list := range map[string]Strings{"id": f.ID, "attribute": f.Attribute} {
		for _, value := range list {
			query.Add(name, value)
		}
	}
	if f.Failed != nil {
		query.Set("failed", strconv.FormatBool(*f.Failed))
	}
	return query
}

// FilterOf undoes [Filter.Query]. It returns nil if the query has no condition.
func FilterOf(query url.Values) (*Filter, error) {
	if !slices.ContainsFunc(FilterParameters, query.Has) {
		return nil, nil
	}
	for _, name := range FilterParameters {
		if slices.Contains(query[name], "") {
			return nil, emptyCondition(name)
		}
	}
	f := &Filter{ID: query["id"], Attribute: query["attribute"]}
	for name, value := range f.texts() {
		*value = query.Get(name)
	}
	switch failed := query.Get("failed"); failed {
	case "":
	case "true", "false":
		f.Failed = new(failed == "true")
	default:
		return nil, fmt.Errorf("failed is true or false, not %.40q", failed)
	}
	return f, nil
}

// UnmarshalJSON refuses an unknown or empty condition, and a filter without any.
func (f *Filter) UnmarshalJSON(data []byte) error {
	var given map[string]json.RawMessage
	if json.Unmarshal(data, &given) != nil {
		return errors.New(`a filter is an object, such as {"group": "acme"}`)
	}
	for name := range given {
		if !slices.Contains(FilterParameters, name) {
			return fmt.Errorf("a filter has no field %.40q; it takes %s", name, strings.Join(FilterParameters, ", "))
		}
	}
	type fields Filter // without this method
	if err := Decode(data, (*fields)(f)); err != nil {
		return err
	}
	read := f.Query()
	for name := range given {
		if !read.Has(name) || slices.Contains(read[name], "") {
			return emptyCondition(name)
		}
	}
	if len(given) == 0 {
		return errNoCondition
	}
	return nil
}

// Strings are written as an array, and read from that or from one string.
type Strings []string

// UnmarshalJSON reads both forms.
func (s *Strings) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*s = Strings{one}
	} else if json.Unmarshal(data, (*[]string)(s)) != nil {
		return errors.New("a filter's id and attribute each take a string or an array of strings")
	}
	return nil
}

// A Moment is a time as [ParseTime] reads it, or a duration with its unit, which
// means that long ago.
type Moment string

// MomentOf returns the Moment of a time, which is empty for the zero time.
func MomentOf(t time.Time) Moment {
	if t.IsZero() {
		return ""
	}
	return Moment(t.UTC().Format(time.RFC3339Nano))
}

// Time reads m. A bare number is refused, since a year or a Unix time that was
// taken for seconds ago would match nearly everything.
func (m Moment) Time(now time.Time) (time.Time, error) {
	if at, err := ParseTime(string(m)); err == nil {
		return at.Time, nil
	}
	text := strings.TrimSpace(string(m))
	_, notBare := strconv.ParseFloat(text, 64)
	if ago, err := ParseDuration(text); err == nil && ago >= 0 && notBare != nil {
		return now.Add(-time.Duration(ago)), nil
	}
	return time.Time{}, fmt.Errorf("%.40q is neither a time with a zone, such as 2030-12-24T18:30:00Z, nor a duration with a unit, such as 1h", m)
}

// A Selection is the body of a purge or an erasure, and part of a redrive's or a replay's.
type Selection struct {
	Filter *Filter `json:"filter,omitzero"`
	DryRun bool    `json:"dry_run,omitzero"` // changes nothing, and answers [Matched]
}
