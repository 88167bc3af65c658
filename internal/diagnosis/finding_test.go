package diagnosis_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

func TestWorkersThatHangAreFound(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		var hang atomic.Int32
		r.sendEvery(second, 1, plain)
		r.workers(3, func() (time.Duration, queue.Settlement) {
			if hang.Add(-1) >= 0 {
				return 5 * time.Hour, queue.Settlement{}
			}
			return second, queue.Settlement{}
		})
		r.after(minute, "keeping_up")
		hang.Store(1)
		r.after(20*second, "partly_stuck workers_hang!")
		hang.Store(2)
		r.after(20*second, "stalled workers_hang!!")
		r.restart()
		r.after(3*minute, "unknown workers_hang") // it no longer knows how long the work takes
		r.after(time.Hour, "stalled workers_hang!")
	})
}

func TestAWorkerThatHangsAndExtendsIsFound(t *testing.T) {
	scenario(t, func(s *queue.Settings) { s.Visibility = 30 * second }, func(r *rig) {
		r.send(1, plain)
		receipt := must(r.Receive(context.Background(), "q", queue.Want{Max: 1}, 0))[0].Receipt
		stop := r.loop(1, func(ctx context.Context) {
			must(0, r.Settle("q", []queue.Settlement{{Action: queue.Extend, Receipt: receipt, Duration: 30 * second}}))
			sleep(ctx, 10*second)
		})
		r.after(20*second, "working")
		r.after(20*second, "working workers_hang")
		r.after(2*minute, "stalled workers_hang!")
		stop()
		must(0, r.Settle("q", []queue.Settlement{{Receipt: receipt}}))
		r.after(0, "keeping_up")
	})
}

func TestWorkThatIsKnownToBeLongIsNoHang(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.send(100, plain)
		r.workers(2, taking(5*minute))
		time.Sleep(16 * minute)
		r.throughout(20*minute, "draining")
	})
}

func TestAReceiverThatComesRegularlyIsNotGone(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.send(100, plain)
		stop := r.pollEvery(20 * second)
		time.Sleep(minute)
		r.throughout(3*minute, "draining")
		stop()
		r.after(minute, "stalled no_receivers!!")
	})
}

func TestFullEndsWithItsCause(t *testing.T) {
	for name, c := range map[string]struct{ limit, mend func(*queue.Settings) }{
		"max_messages": {func(s *queue.Settings) { s.MaxMessages = 100 }, func(s *queue.Settings) { s.MaxMessages++ }},
		"max_bytes":    {func(s *queue.Settings) { s.MaxBytes = 302 }, func(s *queue.Settings) { s.MaxBytes += 3 }},
	} {
		scenario(t, c.limit, func(r *rig) {
			fill := func() {
				for err := error(nil); !errors.Is(err, queue.ErrFull); {
					_, err = r.Send(queue.Queue, "q", queue.Message{Body: []byte("job")})
				}
			}
			fill()
			if f := r.after(0, "unknown full!!").Findings[0]; f.Setting != name {
				t.Fatalf("it blames %s, not %s", f.Setting, name)
			}
			r.set("q", c.mend)
			r.after(0, "unknown")
			fill()
			must(r.Purge(queue.Queue, "q", false))
			r.after(0, "empty")

			stop := r.loop(1, func(ctx context.Context) { fill(); sleep(ctx, 2*second) })
			r.workers(1, taking(second))
			time.Sleep(20 * second)
			r.throughout(20*second, "steady full!!")
			stop()
			r.after(6*second, "draining")
		})
	}
}

func TestAShortTimeoutIsFoundAndEndsWhenItIsRaised(t *testing.T) {
	scenario(t, func(s *queue.Settings) { s.Visibility = 5 * second }, func(r *rig) {
		r.send(1000, plain)
		r.workers(2, taking(8*second))
		time.Sleep(minute)
		if d := r.diagnose(queue.Queue, "q", stranger{}); d.Findings[0].Code != "timeout_too_short" || d.Level != "critical" {
			t.Fatalf("%+v", d)
		}
		r.set("q", func(s *queue.Settings) { s.Visibility = minute })
		for range 30 { // the holds from before the change still time out
			if d := r.diagnose(queue.Queue, "q", stranger{}); d.Level != "ok" {
				t.Fatalf("%+v", d)
			}
			time.Sleep(second)
		}
	})
}

