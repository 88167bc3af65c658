// Package scheduletest gives the simulations a set of schedules, and checks that
// each of their occurrences was sent once or counted as skipped.
package scheduletest

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// Nothing receives from this queue, so it holds all that was ever sent.
const target = "scheduled"

// Each has a fixed period, so the audit counts occurrences without package cron.
var plans = []struct {
	name, cron string
	catchUp    queue.CatchUp
	period     time.Duration
	onTheClock bool // its times are multiples of the period, and do not count from its creation
}{
	{"latest", "@every 1s", queue.CatchUpLatest, time.Second, false},
	{"all", "@every 7s", queue.CatchUpAll, 7 * time.Second, false},
	{"none", "*/2 * * * *", queue.CatchUpNone, 2 * time.Minute, true},
}

// Declare makes the queue and the schedules, as a config file would at every start.
func Declare(b *broker.Broker) error {
	err := b.Declare([]broker.Declaration{{Name: target, Change: func(*queue.Settings) error { return nil }}})
	for _, p := range plans {
		if err == nil {
			plan := &queue.Plan{Cron: p.cron, CatchUp: p.catchUp, Target: target, Message: queue.Message{Body: []byte(p.name)}}
			_, err = b.PutSchedule(p.name, broker.ScheduleGuard{Target: target}, plan)
		}
	}
	return err
}

// Disturb pauses or resumes a schedule, or has the queue refuse sends or take them again.
func Disturb(b *broker.Broker, random *rand.Rand) (err error) {
	hinder := random.IntN(4) == 0
	if random.IntN(2) == 0 {
		_, err = b.PauseSchedule(plans[random.IntN(len(plans))].name, broker.ScheduleGuard{Target: target}, hinder)
		return err
	}
	return setFull(b, hinder)
}

func setFull(b *broker.Broker, full bool) error {
	_, err := b.Configure(queue.Queue, target, func(s *queue.Settings) error {
		if s.MaxMessages = 0; full {
			s.MaxMessages = 1
		}
		return nil
	})
	return err
}

// Calm ends what Disturb began.
func Calm(b *broker.Broker) error {
	err := setFull(b, false)
	for _, p := range plans {
		if err == nil {
			_, err = b.PauseSchedule(p.name, broker.ScheduleGuard{Target: target}, false)
		}
	}
	return err
}

// An Auditor follows one run. Its zero value is ready.
type Auditor struct {
	Sent, Skipped uint64 // as of the latest audit

	positions map[string]time.Time
	surplus   map[string]int64 // occurrences that a leap of the clock has counted, and that lie ahead again
}

// Audit returns the first promise that is broken, or the error of a call. No schedule may run meanwhile.
func (a *Auditor) Audit(b *broker.Broker) (violation string, err error) { return a.audit(b, false) }

// AuditAfterLeap is Audit once the clock has leapt far ahead and returned, which moves the positions back.
func (a *Auditor) AuditAfterLeap(b *broker.Broker) (violation string, err error) {
	return a.audit(b, true)
}

func (a *Auditor) audit(b *broker.Broker, leapt bool) (string, error) {
	if a.positions == nil {
		a.positions, a.surplus = map[string]time.Time{}, map[string]int64{}
	}
	sent, err := sentTimes(b)
	if err != nil {
		return "", err
	}
	a.Sent, a.Skipped = 0, 0
	for _, p := range plans {
		s, err := b.Schedule(p.name)
		if err != nil {
			return "", err
		}
		start, seen := s.Since.Truncate(time.Millisecond), map[int64]bool{}
		if p.onTheClock {
			start = start.Truncate(p.period)
		}
		for _, at := range sent[p.name] {
			if seen[at.UnixNano()] || at.Sub(start)%p.period != 0 {
				return fmt.Sprintf("%s sent %s twice, or that is none of its times", p.name, at), nil
			}
			seen[at.UnixNano()] = true
		}
		due := int64(s.Position.Sub(start) / p.period)
		switch surplus := int64(s.Sent+s.Skipped) - due; {
		case uint64(len(seen)) != s.Sent:
			return fmt.Sprintf("%s counts %d as sent, and the queue has %d", p.name, s.Sent, len(seen)), nil
		case leapt:
			a.surplus[p.name] = surplus
		case surplus != a.surplus[p.name]:
			return fmt.Sprintf("%s was due %d times, sent %d and skipped %d", p.name, due+a.surplus[p.name], s.Sent, s.Skipped), nil
		case s.Position.Before(a.positions[p.name]):
			return fmt.Sprintf("%s went back from %s to %s", p.name, a.positions[p.name], s.Position), nil
		}
		a.positions[p.name], a.Sent, a.Skipped = s.Position, a.Sent+s.Sent, a.Skipped+s.Skipped
	}
	return "", nil
}

// Silent names a schedule whose position, at the latest audit, was not that of its last occurrence before now.
func (a *Auditor) Silent(now time.Time) (name string) {
	for _, p := range plans {
		if now.Sub(a.positions[p.name]).Abs() > p.period {
			return p.name
		}
	}
	return ""
}

func sentTimes(b *broker.Broker) (map[string][]time.Time, error) {
	sent := map[string][]time.Time{}
	for after := uint64(0); ; {
		page, err := b.Peek(queue.Queue, target, queue.AnyStatus, after, queue.MaxReceiveCount)
		if err != nil || len(page) == 0 {
			return sent, err
		}
		for i := range page {
			at, err := time.Parse(time.RFC3339, string(page[i].Attributes[0].Value))
			if err != nil {
				return nil, err
			}
			sent[string(page[i].Body)], after = append(sent[string(page[i].Body)], at), page[i].Sequence
		}
	}
}
