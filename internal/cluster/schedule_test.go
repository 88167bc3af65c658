package cluster

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/service/schedule"
	"github.com/vowq/vowq/internal/service/schedule/scheduletest"
)

// runSchedules starts the service beside each broker that leads, a deposed one too, as a server does.
func (r *rig) runSchedules() (stop func()) {
	ending, stops := make(chan struct{}), map[*servingBroker]func(){}
	var watching sync.WaitGroup
	watching.Go(func() {
		for {
			for _, h := range r.all() {
				if s := h.serving.Load(); s != nil && stops[s] == nil {
					stops[s] = schedule.Start(s.Broker, slog.New(slog.DiscardHandler))
				}
			}
			select {
			case <-ending:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	})
	return sync.OnceFunc(func() {
		close(ending)
		watching.Wait()
		for _, stop := range stops {
			stop()
		}
	})
}

// Each node starts with another error of its wall clock, so every election is a jump.
func TestSchedulesThroughElectionsAndClockJumps(t *testing.T) {
	const maxSkew = 5 * time.Second
	for seed := *firstSeed; seed < *firstSeed+*seeds && !t.Failed(); seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			cryptotest.SetGlobalRandom(t, seed)
			synctest.Test(t, func(t *testing.T) {
				s := &storm{rig: newRig(t, seed, "a", "b", "c"), random: rand.New(rand.NewPCG(seed, 3)), struck: map[string]int{}}
				skew := func() {
					for _, h := range s.all() {
						h.skew = time.Duration(s.random.Int64N(int64(2*maxSkew))) - maxSkew
					}
				}
				skew()
				s.calm()
				s.must(scheduletest.Declare(s.leader().Broker))
				stop := s.runSchedules()
				defer stop()
				disturb := func() {
					if leader := s.serving(); leader != nil {
						_ = scheduletest.Disturb(leader.Broker, s.random) // it may be deposed
					}
				}
				faults := []func(){s.partition, s.spoilPackets, s.pauseOne, s.cutPower, s.cutLeader, s.cutMidway, s.killOne, s.handOver, s.leaveBehind, disturb}
				for range *faultsPerRun {
					s.rest(3 * time.Second)
					skew()
					s.revive(0.7)
					if s.random.IntN(2) == 0 {
						s.network.heal()
					}
					faults[s.random.IntN(len(faults))]()
				}
				s.calm()
				s.must(scheduletest.Calm(s.leader().Broker))
				time.Sleep(2*maxSkew + time.Minute) // the longest wait after a refusal
				synctest.Wait()
				stop()

				var a scheduletest.Auditor
				leader := s.leader()
				now := leader.Wall()
				violation, err := a.Audit(leader.Broker)
				if s.must(err); violation != "" || a.Silent(now) != "" || a.Sent == 0 || a.Skipped == 0 {
					t.Fatalf("%s; silent: %q; %d sent and %d skipped", violation, a.Silent(now), a.Sent, a.Skipped)
				}
			})
		})
	}
}
