package filter

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// A Search is the conditions of a peek, a purge, a redrive, a replay or a look
// at a history. All that are set must hold. A running redrive or replay keeps its
// Search as JSON, so those names are part of the format.
type Search struct {
	IDs     []queue.ID    `json:"ids,omitzero"` // any of them
	State   *queue.Status `json:"state,omitzero"`
	Outcome string        `json:"outcome,omitzero"`
	Failed  *bool         `json:"failed,omitzero"`
	Since   time.Time     `json:"since,omitzero"`
	Until   time.Time     `json:"until,omitzero"` // itself too late
	Error   string        `json:"error,omitzero"`
	Reason  string        `json:"reason,omitzero"` // see [Reason]
	Source  string        `json:"source,omitzero"`

	// These take a message's record.
	Key        string            `json:"key,omitzero"`
	Unique     string            `json:"unique,omitzero"`
	Group      string            `json:"group,omitzero"`
	Attributes []queue.Attribute `json:"attributes,omitzero"` // of any type
	Text       []byte            `json:"text,omitempty"`
	Any        string            `json:"any,omitzero"`
}

// Encode gives what a task stores. The times of a Search lie in the years 0 to
// 9999, and nothing else can fail.
func (s *Search) Encode() string {
	encoded, _ := json.Marshal(s)
	return string(encoded)
}

// DecodeSearch undoes Encode. A condition of a later release is an error, since
// without it the search would find too much.
func DecodeSearch(encoded string) (*Search, error) {
	decoder, s := json.NewDecoder(strings.NewReader(encoded)), new(Search)
	decoder.DisallowUnknownFields()
	return s, decoder.Decode(s)
}

// Status is the one that the search asks for, or queue.AnyStatus.
func (s *Search) Status() queue.Status {
	if s.State == nil {
		return queue.AnyStatus
	}
	return *s.State
}

// MatchesPending tests a message in a queue against the conditions that need no record.
func (s *Search) MatchesPending(d *queue.Delivery) bool {
	ended := d.Attempts
	if d.Status == queue.InFlight && ended > 0 {
		ended--
	}
	failed := ended > 0 || d.LastError != "" || d.Source != "" || d.Exhausted
	return s.Outcome == "" && (s.State == nil || *s.State == d.Status) && s.matches(d.ID, d.ArrivedAt, failed, d.LastError, d.Source)
}

// MatchesFinished is MatchesPending for an entry of a history.
func (s *Search) MatchesFinished(f *queue.Finish) bool {
	failed := f.Attempts > 1 || f.LastError != "" || f.Source != "" || f.Outcome == "rejected" || f.Outcome == "dead_lettered" ||
		slices.ContainsFunc(f.Tries, func(t queue.Try) bool { return t.Ending == "released" || t.Ending == "timed_out" })
	return s.State == nil && (s.Outcome == "" || s.Outcome == f.Outcome) && s.matches(f.ID, f.FinishedAt, failed, f.LastError, f.Source)
}

func (s *Search) matches(id queue.ID, at time.Time, failed bool, lastError, source string) bool {
	return (s.Since.IsZero() || !at.Before(s.Since)) && (s.Until.IsZero() || at.Before(s.Until)) &&
		(s.Failed == nil || *s.Failed == failed) && strings.Contains(lastError, s.Error) &&
		(len(s.IDs) == 0 || id != 0 && slices.Contains(s.IDs, id)) &&
		(s.Source == "" || s.Source == source) && (s.Reason == "" || s.Reason == Reason(lastError))
}

// NeedsRecord reports whether MatchesRecord can be false.
func (s *Search) NeedsRecord() bool {
	return s.Key != "" || s.Unique != "" || s.Group != "" || len(s.Attributes) > 0 || len(s.Text) > 0 || s.Any != ""
}

// MatchesRecord tests the rest of the conditions.
func (s *Search) MatchesRecord(m *queue.Message, id queue.ID, lastError string) bool {
	if s.Key != "" && s.Key != m.Key || s.Unique != "" && s.Unique != m.Unique || s.Group != "" && s.Group != m.Group {
		return false
	}
	for _, want := range s.Attributes {
		if !slices.ContainsFunc(m.Attributes, func(a queue.Attribute) bool { return a.Name == want.Name && bytes.Equal(a.Value, want.Value) }) {
			return false
		}
	}
	return bytes.Contains(m.Body, s.Text) && (s.Any == "" || s.occursIn(m, id, lastError))
}

// occursIn wants the whole of an id, since a short number is part of many.
func (s *Search) occursIn(m *queue.Message, id queue.ID, lastError string) bool {
	part := []byte(s.Any)
	return slices.ContainsFunc([]string{m.Key, m.Unique, m.Group, lastError}, func(text string) bool { return strings.Contains(text, s.Any) }) ||
		slices.ContainsFunc(m.Attributes, func(a queue.Attribute) bool { return bytes.Contains(a.Value, part) }) ||
		bytes.Contains(m.Body, part) || id != 0 && id.String() == s.Any
}