func TestTroublesEndWhenTheWorkersAreMended(t *testing.T) {
	for want, bad := range map[string]func() (time.Duration, queue.Settlement){
		"stalled work_failing!!": func() (time.Duration, queue.Settlement) { return second, queue.Settlement{Action: queue.Release} },
		"stalled timing_out!!": func() (time.Duration, queue.Settlement) {
			return second, queue.Settlement{Action: queue.Extend, Duration: second}
		},
	} {
		scenario(t, nil, func(r *rig) {
			r.send(1000, plain)
			stop := r.workers(1, bad)
			r.after(minute, want)
			r.workers(1, taking(second))
			stop()
			r.after(12*second, "draining")
		})
	}
}

func TestOccasionalFailuresDoNotFlicker(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.send(1000, plain)
		jobs := 0
		r.workers(1, func() (time.Duration, queue.Settlement) {
			if jobs++; jobs%4 == 0 {
				return 15 * second, queue.Settlement{Action: queue.Release}
			}
			return 15 * second, queue.Settlement{}
		})
		time.Sleep(4 * minute)
		r.throughout(10*minute, "draining work_failing!")
	})
}

func TestRetriesAndAMissingDeadLetterQueue(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.create(queue.Queue, "dead", nil)
		r.set("q", func(s *queue.Settings) { s.DeadLetter, s.MaxAttempts = "dead", 2 })
		must(0, r.Drop(queue.Queue, "dead"))
		r.after(0, "empty dead_letter_missing")
		r.send(1, plain)
		r.workers(1, func() (time.Duration, queue.Settlement) {
			return second, queue.Settlement{Action: queue.Release, Duration: 5 * minute}
		})
		r.after(2*minute, "delayed waiting_to_retry! dead_letter_missing")
		r.after(10*minute, "stalled cannot_dead_letter!!")
		r.create(queue.Queue, "dead", nil)
		r.after(5*second, "empty giving_up!")
		r.after(minute, "empty")
	})
}

func TestARedriveThatLeftMessagesShowsUntilTheyAreGone(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.create(queue.Queue, "other", nil)
		r.send(10, plain)
		must(r.StartRedrive("q", "other", 1))
		r.after(2*second, "unknown redrive_running")
		must(0, r.Drop(queue.Queue, "other"))
		r.after(2*second, "unknown redrive_incomplete!")
		must(r.Purge(queue.Queue, "q", false))
		r.send(1, plain)
		r.after(0, "unknown")
	})
}

func TestCapsAndOrderAreToldFromALackOfWorkers(t *testing.T) {
	for want, adjust := range map[string]func(*queue.Settings){
		"growing at_max_in_flight!": func(s *queue.Settings) { s.MaxInFlight = 1 },
		"growing waiting_in_order!": func(s *queue.Settings) { s.FIFO = true },
		"growing group_at_limit!":   func(s *queue.Settings) { s.GroupMaxInFlight = 1 },
	} {
		scenario(t, adjust, func(r *rig) {
			r.sendEvery(second, 2, queue.Message{Group: "acme"})
			r.workers(4, taking(second))
			time.Sleep(20 * second)
			r.throughout(10*second, want)
		})
	}
}

func TestATenantAtItsLimitIsNamedAndSetsTheTime(t *testing.T) {
	scenario(t, func(s *queue.Settings) { s.GroupRate, s.GroupMaxMessages = 1, 600 }, func(r *rig) {
		r.send(600, queue.Message{Group: "acme"})
		end := time.Now().Add(600 * second)
		r.says(r.after(0, "unknown group_full!").Findings[0].Text, `600 messages for group "acme"`)
		for i := range 20 {
			r.send(30, queue.Message{Group: fmt.Sprint("small", i)})
		}
		r.workers(4, taking(time.Millisecond))
		d := r.after(10*second+second/2, "draining group_at_limit")
		r.emptyAt(end)(d)
		r.says(d.Findings[0].Text, `Group "acme" is at its rate of 1/s, with 589 more ready. So are 20 other groups.`)
		r.set("q", func(s *queue.Settings) { s.GroupRate = 0 })
		r.after(second, "keeping_up")
	})
}

func TestAPausedGroupIsFoundAmongManyLargerOnes(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		for i := range 50 {
			r.send(4, queue.Message{Group: fmt.Sprint("large", i)})
		}
		r.send(2, queue.Message{Group: "acme"})
		must(r.OverrideGroup("q", "acme", queue.GroupOverride{Paused: true}))
		r.restart()
		r.workers(1, taking(second))
		d := r.after(minute, "partly_stuck group_paused!")
		r.says(d.Findings[0].Text, `Group "acme" is paused, with 2 messages ready.`)
		r.says(d.Outlook.Text, "Partly paused; the rest takes 2m 2")
		r.after(3*minute, "paused group_paused!")
		must(0, r.ResetGroup("q", "acme"))
		r.after(3*second, "keeping_up")
	})
}

