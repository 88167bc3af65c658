package diagnosis_test

import (
	"context"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/diagnosis"
	"github.com/vowq/vowq/internal/queue"
)

// shareOf looks 200 times, and returns how often the diagnosis was the wanted one.
func (r *rig) shareOf(span time.Duration, want string) (share float64) {
	for range 200 {
		if time.Sleep(span/200 + time.Millisecond); brief(r.diagnose(queue.Queue, "q", diagnosis.Anyone{})) == want {
			share += 1.0 / 200
		}
	}
	return share
}

func (r *rig) sendAtRandom(usualGap time.Duration) (stop func()) {
	random := rand.New(rand.NewPCG(1, 2))
	return r.loop(1, func(ctx context.Context) {
		r.send(1, plain)
		sleep(ctx, time.Duration(random.ExpFloat64()*float64(usualGap)))
	})
}

func TestRandomArrivalsDoNotHideAGrowingBacklog(t *testing.T) {
	const job = 20 * second
	scenario(t, nil, func(r *rig) {
		r.sendAtRandom(job * 10 / 13)
		r.workers(1, taking(job))
		time.Sleep(200 * job)
		if share := r.shareOf(600*job, "growing falling_behind!"); share < 0.9 {
			t.Errorf("it says so only %.2f of the time", share)
		}
		r.workers(3, taking(job))
		r.after(20*job, "draining")
	})
}

func TestALullInRandomGrowthIsNotEnoughToTell(t *testing.T) {
	const job = 20 * second
	doubts, wrong := 0, 0
	for seed := range uint64(4) {
		scenario(t, nil, func(r *rig) {
			lengths := rand.New(rand.NewPCG(seed, 7))
			r.sendAtRandom(job * 10 / 13)
			r.workers(1, func() (time.Duration, queue.Settlement) {
				return time.Duration(lengths.ExpFloat64() * float64(job)), queue.Settlement{}
			})
			time.Sleep(200 * job)
			for range 200 {
				time.Sleep(3*job + time.Millisecond)
				d := r.diagnose(queue.Queue, "q", diagnosis.Anyone{})
				if d.Level == "ok" || d.Outlook.Code == "steady" || hopeful(d) {
					wrong++
				}
				if brief(d) == "unknown has_grown" {
					doubts++
				}
			}
		})
	}
	// Now and then, chance makes a lull that nothing can tell from a recovery.
	if wrong > 8 || doubts > 120 {
		t.Errorf("of 800 looks, %d are wrong and %d in doubt", wrong, doubts)
	}
}

func TestABacklogThatHasStoppedGrowingIsSteadyInTheEnd(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		stop := r.sendEvery(second, 2, plain)
		r.workers(1, taking(second))
		r.after(2*minute+second/2, "growing falling_behind!")
		stop()
		r.sendEvery(second, 1, plain)
		r.says(r.after(50*second, "unknown has_grown").Findings[0].Text, "The backlog rose by")
		r.after(2*minute, "steady")
	})
}

func TestRandomArrivalsDoNotHideAShrinkingBacklog(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.send(400, plain)
		r.sendAtRandom(2 * second)
		r.workers(1, taking(second))
		time.Sleep(minute)
		r.throughout(8*minute, "draining")
	})
}

func TestALullBetweenLongBurstsIsNoDrain(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		stop := r.loop(1, func(ctx context.Context) { // 420 in five minutes, of which 300 get done
			for i := 0; i < 60 && sleep(ctx, second); i++ {
				r.send(7, plain)
			}
			sleep(ctx, 4*minute)
		})
		r.workers(1, taking(second))
		time.Sleep(23 * minute)
		if share := r.shareOf(15*minute, "growing falling_behind!"); share < 0.97 {
			t.Errorf("it says so only %.2f of the time", share)
		}
		r.says(r.after(0, "growing falling_behind!").Outlook.Text, "Growing by 24")
		stop()
		r.after(7*minute, "draining")
	})
}

func TestABacklogThatGrowsInAReceiversHandsIsFound(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		stop := r.sendEvery(second/2, 1, plain)
		fetched := make(chan queue.Settlement, 1000)
		r.loop(1, func(ctx context.Context) {
			for _, d := range must(r.Receive(ctx, "q", queue.Want{Max: 10}, broker.Forever)) {
				fetched <- queue.Settlement{Receipt: d.Receipt}
			}
		})
		r.loop(1, func(ctx context.Context) {
			if sleep(ctx, second) {
				must(0, r.Settle("q", []queue.Settlement{<-fetched}))
			}
		})
		time.Sleep(minute)
		r.throughout(2*minute, "growing falling_behind!")
		stop()
		r.after(5*second, "keeping_up")
	})
}

func TestABacklogThatOutlastsTheRetentionIsNotOK(t *testing.T) {
	scenario(t, func(s *queue.Settings) { s.Retention = 10 * minute }, func(r *rig) {
		r.send(1000, plain)
		r.workers(1, taking(second))
		d := r.after(minute, "draining will_expire!")
		r.says(d.Findings[0].Text, "the retention is 10m")
		r.says(d.Outlook.Text, "some will expire first")
		r.set("q", func(s *queue.Settings) { s.Retention = time.Hour })
		r.after(0, "draining")
	})
}

func TestAFewMessagesThatWaitByChanceAreNoGrowth(t *testing.T) {
	const job = 20 * second
	alarms := 0.0
	for seed := range uint64(4) {
		scenario(t, nil, func(r *rig) {
			lengths := rand.New(rand.NewPCG(seed, 7))
			r.sendAtRandom(job * 10 / 7)
			r.workers(1, func() (time.Duration, queue.Settlement) {
				return time.Duration(lengths.ExpFloat64() * float64(job)), queue.Settlement{}
			})
			alarms += r.shareOf(600*job, "growing falling_behind!") / 4
		})
	}
	if alarms > 0.05 {
		t.Errorf("with time to spare, it is said to fall behind %.3f of the time", alarms)
	}
}
