package api

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

func (f *front) history(c *call) error {
	after, limit := c.page()
	search, _, err := c.selection(wire.Selection{}, inHistory)
	if err != nil {
		return err
	}
	inbox := c.pacedInbox()
	defer inbox.Release()
	entries, next, err := f.broker.FindInHistory(c.r.Context(), c.name, cmp.Or(search, new(filter.Search)), after, limit, inbox)
	if err != nil {
		return err
	}
	page := wire.Peeked{Messages: make([]wire.Delivery, len(entries))}
	for i := range entries {
		page.Messages[i] = showEntry(&entries[i])
	}
	if next != 0 {
		page.Next = strconv.FormatUint(next, 10)
	}
	return c.reply(page)
}

func showEntry(e *broker.HistoryEntry) wire.Delivery {
	m := broker.MessageOf(e)
	shown := wire.Delivery{
		State: wire.Finished, Content: showFields(&m), Attempts: e.Attempts, LastError: e.LastError, Source: e.Source,
		ReplayOf: m.ReplayOf(), Tries: showTries(e.Tries),
		Ending: wire.Ending{Outcome: e.Outcome, FinishedAt: wire.UTC(e.FinishedAt), Result: e.Result, Count: e.Purged},
	}
	if e.Outcome != wire.OutcomePurged {
		shown.ID, shown.ArrivedAt = e.ID.String(), wire.UTC(e.ArrivedAt)
	}
	if e.WithBody {
		shown.SetBody(e.Body)
	}
	return shown
}

func (f *front) eraseHistory(c *call) error {
	var body wire.Selection
	if err := c.decode(&body); err != nil {
		return err
	}
	search, dryRun, err := c.selection(body, inHistory)
	if err == nil && search == nil {
		err = wire.Errorf(wire.Invalid, "an erasure needs a filter; to erase all of a history, give until=0s")
	}
	if err != nil {
		return err
	}
	var until wire.Time
	if dryRun {
		until = f.beginCount(search)
	}
	switch n, err := f.broker.EraseMatching(c.r.Context(), c.name, search, dryRun); {
	case err != nil:
		return err
	case dryRun:
		return c.reply(wire.Matched{Matched: n, Until: until})
	default:
		return c.reply(wire.Erased{Erased: n})
	}
}

// showOne answers for a message in any state. After a wait that runs out, it shows
// the message as it then is.
func (f *front) showOne(c *call) error {
	wait, _ := c.query.duration("wait", wire.MaxWait)
	id, sequence, err := c.messageCopy()
	if err != nil {
		return err
	}
	inbox := c.pacedInbox()
	defer inbox.Release()
	d, err := f.broker.Find(c.name, id, sequence, inbox)
	seen := err == nil
	if seen && wait > 0 {
		inbox.Release()
		waiting, cancel := context.WithTimeout(c.r.Context(), wait)
		defer cancel()
		if err := f.broker.AwaitFinish(waiting, c.name, id, sequence); err != nil && waiting.Err() == nil {
			return err
		}
		if err := auth.Lost(c.r.Context()); err != nil {
			return err
		}
		d, err = f.broker.Find(c.name, id, sequence, inbox)
	}
	if err == nil {
		return c.reply(showDeliveries([]queue.Delivery{d}, time.Now(), false)[0])
	} else if !errors.Is(err, queue.ErrNotFound) {
		return err
	}
	return f.showFinished(c, id, seen, inbox)
}

// showFinished answers for a message that is not in its queue. If this call has
// seen it there, it has finished, whether or not the history says how.
func (f *front) showFinished(c *call, id queue.ID, seen bool, inbox *broker.Inbox) error {
	var entries []broker.HistoryEntry
	for after, more := uint64(0), id != 0; more; more = after != 0 && len(entries) == 0 {
		var err error
		if entries, after, err = f.broker.FindInHistory(c.r.Context(), c.name, &filter.Search{IDs: []queue.ID{id}}, after, 1, inbox); err != nil {
			return err
		}
	}
	switch {
	case len(entries) > 0:
		return c.reply(showEntry(&entries[0]))
	case seen:
		return c.reply(wire.Delivery{ID: id.String(), State: wire.Finished})
	}
	if settings, err := f.broker.Settings(queue.Queue, c.name); err == nil && settings.History == 0 {
		return wire.Errorf(wire.NotFound, "queue %q has no message %s, and keeps no history", c.name, id)
	}
	return wire.Errorf(wire.NotFound, "neither queue %q nor its history has a message %s", c.name, id)
}
