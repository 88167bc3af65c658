package simulation

import (
	"log/slog"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/service/schedule"
	"github.com/vowq/vowq/internal/service/schedule/scheduletest"
	"github.com/vowq/vowq/internal/vfs"
)

// A scheduledWorld has only its schedules at work, since the other calls step
// the wall clock by more than a schedule's promise covers.
type scheduledWorld struct {
	*world
	scheduletest.Auditor
}

// audit reports whether the broker lived through it.
func (w *scheduledWorld) audit(check func(*broker.Broker) (string, error)) bool {
	violation, err := "", scheduletest.Declare(w.broker)
	if err == nil {
		violation, err = check(w.broker)
	}
	if violation != "" || err != nil && !w.hasStruck() {
		violate("%s (%v)", violation, err)
	}
	return err == nil
}

func (w *scheduledWorld) withSchedulesRunning(story func()) {
	defer schedule.Start(w.broker, slog.New(slog.DiscardHandler))()
	story()
}

func (w *scheduledWorld) jump() {
	w.wallOffset.Add(int64(pick(w.world, -20*time.Second, -3*time.Second, 1500*time.Millisecond, 15*time.Second, 3*time.Minute)))
}

func (w *scheduledWorld) disturb() {
	if err := scheduletest.Disturb(w.broker, w.random); err != nil && !w.hasStruck() {
		violate("a sound call was refused: %v", err)
	}
}

func (w *scheduledWorld) life() {
	wait := func() { w.pass(w.somePeriod()) }
	for range 10 {
		w.arm(1+w.random.IntN(pick(w.world, 40, 150)), pick(w.world, vfs.Cut, vfs.Kill, vfs.Fail))
		if w.start(); !w.audit(w.Audit) {
			w.end(true)
			continue
		}
		w.withSchedulesRunning(func() {
			for steps := w.random.IntN(20); steps > 0 && !w.hasStruck(); steps-- {
				pick(w.world, wait, wait, wait, w.jump, w.disturb, w.checkpoint)()
			}
			w.end(w.random.IntN(2) == 0)
		})
		pick(w.world, func() {}, wait, w.jump)()
	}
	w.arm(0, vfs.None)
	w.start()
	w.audit(w.Audit)
	if err := scheduletest.Calm(w.broker); err != nil {
		violate("a sound call was refused: %v", err)
	}
	w.wallOffset.Add(int64(5 * time.Minute)) // past all that was set back
	w.catchUp(w.Audit)
	if w.random.IntN(8) == 0 { // seldom, since one schedule catches up a thousand times
		w.withSchedulesRunning(func() {
			w.wallOffset.Add(int64(365 * 24 * time.Hour))
			w.pass(2 * time.Second)
			w.wallOffset.Add(int64(-365 * 24 * time.Hour))
			w.pass(2 * time.Second)
		})
		w.catchUp(w.AuditAfterLeap)
		w.catchUp(w.Audit)
	}
}

func (w *scheduledWorld) catchUp(check func(*broker.Broker) (string, error)) {
	w.withSchedulesRunning(func() { w.pass(8 * time.Second) })
	if w.audit(check); w.Silent(w.wall()) != "" {
		violate("schedule %s is silent", w.Silent(w.wall()))
	}
}

func TestSchedulesThroughCrashesAndClockJumps(t *testing.T) {
	var sent, skipped uint64
	for seed, played := *firstSeed, 0; played <= *crashes/8; seed++ {
		err := inWorld(t, seed, func(machine *world) {
			w := &scheduledWorld{world: machine}
			w.life()
			played, sent, skipped = played+w.crashes, sent+w.Sent, skipped+w.Skipped
		})
		if err != nil {
			t.Fatalf("%v\nrepeat: go test ./internal/simulation -run %s -seed %d -crashes 1", err, t.Name(), seed)
		}
	}
	if t.Logf("%d sent and %d skipped", sent, skipped); sent == 0 || skipped == 0 {
		t.Error("the run checked too little")
	}
}
