package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
)

const (
	// scanStep is how many messages a search takes in one turn at the lock, and
	// changeStep how many it removes or moves. Each of those may rewrite a packed chunk.
	scanStep, changeStep = 256, 64

	// A page of a search ends once it has looked at this many messages, or read
	// this many bytes, so that its caller hears from it every second or so.
	maxPageScan, maxPageRead = 100_000, 128 << 20
)

// A Page says where a search stopped.
type Page struct {
	From uint64 // the Sequence, or entry of a history, at which it goes on
	More bool
}

// A queueSearch goes through the messages of a scope, in the order of arrival.
// All of their records are committed, so a step seldom waits for the disk.
type queueSearch struct {
	broker *Broker
	scope  queue.Scope
	search *filter.Search
	Page

	withRecords bool // the matches need their content
	step        []queue.Delivery
	record      []byte
}

func (b *Broker) beginSearch(kind queue.Kind, name string, search *filter.Search) (*queueSearch, error) {
	scope, err := ask(b, anyRoom, func(d *queue.Decider) (queue.Scope, error) { return d.Scope(kind, name) })
	return &queueSearch{broker: b, scope: scope, search: search}, err
}

// page visits the next matches until visit returns false, or a page's worth has
// been looked at. What visit is given is good only during that call.
func (s *queueSearch) page(ctx context.Context, visit func(*queue.Delivery) bool) error {
	s.More = true
	for scanned, read := 0, 0; ; {
		last, err := s.nextStep(ctx)
		if err = cmp.Or(err, s.awaitErrors()); err != nil {
			return err
		}
		latest := s.broker.wall(time.Now()).Add(time.Millisecond) // arrivals are rounded up
		for i := range s.step {
			d := &s.step[i]
			if scanned++; scanned > maxPageScan || read > maxPageRead {
				return nil
			}
			read += int(d.Unread.Last.Size)
			s.broker.readErrors(d)
			// Format 1 kept when a delayed message is due in place of when it came, so only its record can tell.
			if !s.search.Until.IsZero() && d.ArrivedAt.After(latest) {
				read += int(d.Size)
				if _, err = s.matchesRecord(d); err != nil {
					return err
				}
				d.ArrivedAt = d.SentAt
			}
			matches := s.search.MatchesPending(d)
			if matches && (s.withRecords || s.search.NeedsRecord()) {
				read += int(d.Size)
				if matches, err = s.matchesRecord(d); err != nil {
					return err
				}
			}
			if s.From = d.Sequence + 1; matches && !visit(d) && (!last || i < len(s.step)-1) {
				return nil
			}
		}
		if last {
			s.Page = Page{From: s.scope.Before}
			return nil
		}
	}
}

func (s *queueSearch) nextStep(ctx context.Context) (last bool, err error) {
	if s.step = slices.Grow(s.step[:0], scanStep); len(s.search.IDs) == 0 {
		err = s.broker.step(ctx, func(d *queue.Decider) (err error) {
			s.step, err = d.Scan(s.step, s.scope, s.search.Status(), s.From, scanStep)
			return err
		})
		return len(s.step) < scanStep, err
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(s.search.IDs))) {
		if err := s.broker.step(ctx, func(d *queue.Decider) (err error) {
			s.step, err = d.Copies(s.step, s.scope, id)
			return err
		}); err != nil {
			return false, err
		}
	}
	s.step = slices.DeleteFunc(s.step, func(d queue.Delivery) bool { return d.Sequence < s.From })
	slices.SortFunc(s.step, func(a, b queue.Delivery) int { return cmp.Compare(a.Sequence, b.Sequence) })
	return true, nil
}

// awaitErrors waits until the step's errors can be read. Unlike its messages, they may be new.
func (s *queueSearch) awaitErrors() error {
	var newest uint64
	for i := range s.step {
		newest = max(newest, s.step[i].Unread.Newest())
	}
	if newest == 0 {
		return nil
	}
	s.broker.mu.Lock()
	commit := s.broker.covering(newest)
	s.broker.mu.Unlock()
	return commit.Wait()
}

