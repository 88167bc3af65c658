package schedule

import (
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

// A rig is a broker with the queue "q" and its schedules. The clock starts at midnight.
type rig struct {
	*broker.Broker
	t      *testing.T
	disk   *vfs.Mem
	offset atomic.Int64 // of the wall clock
	stop   func()
	seen   uint64
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var guard = broker.ScheduleGuard{Target: "q"}

func withSchedule(t *testing.T, line string, catchUp queue.CatchUp, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, disk: vfs.NewMem(1)}
		r.start()
		defer r.cut()
		r.createQueue()
		must(r.PutSchedule("s", guard, &queue.Plan{Cron: line, CatchUp: catchUp, Target: "q"}))
		test(r)
	})
}

func (r *rig) createQueue() {
	_, _, err := r.Create(queue.Queue, "q", queue.DefaultSettings())
	r.seen = must(uint64(0), err)
}

func (r *rig) start() {
	wall := func() time.Time { return time.Now().Add(time.Duration(r.offset.Load())) }
	r.Broker = must(broker.Alone(must(store.Open("/data", store.Options{FS: r.disk.Process(), SegmentSize: 256 << 10})), broker.Options{Wall: wall}))
	r.stop = Start(r.Broker, slog.New(slog.DiscardHandler))
}

func (r *rig) cut() {
	r.disk.Cut()
	_ = r.Abandon() // its disk is gone
	r.stop()
}

// expect passes time, and then checks the times of the new messages and the count of skipped ones.
func (r *rig) expect(wait time.Duration, want string, skipped uint64) {
	r.t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	var got []string
	page, _ := r.Peek(queue.Queue, "q", queue.AnyStatus, r.seen, queue.MaxReceiveCount) // the queue may be missing
	for _, d := range page {
		got, r.seen = append(got, must(time.Parse(time.RFC3339, string(d.Attributes[0].Value))).Format("15:04")), d.Sequence
	}
	if len(got) > 5 {
		got = []string{fmt.Sprint(len(got), " from ", got[0])}
	}
	if s := must(r.Schedule("s")); strings.Join(got, " ") != want || s.Skipped != skipped {
		r.t.Fatalf("sent %v and skipped %d; want %q and %d", got, s.Skipped, want, skipped)
	}
}

func TestDowntimeIsCaughtUpAsAsked(t *testing.T) {
	for _, test := range []struct {
		catchUp queue.CatchUp
		down    time.Duration
		want    string
		skipped uint64
	}{
		{queue.CatchUpLatest, 35 * time.Minute, "00:40", 2},
		{queue.CatchUpAll, 35 * time.Minute, "00:20 00:30 00:40", 0},
		{queue.CatchUpAll, 10025 * time.Minute, "1000 from 00:40", 2},
		{queue.CatchUpNone, 35 * time.Minute, "", 3},
		{queue.CatchUpNone, 10*time.Minute + time.Second, "00:20", 0},
	} {
		withSchedule(t, "*/10 * * * *", test.catchUp, func(r *rig) {
			r.expect(10*time.Minute, "00:10", 0)
			r.cut()
			time.Sleep(test.down)
			r.start()
			r.expect(0, test.want, test.skipped)
		})
	}
}

func TestACrashForgetsAMessageAndItsPositionTogether(t *testing.T) {
	withSchedule(t, "@every 1m", queue.CatchUpLatest, func(r *rig) {
		time.Sleep(time.Minute + time.Millisecond)
		r.cut()
		r.start()
		r.expect(0, "00:01", 0)
	})
}

func TestPuttingAgainChangesNothingAndResumingDoesNotCatchUp(t *testing.T) {
	withSchedule(t, "@every 2m", queue.CatchUpAll, func(r *rig) {
		time.Sleep(time.Minute)
		same := must(r.Schedule("s")).Plan
		must(r.PutSchedule("s", guard, &same))
		r.expect(time.Minute, "00:02", 0)
		must(r.PauseSchedule("s", guard, true))
		must(r.PutSchedule("s", guard, &same))
		r.expect(5*time.Minute, "", 0)
		must(r.PauseSchedule("s", guard, false))
		r.expect(time.Minute, "00:08", 2)
		same.Cron = "@every 3m"
		must(r.PutSchedule("s", guard, &same))
		r.expect(3*time.Minute, "00:11", 2)
	})
}

func TestARefusedOccurrenceIsTriedUntilTheNextIsDue(t *testing.T) {
	for _, catchUp := range []queue.CatchUp{queue.CatchUpAll, queue.CatchUpNone} {
		withSchedule(t, "*/10 * * * *", catchUp, func(r *rig) {
			must(0, r.Drop(queue.Queue, "q"))
			r.expect(25*time.Minute, "", 1)
			if failure := must(r.Schedule("s")).Failure; !strings.Contains(failure, "does not exist") {
				r.t.Errorf("the failure is %q", failure)
			}
			r.createQueue()
			r.expect(time.Minute, "00:20", 1)
		})
	}
}

func TestAClockThatGoesBackRepeatsNothingAndOneThatLeaptSilencesNothing(t *testing.T) {
	withSchedule(t, "*/10 * * * *", queue.CatchUpLatest, func(r *rig) {
		r.expect(20*time.Minute, "00:10 00:20", 0)
		r.offset.Store(int64(-15 * time.Minute))
		r.expect(25*time.Minute, "00:30", 0)

		const days = 400
		r.offset.Add(int64(days * 24 * time.Hour))
		r.expect(time.Minute, "00:30", days*144-1)
		r.offset.Add(int64(-days * 24 * time.Hour))
		r.expect(10*time.Minute, "00:40", days*144-1)
	})
}

func TestNewTimesCountWhatTheOldOnesStillOwed(t *testing.T) {
	withSchedule(t, "*/10 * * * *", queue.CatchUpAll, func(r *rig) {
		must(r.PauseSchedule("s", guard, true))
		time.Sleep(35 * time.Minute)
		must(r.PutSchedule("s", guard, &queue.Plan{Cron: "@hourly", CatchUp: queue.CatchUpAll, Target: "q"}))
		must(r.PauseSchedule("s", guard, false))
		r.expect(25*time.Minute, "01:00", 3)
	})
}

func TestAClockThatGoesBackAfterAResumeCatchesNothingUp(t *testing.T) {
	withSchedule(t, "*/10 * * * *", queue.CatchUpAll, func(r *rig) {
		must(r.PauseSchedule("s", guard, true))
		time.Sleep(35 * time.Minute)
		r.stop()
		must(r.PauseSchedule("s", guard, false))
		r.offset.Store(int64(-time.Minute))
		r.cut()
		r.start()
		r.expect(6*time.Minute, "00:40", 3)
		if missed := r.Occurrences().Missed.Load(); missed != 0 {
			r.t.Errorf("a pause counts as %d missed", missed)
		}
	})
}

func TestAClockThatReturnsInTwoStepsSilencesNothing(t *testing.T) {
	withSchedule(t, "@hourly", queue.CatchUpLatest, func(r *rig) {
		r.offset.Store(int64(40 * time.Hour))
		r.expect(time.Minute, "16:00", 39)
		if counts := r.Occurrences(); counts.Missed.Load() != 39 || counts.Sent.Load() != 1 || counts.LastMissed.Load() == 0 {
			r.t.Errorf("got %+v", counts)
		}
		r.cut()
		r.offset.Store(int64(20 * time.Hour))
		r.start()
		r.expect(time.Minute, "", 39)
		r.offset.Store(0)
		r.expect(time.Hour, "01:00", 39)
	})
}
