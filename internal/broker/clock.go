package broker

import (
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// now reads both clocks. The broker's own advances by monotonic time only.
func (b *Broker) now() queue.Moment {
	t := time.Now()
	return queue.Moment{Now: b.epoch.Add(t.Sub(b.started) + time.Duration(b.skipped.Load())), Wall: b.wall(t).UnixNano()}
}

// Advance moves the broker's own clock forward, for a test, and returns when all
// that has come due has happened. The wall clock stays, so the times that callers
// give and get still agree with theirs.
func (b *Broker) Advance(by time.Duration) error {
	b.skipped.Add(int64(by))
	var commit Commit
	for due := true; due; {
		err := b.post(anyRoom, func(d *queue.Decider) error {
			d.RunTimers()
			if due = d.NextDue() <= d.Now; due {
				return nil
			}
			// The alarms count real time, so they are set anew.
			b.timers.stop()
			for _, l := range b.waitLists {
				l.retry.stop()
				l.retry.set(d.Now, d.Now)
			}
			commit = b.claim(b.open) // a batch records the clock, for the next start
			return nil
		})
		if err != nil {
			return err
		}
	}
	return commit.Wait()
}

func (b *Broker) wall(system time.Time) time.Time {
	if b.options.Wall != nil {
		return b.options.Wall()
	}
	return system
}

// maxUnrecordedStep is how far the wall clock may jump before a batch says so.
// A restart would otherwise take the jump for downtime.
const maxUnrecordedStep = time.Second

func (b *Broker) recordWallStep() {
	b.mu.Lock()
	last, now := b.state.Clock(), b.now()
	step := time.Duration(now.Wall-last.Wall) - now.Now.Sub(last.Now)
	var commit Commit
	if step.Abs() > maxUnrecordedStep && b.refusing == nil {
		commit = b.claim(b.open)
	}
	b.mu.Unlock()
	_ = commit.Wait() // a failure ends the broker
}

// An alarm rings once, at the earliest time that it was set for. Whoever it
// wakes calls rang. It is guarded by the broker's lock.
type alarm struct {
	ring  func()
	timer *time.Timer
	at    queue.Time // zero if not set
}

func (a *alarm) set(at, now queue.Time) {
	if at == queue.Never || a.at != 0 && a.at <= at {
		return
	}
	if a.at = at; a.timer == nil {
		a.timer = time.AfterFunc(at.Sub(now), a.ring)
	} else {
		a.timer.Reset(at.Sub(now))
	}
}

func (a *alarm) rang() { a.at = 0 }

func (a *alarm) stop() {
	if a.at != 0 {
		a.timer.Stop()
		a.at = 0
	}
}

// runTimers takes one step. If more is due, leave sets the alarm for now, and
// other calls get the lock in between.
func (b *Broker) runTimers() {
	b.timersRest.step(func() {
		_ = b.post(anyRoom, func(d *queue.Decider) error { // fails only when the broker has ended
			b.timers.rang()
			d.RunTimers()
			return nil
		})
	})
}
