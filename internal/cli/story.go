package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

// A stay is a message's time in one queue, from its arrival to its end or until now.
type stay struct {
	Queue string `json:"queue"`
	wire.Delivery
}

// A story is the stays of one id, in their order.
type story []stay

// printStory shows up to width characters of a body, an attribute, an error and a result.
func printStory(out io.Writer, s story, width int) error {
	m := &s[0].Delivery
	for i := range s { // a history may not have kept the body
		if s[i].Body != nil || s[i].BodyBase64 != nil {
			m = &s[i].Delivery
		}
	}
	t := newTextTable(out)
	t.row("id", m.ID)
	rowIfSet(t, "key", sendersKey(m))
	rowIfSet(t, "group", m.Group)
	rowIfSet(t, "unique", m.Unique)
	rowIfSet(t, "priority", m.Priority)
	rowIfSet(t, "replay of", m.ReplayOf)
	for _, name := range slices.Sorted(maps.Keys(m.Attributes)) {
		t.row("attribute", truncate(name+"="+string(m.Attributes[name].Value), width))
	}
	rowIfSet(t, "body", truncate(*cmp.Or(m.Body, new(string(m.BodyBase64))), width))
	if err := t.Flush(); err != nil {
		return err
	}
	for i := range s {
		s[i].addEvents(t, i == 0, width)
	}
	return t.Flush()
}

func (s *stay) addEvents(t textTable, first bool, width int) {
	event := func(at wire.Time, text string) { t.row(at.Format("2006-01-02T15:04:05.000Z07:00"), text) }
	if s.State == wire.Finished && s.Outcome == "" {
		t.row("now", "gone from "+s.Queue+"; no history says how")
		return
	}
	arrived, tries := cmp.Or(s.ArrivedAt, s.SentAt), s.Tries
	for ; len(tries) > 0 && tries[0].StartedAt.Before(arrived.Time); tries = tries[1:] {
		if first { // otherwise the queue that they come from has told them
			event(tries[0].StartedAt, describeTry(&tries[0], width))
		}
	}
	if first && s.Source != "" {
		event(arrived, "arrived in "+s.Queue+", from "+s.Source)
	} else {
		event(arrived, "arrived in "+s.Queue)
	}
	for i := range tries {
		event(tries[i].StartedAt, describeTry(&tries[i], width))
	}
	var more string
	if len(s.Tries) == 0 && s.Attempts > 0 { // as in a queue without a history
		more = ", after " + counted(int(s.Attempts), "attempt")
	}
	if len(s.Tries) == 0 && s.LastError != "" {
		more += "; last error: " + shownText(s.LastError, width)
	}
	if s.Result != "" {
		more += "; result: " + shownText(s.Result, width)
	}
	switch {
	case s.State == wire.Finished:
		event(s.FinishedAt, "left "+s.Queue+": "+shownState(s.Outcome)+more)
	case s.Exhausted:
		t.row("now", "out of attempts in "+s.Queue+", whose dead-letter queue is missing or full"+more)
	case !s.ReadyAt.IsZero():
		t.row("now", "delayed in "+s.Queue+" until "+shownTime(s.ReadyAt)+more)
	default:
		t.row("now", shownState(s.State)+" in "+s.Queue+more)
	}
}

func describeTry(try *wire.Try, width int) string {
	text := fmt.Sprint("try ", try.Attempt)
	if try.Worker != "" {
		text += " by " + quoteIfUnsafe(try.Worker)
	}
	took := wire.Duration(time.Duration(try.Duration).Round(time.Millisecond))
	if try.Outcome == "" {
		return fmt.Sprintf("%s: running for %s", text, took)
	}
	if text = fmt.Sprintf("%s: %s after %s", text, shownState(try.Outcome), took); try.Error != "" {
		text += ": " + shownText(try.Error, width)
	}
	return text
}

func shownText(text string, width int) string { return quoteIfUnsafe(truncate(text, width)) }
