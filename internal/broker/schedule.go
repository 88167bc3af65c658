package broker

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/vowq/vowq/internal/cron"
	"github.com/vowq/vowq/internal/queue"
)

// Wall reads the wall clock that schedules follow. Of all dates, only theirs
// move with [Broker.Advance].
func (b *Broker) Wall() time.Time { return b.wall(time.Now()).Round(0).Add(b.schedulesAhead()) }

func (b *Broker) schedulesAhead() time.Duration {
	return b.options.Advanced + time.Duration(b.skipped.Load())
}

// Schedule returns one by its name. The result must not be changed.
func (b *Broker) Schedule(name string) (*queue.Schedule, error) {
	return ask(b, anyRoom, func(d *queue.Decider) (*queue.Schedule, error) { return d.Schedule(name) })
}

// PendingSchedule is Schedule without the wait for a commit. It is for preparing
// a call, not for answering one.
func (b *Broker) PendingSchedule(name string) (*queue.Schedule, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.decider.Schedule(name)
}

// Schedules lists a page; see [queue.Decider.Schedules].
func (b *Broker) Schedules(prefix, after string, limit int) ([]*queue.Schedule, error) {
	return ask(b, anyRoom, func(d *queue.Decider) ([]*queue.Schedule, error) { return d.Schedules(prefix, after, limit), nil })
}

// A ScheduleGuard names the queue or topic that the caller knows a schedule to
// have, and has rights on. The zero value stands for a schedule that does not exist.
type ScheduleGuard struct {
	Kind   queue.Kind
	Target string
}

// changeSchedule makes a change unless someone has meanwhile given the schedule another target.
func (b *Broker) changeSchedule(n need, name string, guard ScheduleGuard, change func(*queue.Decider) error) (*queue.Schedule, error) {
	return ask(b, n, func(d *queue.Decider) (*queue.Schedule, error) {
		if s, err := d.Schedule(name); err == nil && guard != (ScheduleGuard{s.Kind, s.Target}) {
			return nil, fmt.Errorf("%w: another call has just changed schedule %q", queue.ErrConflict, name)
		}
		d.SchedulesAhead = b.schedulesAhead()
		err := change(d)
		s, _ := d.Schedule(name)
		return s, err
	})
}

// PutSchedule creates a schedule or changes its plan.
func (b *Broker) PutSchedule(name string, guard ScheduleGuard, plan *queue.Plan) (*queue.Schedule, error) {
	return b.changeSchedule(someRoom, name, guard, func(d *queue.Decider) error { return d.PutSchedule(name, plan, owed) })
}

func owed(s *queue.Schedule, now time.Time) uint64 {
	times, err := cron.Parse(s.Cron, s.Zone, s.Since)
	if err != nil { // times that cannot be read have no occurrences
		return 0
	}
	return times.Count(s.Position, now)
}

// PauseSchedule stops a schedule, or lets it go on from now.
func (b *Broker) PauseSchedule(name string, guard ScheduleGuard, paused bool) (*queue.Schedule, error) {
	return b.changeSchedule(someRoom, name, guard, func(d *queue.Decider) error { return d.PauseSchedule(name, paused) })
}

// DropSchedule deletes a schedule.
func (b *Broker) DropSchedule(name string, guard ScheduleGuard) error {
	_, err := b.changeSchedule(anyRoom, name, guard, func(d *queue.Decider) error { return d.DropSchedule(name) })
	return err
}

// AdvanceSchedule is [queue.Decider.AdvanceSchedule], and with send sends the
// occurrence at position. It does not wait for its commit: a crash forgets the
// message and the new position together.
func (b *Broker) AdvanceSchedule(from *queue.Schedule, position time.Time, skipped uint64, send bool) (*queue.Schedule, error) {
	var message *queue.Prepared
	room := someRoom
	if send {
		message = new(queue.Prepared)
		if err := message.Prepare([]queue.Message{from.MessageFor(position)}, b.wall(time.Now())); err != nil {
			return from, err
		}
		room = roomToSend(message.Size())
	}
	now := from
	err := b.post(room, func(d *queue.Decider) (err error) {
		if now, _ = d.Schedule(from.Name); now != from { // someone has changed it
			return nil
		}
		if now, err = d.AdvanceSchedule(from, position, skipped, message); err != nil {
			return err
		}
		if send {
			b.occurrences.Sent.Add(1)
		}
		if skipped > 0 && !position.Equal(from.ResumedAt) {
			b.occurrences.Missed.Add(skipped)
			b.occurrences.LastMissed.Store(b.Wall().Unix())
		}
		return nil
	})
	if errors.Is(err, ErrDiskFull) {
		_ = b.post(anyRoom, func(d *queue.Decider) error { now = d.FailScheduleForDisk(from); return nil }) // fails only when the broker has ended
	}
	if err != nil && send {
		b.occurrences.Refused.Add(1)
	}
	return now, err
}

// Occurrences counts what all schedules have done since this broker started.
type Occurrences struct {
	Sent       atomic.Uint64
	Refused    atomic.Uint64 // each try counts
	Missed     atomic.Uint64 // skipped because of downtime or refusals, and not because of a pause
	LastMissed atomic.Int64  // in Unix seconds
}

// Occurrences returns the live counts.
func (b *Broker) Occurrences() *Occurrences { return &b.occurrences }
