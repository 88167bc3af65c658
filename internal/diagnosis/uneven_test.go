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
		r.says(r.after(minute, "draining will_expire!").Findings[0].Text, "the retention is 10m")
		r.set("q", func(s *queue.Settings) { s.Retention = time.Hour })
		r.after(0, "draining")
	})
}
