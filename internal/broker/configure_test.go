package broker_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

func TestConfigureLosesNoChange(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		const callers = 200
		var running sync.WaitGroup
		for range callers {
			running.Go(func() {
				must(r.Configure(queue.Queue, "q", func(s *queue.Settings) error {
					r.info("q") // would never return under the lock
					s.MaxInFlight++
					return nil
				}))
			})
		}
		running.Wait()
		if got := r.info("q").Settings.MaxInFlight; got != callers {
			t.Errorf("%d of %d changes were kept", got, callers)
		}
	})
}

func TestConfigureRepeatsWhenTheQueueIsReplaced(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		tries, replacements := 0, 1
		change := func(s *queue.Settings) error {
			if tries++; tries <= replacements {
				must(0, r.Drop(queue.Queue, "q"))
				r.create("q", func(s *queue.Settings) { s.MaxInFlight = tries })
			}
			s.Paused = true
			return nil
		}
		if s := must(r.Configure(queue.Queue, "q", change)).Settings; tries != 2 || s.MaxInFlight != 1 || !s.Paused {
			t.Errorf("after %d tries: %+v", tries, s)
		}
		tries, replacements = 0, 1000
		if _, err := r.Configure(queue.Queue, "q", change); err == nil || tries != 8 || r.info("q").Settings.Paused {
			t.Errorf("after %d tries on a queue that is replaced each time: %v", tries, err)
		}
	})
}

func TestARefusedChangeWaitsForWhatItSaw(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.stall()
		begin(func() { r.create("new", func(*queue.Settings) {}) })
		refusal, err := errors.New("no"), error(nil)
		ended := begin(func() { _, err = r.Configure(queue.Queue, "new", func(*queue.Settings) error { return refusal }) })
		if ended() {
			t.Fatal("answered from settings that are not committed")
		}
		if r.unstall(); !ended() || !errors.Is(err, refusal) {
			t.Errorf("got %v", err)
		}
	})
}

func TestDeclarationsShareACommitAndPassAFullDisk(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		pause := func(s *queue.Settings) error { s.Paused = true; return nil }
		pausedFIFO := func(s *queue.Settings) error { s.FIFO = true; return pause(s) }
		r.full.Store(true)
		before := r.commits.Load()
		must(0, r.Declare([]broker.Declaration{
			{Kind: queue.Topic, Name: "t", Change: pause, Subscribers: []string{"new"}},
			{Kind: queue.Queue, Name: "new", Change: pausedFIFO},
		}))
		commits := r.commits.Load() - before
		r.restart()
		if info := r.info("new"); commits != 1 || !info.Settings.Paused || !info.Settings.FIFO || len(info.Topics) != 1 {
			t.Errorf("after %d commits: %+v", commits, info)
		}
	})
}
