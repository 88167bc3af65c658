package cluster

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// None of these calls has a fact to commit, so only the read index stands between it and a stale answer.
func TestALeaderThatWasReplacedUnawaresAnswersNothing(t *testing.T) {
	keyed := queue.Message{Body: body(0), Key: "k"}
	for name, call := range map[string]func(*servingBroker) error{
		"a read":            func(s *servingBroker) error { _, err := s.Info(queue.Queue, "q"); return err },
		"a repeat of a key": func(s *servingBroker) error { _, err := s.Send(queue.Queue, "q", keyed); return err },
		"a refused send":    func(s *servingBroker) error { _, err := s.Send(queue.Queue, "new", keyed); return err },
		"a refused receive": func(s *servingBroker) error {
			_, err := s.Receive(s.host.rig.t.Context(), "new", queue.Want{Max: 1}, 0)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, a, _, _ := startLed(t)
				old := r.leader()
				_, err := old.Send(queue.Queue, "q", keyed)
				r.must(err)
				_ = call(old) // the answers to its heartbeats must not do for the next
				r.isolate(a)
				a.freeze(10 * time.Second)
				r.await("another leader", func() bool { return r.serving().term > old.term })
				r.create("new", nil)
				if old.Err() != nil {
					t.Fatal("it has noticed")
				}
				if err := call(old); !errors.Is(err, broker.ErrStopped) {
					t.Errorf("it answered %v", err)
				}
			})
		})
	}
}
