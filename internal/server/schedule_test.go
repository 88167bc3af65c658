package server

import (
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/declare"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

func TestMetricsSumTheSchedules(t *testing.T) {
	config := Config{Declared: declare.Declarations{{Name: "q"}}}
	for _, name := range []string{"asleep", "turned-away", "well"} {
		config.Schedules = append(config.Schedules, declare.Schedule{Name: name, Plan: wire.Plan{Cron: "@every 1d", Queue: "q"}})
	}
	s := started(t, config)
	b := s.fronts.Load().broker
	must(b.PauseSchedule("asleep", broker.ScheduleGuard{Target: "q"}, true))
	must(b.AdvanceSchedule(must(b.Schedule("well")), b.Wall(), 4, true))
	must(0, b.Drop(queue.Queue, "q"))
	if _, err := b.AdvanceSchedule(must(b.Schedule("turned-away")), b.Wall(), 0, true); err == nil {
		t.Fatal("a missing queue took a message")
	}
	_, page := fetch(t, "GET", s.URL()+"/metrics", "")
	for _, want := range []string{
		`schedules{state="active"} 1`, `schedules{state="paused"} 1`, `schedules{state="refused"} 1`,
		"schedule_sent_total 1", "schedule_skipped_total 4", "schedule_refusals_total 1",
	} {
		if !strings.Contains(page, "\nvowq_"+want+"\n") {
			t.Errorf("the metrics lack %s", want)
		}
	}
	if strings.Contains(page, "asleep") {
		t.Error("a schedule has a series of its own")
	}
}
