package broker

import (
	"context"
	"fmt"

	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
)

// A historySearch goes through a queue's history with a filter.
type historySearch struct {
	broker   *Broker
	name     string
	search   *filter.Search
	query    HistoryQuery // its After is the last entry that was looked at
	before   uint64       // if it is not zero, the entry at which a search from the oldest ends
	number   uint64       // of the queue, once it is known
	more     bool
	lastOnly bool // of a message's entries that match, for a search from the oldest
}

func (b *Broker) historySearch(name string, s *filter.Search) *historySearch {
	query := HistoryQuery{IDs: s.IDs, Key: s.Key, Unique: s.Unique, Since: s.Since, Until: s.Until}
	return &historySearch{broker: b, name: name, search: s, query: query, more: true}
}

// page is like that of a queueSearch. expected is about how many matches visit wants.
func (s *historySearch) page(ctx context.Context, expected int, visit func(*HistoryEntry) bool) error {
	for scanned, read := 0, 0; scanned < maxPageScan && read < maxPageRead; expected = min(2*expected, maxPageScan) {
		s.query.Limit = expected + 1 // one more tells whether there is a next page
		page, err := s.broker.SearchHistory(ctx, s.name, s.query)
		switch {
		case ctx.Err() != nil:
			return errCutOff(ctx)
		case err != nil:
			return err
		case s.number != 0 && s.number != page.Queue:
			return fmt.Errorf("%w: queue %q was deleted", queue.ErrNotFound, s.name)
		}
		s.number, scanned = page.Queue, scanned+max(len(page.Entries), scanStep)
		last, err := s.lastMatches(ctx, page.Entries)
		if err != nil {
			return err
		}
		for i := range page.Entries {
			e := &page.Entries[i]
			if s.before != 0 && e.Entry >= s.before {
				break
			}
			s.query.After, read = e.Entry, read+sizeOf(e)
			if s.matches(e) && last[e.ID] <= e.Entry && !visit(e) && (page.Next != 0 || i < len(page.Entries)-1) {
				return nil
			}
		}
		if s.query.After = page.Next; page.Next == 0 || s.before != 0 && page.Next >= s.before {
			s.more = false
			return nil
		}
	}
	return nil
}

func (s *historySearch) matches(e *HistoryEntry) bool {
	return s.search.MatchesFinished(&e.Finish) && s.search.MatchesRecord(new(MessageOf(e)), e.ID, e.LastError)
}

// lastMatches serves lastOnly. Only a message that left for another queue can have
// come back and left again; for each such, it returns its last entry that matches.
func (s *historySearch) lastMatches(ctx context.Context, entries []HistoryEntry) (map[queue.ID]uint64, error) {
	if !s.lastOnly {
		return nil, nil
	}
	later, last := *s, map[queue.ID]uint64{}
	later.lastOnly, later.query.IDs = false, nil
	for i := range entries {
		if e := &entries[i]; (e.Outcome == "dead_lettered" || e.Outcome == "redriven") && s.matches(e) {
			later.query.IDs = append(later.query.IDs, e.ID)
		}
	}
	for len(later.query.IDs) > 0 && later.more {
		if err := later.page(ctx, len(later.query.IDs), func(e *HistoryEntry) bool {
			if e.WithBody {
				last[e.ID] = e.Entry
			}
			return true
		}); err != nil {
			return nil, err
		}
	}
	return last, nil
}

// MessageOf returns what a history has kept of a message's content.
func MessageOf(e *HistoryEntry) queue.Message {
	return queue.Message{
		Body: e.Body, Attributes: e.Attributes, System: e.System, Key: e.Key, Group: e.Group, Unique: e.Unique, SentAt: e.SentAt, Priority: e.Priority,
	}
}

// sizeOf is about what an entry takes in an answer.
func sizeOf(e *HistoryEntry) int {
	size := len(e.Body) + len(e.Result) + len(e.LastError)
	for _, t := range e.Tries {
		size += len(t.Error)
	}
	for _, list := range [...][]queue.Attribute{e.Attributes, e.System} {
		for _, a := range list {
			size += len(a.Name) + len(a.Value)
		}
	}
	return size
}

// FindInHistory returns a page of the entries that match, newest first, from the
// one before the entry after on. next is the following page's after, or zero.
func (b *Broker) FindInHistory(ctx context.Context, name string, search *filter.Search, after uint64, limit int, inbox *Inbox) (found []HistoryEntry, next uint64, err error) {
	s, size := b.historySearch(name, search), 0
	s.query.After = after
	err = s.page(ctx, limit, func(e *HistoryEntry) bool {
		if size += sizeOf(e); size > queue.MaxReceiveSize && len(found) > 0 {
			next = found[len(found)-1].Entry
			return false
		}
		if found = append(found, *e); inbox.slot == nil {
			inbox.acquire(b.largeReads, size)
		}
		return len(found) < limit
	})
	if s.more && next == 0 {
		next = s.query.After
	}
	return found, next, err
}

// EraseMatching erases the entries that match, of those that are there at its
// start, and returns their number. With dryRun it only counts them.
//
// It also erases, uncounted, those that the settings hide. They are still on the
// disk, and a longer history or a larger cap would show them again.
func (b *Broker) EraseMatching(ctx context.Context, name string, search *filter.Search, dryRun bool) (n int, err error) {
	s, erased := b.historySearch(name, search), false
	for s.query.WithHidden = !dryRun; s.more && err == nil; {
		var entries []uint64
		err = s.page(ctx, scanStep, func(e *HistoryEntry) bool {
			if entries = append(entries, e.Entry); !e.Hidden {
				n++
			}
			return len(entries) < queue.MaxReceiveCount
		})
		if err == nil && !dryRun {
			err = b.EraseHistory(s.number, entries)
			erased = erased || len(entries) > 0
		}
	}
	if erased { // one line for all of the steps
		b.actor.Log(b.options.Logger, queue.Report{Action: "erase history", Subject: queue.Queue.String(), Name: name, Messages: n}, err)
	}
	return n, err
}

// Find shows one message that is in a queue. For sequence, see [queue.Decider.Cancel].
func (b *Broker) Find(name string, id queue.ID, sequence uint64, inbox *Inbox) (queue.Delivery, error) {
	for {
		d, err := ask(b, anyRoom, func(d *queue.Decider) (queue.Delivery, error) { return d.Find(name, id, sequence) })
		if err != nil {
			return d, err
		}
		inbox.deliveries = append(inbox.deliveries[:0], d)
		if sound, err := b.read(queue.Queue, name, inbox); len(sound) > 0 {
			return sound[0], nil
		} else if err != nil {
			return d, err
		}
	}
}

func errCutOff(ctx context.Context) error {
	return fmt.Errorf("%w searching: %w", ErrStopped, ctx.Err())
}