// step is one turn at the lock, unless the search has been stopped.
func (b *Broker) step(ctx context.Context, decide func(*queue.Decider) error) error {
	if ctx.Err() != nil {
		return errCutOff(ctx)
	}
	return b.post(anyRoom, decide)
}

func (s *queueSearch) matchesRecord(d *queue.Delivery) (bool, error) {
	s.record = slices.Grow(s.record[:0], int(d.Size))[:d.Size]
	content, err := s.broker.readRecord(s.record, d.Position)
	switch {
	case err == nil:
		d.SetContent(&content)
		return s.search.MatchesRecord(&content, d.ID, d.LastError), nil
	case isLost(err):
		s.broker.setAside(s.scope.Kind, s.scope.Name, d, err)
		return false, nil
	}
	return false, fmt.Errorf("cannot read message %s: %w", d.ID, err)
}

// sequences returns those of up to limit further matches.
func (s *queueSearch) sequences(ctx context.Context, limit int) (seqs []uint64, err error) {
	err = s.page(ctx, func(d *queue.Delivery) bool {
		seqs = append(seqs, d.Sequence)
		return len(seqs) < limit
	})
	return seqs, err
}

func (s *queueSearch) count(ctx context.Context) (n int, err error) {
	for s.More = true; s.More && err == nil; {
		err = s.page(ctx, func(*queue.Delivery) bool { n++; return true })
	}
	return n, err
}

// Search is Peek for the messages that match, from the Sequence from on. A
// page may be short, or empty, although there is more.
func (b *Broker) Search(ctx context.Context, kind queue.Kind, name string, search *filter.Search, from uint64, limit int, inbox *Inbox) ([]queue.Delivery, Page, error) {
	s, err := b.beginSearch(kind, name, search)
	if err != nil {
		return nil, Page{}, err
	}
	var found []queue.Delivery
	size, heldBack := 0, uint64(0)
	s.From, s.withRecords = from, true
	err = s.page(ctx, func(d *queue.Delivery) bool {
		if size += int(d.Size); size > queue.MaxReceiveSize && len(found) > 0 {
			heldBack = d.Sequence
			return false
		}
		found, s.record = append(found, *d), nil // it keeps the record
		if inbox.slot == nil {
			inbox.acquire(b.largeReads, size)
		}
		return len(found) < limit
	})
	if heldBack != 0 {
		s.Page = Page{heldBack, true}
	}
	return found, s.Page, cmp.Or(err, b.awaitNewest())
}

// awaitNewest returns once all that has been seen so far is committed.
func (b *Broker) awaitNewest() error {
	return b.call(anyRoom, func(*queue.Decider) error { return nil })
}

// Count returns how many messages match.
func (b *Broker) Count(ctx context.Context, kind queue.Kind, name string, search *filter.Search) (int, error) {
	s, err := b.beginSearch(kind, name, search)
	if err != nil {
		return 0, err
	}
	return s.count(ctx)
}

// TakesFilters is false while the data's format allows no purge or redrive with a filter.
func (b *Broker) TakesFilters() bool {
	return !errors.Is(b.post(anyRoom, (*queue.Decider).CheckFilteredPurge), queue.ErrOldFormat)
}

// PurgeMatching removes the messages that match, of those that are there at its
// start, and returns their number. If it is cut off, what has gone stays gone.
func (b *Broker) PurgeMatching(ctx context.Context, kind queue.Kind, name string, search *filter.Search) (purged int, err error) {
	s, err := b.beginSearch(kind, name, search)
	if err == nil {
		err = b.post(anyRoom, (*queue.Decider).CheckFilteredPurge)
	}
	for s.More = true; s.More && err == nil; {
		var seqs []uint64
		if seqs, err = s.sequences(ctx, changeStep); err == nil {
			err = b.step(ctx, func(d *queue.Decider) error {
				n, err := d.PurgeSome(s.scope, search.Status(), seqs)
				purged += n
				return err
			})
		}
	}
	return purged, cmp.Or(b.call(anyRoom, func(d *queue.Decider) error { d.EndPurge(s.scope, purged); return nil }), err)
}