func TestAPauseByAReleaseShowsUntilItEnds(t *testing.T) {
	for group, want := range map[string]string{"acme": "paused group_paused!", "": "paused ungrouped_paused!"} {
		scenario(t, nil, func(r *rig) {
			r.send(5, queue.Message{Group: group})
			receipt := must(r.Receive(context.Background(), "q", queue.Want{Max: 1}, 0))[0].Receipt
			must(0, r.Settle("q", []queue.Settlement{{Action: queue.Release, Receipt: receipt, Snooze: true, PauseGroup: 10 * minute}}))
			r.workers(1, taking(second))
			r.says(r.after(2*minute, want).Findings[0].Text, "for another 8m")
			r.after(8*minute+6*second, "keeping_up")
		})
	}
}

// A stranger has no right on anything but the queue or topic that it asks about.
type stranger struct{}

func (stranger) Sees(string) bool        { return false }
func (stranger) Administers(string) bool { return false }

func TestATopicIsBlockedForAsLongAsItsSubscriberIsFull(t *testing.T) {
	scenario(t, func(s *queue.Settings) { s.MaxMessages = 3 }, func(r *rig) {
		r.create(queue.Topic, "t", nil)
		r.expectOf(queue.Topic, "t", "empty no_subscriptions")
		must(0, r.Subscribe("t", queue.Subscription{Queue: "q", Outlives: true}))
		r.expectOf(queue.Topic, "t", "empty")
		r.send(3, plain)
		r.restart()
		r.says(r.expectOf(queue.Topic, "t", "empty subscriber_full!!").Findings[0].Text, "because q is at its cap of 3 messages")
		if f := r.diagnose(queue.Topic, "t", stranger{}).Findings[0]; f.Queue != "" {
			t.Fatalf("a stranger is told %+v", f)
		} else {
			r.says(f.Text, "because 1 queue is full")
		}
		r.set("q", func(s *queue.Settings) { s.MaxMessages = 0 })
		r.expectOf(queue.Topic, "t", "empty")
		must(0, r.Drop(queue.Queue, "q"))
		r.expectOf(queue.Topic, "t", "empty missing_queue!")
	})
}

func TestARefusedScheduleShowsOnItsQueue(t *testing.T) {
	scenario(t, func(s *queue.Settings) { s.MaxMessages, s.Paused = 1, true }, func(r *rig) {
		must(r.PutSchedule("report", broker.ScheduleGuard{}, &queue.Plan{Cron: "* * * * *", CatchUp: queue.CatchUpLatest, Target: "q"}))
		time.Sleep(2*minute + second)
		r.restart()
		r.says(r.after(0, "paused full!! paused! schedule_refused!").Findings[2].Text, "Schedule report cannot send")
		if f := r.diagnose(queue.Queue, "q", stranger{}).Findings[2]; f.Schedule != "" || f.Text != "It refuses the message of 1 schedule." {
			t.Fatalf("a stranger is told %+v", f)
		}
		r.set("q", func(s *queue.Settings) { s.MaxMessages = 0 })
		r.after(5*second, "paused paused!")
	})
}

func TestAFullDiskIsAScheduleFailureThatIsCaughtUpLikeDowntime(t *testing.T) {
	for catchUp, sent := range map[queue.CatchUp]uint64{queue.CatchUpAll: 2, queue.CatchUpNone: 0} {
		scenario(t, func(s *queue.Settings) { s.Paused = true }, func(r *rig) {
			must(r.PutSchedule("report", broker.ScheduleGuard{}, &queue.Plan{Cron: "*/10 * * * *", CatchUp: catchUp, Target: "q"}))
			r.diskFull.Store(true)
			r.after(11*minute, "empty disk_full!! schedule_refused! paused")
			r.says(must(r.Schedule("report")).Failure, "disk is full")
			written := r.store.Tail()
			if time.Sleep(12 * minute); r.store.Tail() != written {
				t.Error("its retries write to a full disk")
			}
			r.diskFull.Store(false)
			time.Sleep(2 * minute)
			if s := must(r.Schedule("report")); s.Failure != "" || s.Sent != sent {
				t.Errorf("with catch_up %s, it ends at %+v", catchUp, s.Progress)
			}
		})
	}
}
