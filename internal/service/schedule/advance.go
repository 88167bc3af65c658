package schedule

import (
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/vowq/vowq/internal/broker"
)

// maxAdvanceStops keeps a test that skips years under "@every 1s" from running for days.
const maxAdvanceStops = 100_000

// Advance is [broker.Broker.Advance] with a stop wherever a schedule is due, so that
// the time counts as having passed and not as downtime. It may run beside [Start]:
// the broker lets only one of the two take each step.
func Advance(b *broker.Broker, logger *slog.Logger, by time.Duration) error {
	s := &service{broker: b, logger: logger, byName: map[string]*entry{}}
	s.loadAll()
	untilDue := s.sendDue()
	for range maxAdvanceStops {
		step := min(by, untilDue)
		if err := b.Advance(step); err != nil {
			return err
		}
		if by, untilDue = by-step, s.sendDue(); by == 0 {
			return nil
		}
	}
	return fmt.Errorf("schedules come due over %d times in that span", maxAdvanceStops)
}

// sendDue takes every step that is due, and returns the time until the next.
func (s *service) sendDue() time.Duration {
	now := s.broker.Wall()
	for len(s.agenda) > 0 && s.broker.Err() == nil {
		first := s.agenda[0]
		if first.due.After(now) {
			return max(first.due.Sub(s.broker.Wall()), 0)
		}
		s.advance(first, now)
	}
	return math.MaxInt64
}
