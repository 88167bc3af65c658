// Package schedule sends the messages of schedules when they are due. It runs
// beside a broker for as long as that leads, and keeps nothing that a crash
// would miss: each schedule's position is in the broker's state.
package schedule

import (
	"container/heap"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/cron"
	"github.com/vowq/vowq/internal/queue"
)

// Timers follow elapsed time, so a step of the wall clock is noticed by looking this often.
const clockCheck = time.Second

type service struct {
	broker *broker.Broker
	logger *slog.Logger

	byName  map[string]*entry
	agenda  agenda
	highest time.Time // of the wall clock's readings

	mu      sync.Mutex
	changed map[string]bool
	wake    chan struct{}
}

// Start runs a broker's schedules until stop is called or the broker ends.
func Start(b *broker.Broker, logger *slog.Logger) (stop func()) {
	s := &service{broker: b, logger: logger, byName: map[string]*entry{}, changed: map[string]bool{}, wake: make(chan struct{}, 1)}
	ctx, cancel := context.WithCancel(context.Background())
	unwatch := b.Watch(s.noteChange)
	var running sync.WaitGroup
	running.Go(func() { s.run(ctx) })
	return func() {
		unwatch()
		cancel()
		running.Wait()
	}
}

func (s *service) noteChange(event queue.Event) {
	if event.What != queue.ScheduleChanged {
		return
	}
	s.mu.Lock()
	s.changed[event.Name] = true
	s.mu.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *service) run(ctx context.Context) {
	s.loadAll()
	for {
		s.loadChanged()
		now := s.broker.Wall()
		if now.After(s.highest) {
			s.highest = now
		} else if s.highest.Sub(now) > queue.MaxClockSetBack {
			s.highest = now
			s.loadAll()
		}
		var due <-chan time.Time
		if len(s.agenda) > 0 {
			first := s.agenda[0]
			if !first.due.After(now) && ctx.Err() == nil && s.broker.Err() == nil {
				s.advance(first, now)
				continue
			}
			due = time.After(min(first.due.Sub(now), clockCheck))
		}
		select {
		case <-due:
		case <-s.wake:
		case <-ctx.Done():
			return
		case <-s.broker.Done():
			return
		}
	}
}

func (s *service) loadAll() {
	all, _ := s.broker.Schedules("", "", queue.MaxSchedules) // fails only if the broker has ended
	for _, schedule := range all {
		s.load(schedule.Name, schedule)
	}
}

func (s *service) loadChanged() {
	s.mu.Lock()
	names := s.changed
	if len(names) > 0 {
		s.changed = map[string]bool{}
	} else {
		names = nil
	}
	s.mu.Unlock()
	for name := range names {
		schedule, _ := s.broker.PendingSchedule(name) // nil if it is gone
		s.load(name, schedule)
	}
}

// load puts a schedule on the agenda, to be looked at now. A nil one is taken off.
func (s *service) load(name string, schedule *queue.Schedule) {
	if old := s.byName[name]; old != nil {
		heap.Remove(&s.agenda, old.index)
		delete(s.byName, name)
	}
	if schedule == nil || schedule.Paused {
		return
	}
	times, err := cron.Parse(schedule.Cron, schedule.Zone, schedule.Since)
	if err != nil { // as when this node's system has other zones than the one that accepted it
		s.logger.Error("a schedule cannot be read, and sends nothing", "schedule", name, "error", err)
		return
	}
	e := &entry{schedule: schedule, times: times}
	s.byName[name] = e
	heap.Push(&s.agenda, e)
}

// advance takes a schedule's next step, and says when to look at it again.
func (s *service) advance(e *entry, now time.Time) {
	step := e.nextStep(now)
	if step.position.IsZero() {
		if e.schedule.Position.After(s.highest) { // a reading from before this start
			s.highest = e.schedule.Position
		}
		s.agenda.move(e, e.times.Next(e.schedule.Position))
		return
	}
	before := e.schedule
	after, err := s.broker.AdvanceSchedule(before, step.position, step.skipped, step.send)
	switch {
	case after == nil || !after.Since.Equal(before.Since) || after.Paused:
		s.load(before.Name, after)
	case err != nil:
		if before.Failure == "" && after.Failure != "" && !errors.Is(err, broker.ErrStopped) {
			s.logger.Warn("a schedule's message was refused, and is tried again until the next is due", "schedule", before.Name, "error", err)
		}
		e.schedule = after
		s.agenda.move(e, e.retryAt(step.position, now))
	default:
		e.schedule = after
		s.agenda.move(e, now) // behind the others that are due
	}
}
