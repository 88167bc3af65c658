package metrics

import (
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// schedules gives sums, since there can be too many for a series each.
func (s sink) schedules(b *broker.Broker) {
	all, _ := b.Schedules("", "", queue.MaxSchedules) // fails only if the broker has ended
	var active, paused, refused float64
	for _, schedule := range all {
		switch {
		case schedule.Paused:
			paused++
		case schedule.Failure != "":
			refused++
		default:
			active++
		}
	}
	for state, n := range map[string]float64{"active": active, "paused": paused, "refused": refused} {
		s.gauge("schedules", "Schedules in each state.", n, "state", state)
	}
	counts := b.Occurrences()
	s.counter("schedule_sent_total", "Occurrences that were sent.", counts.Sent.Load())
	s.counter("schedule_refusals_total", "Tries at an occurrence that were refused.", counts.Refused.Load())
	s.counter("schedule_skipped_total", "Occurrences that downtime or refusals cost.", counts.Missed.Load())
	// Most skips happen as a broker starts, where Prometheus cannot see a counter rise.
	s.gauge("schedule_last_skip_timestamp_seconds", "When an occurrence was last skipped, or 0.", float64(counts.LastMissed.Load()))
}
