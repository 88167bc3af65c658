package broker_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

func joinRequest(limit int) broker.JoinRequest {
	settings := queue.DefaultSettings()
	return broker.JoinRequest{Topic: broker.Spec{Name: "t", Settings: settings}, Queue: broker.Spec{Name: "c", Settings: settings}, MaxConsumers: limit}
}

func (r *rig) exists(kind queue.Kind, name string) bool {
	_, err := r.Info(kind, name)
	return err == nil
}

func TestAQueueIsNeverDroppedUnderAConsumerThatJoins(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		var running sync.WaitGroup
		for range 2 {
			running.Go(func() {
				for range 500 {
					c := must(r.Join(joinRequest(0)))
					if c.Context().Err() != nil || !r.exists(queue.Queue, "c") {
						t.Error("the queue has gone under its consumer")
					}
					must(0, c.LeaveAndDrop(true))
				}
			})
		}
		if running.Wait(); r.exists(queue.Queue, "c") || r.exists(queue.Topic, "t") {
			t.Error("the queue or the topic outlives the last consumer")
		}
	})
}

func TestAConsumerEndsWithItsQueueAndLeavesTheNextAlone(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		old := must(r.Join(joinRequest(1)))
		if _, err := r.Join(joinRequest(1)); !errors.Is(err, broker.ErrTooManyConsumers) {
			t.Errorf("past the limit: %v", err)
		}
		must(0, r.Drop(queue.Queue, "c"))
		next := must(r.Join(joinRequest(1)))
		if must(0, old.LeaveAndDrop(true)); old.Context().Err() == nil || next.Context().Err() != nil {
			t.Errorf("the old consumer says %v, and the new one %v", old.Context().Err(), next.Context().Err())
		}
		if must(0, r.Drop(queue.Topic, "t")); next.Context().Err() == nil {
			t.Error("a consumer outlives its topic")
		}
		r.full.Store(true)
		if must(0, next.LeaveAndDrop(true)); r.exists(queue.Queue, "c") {
			t.Error("a full disk keeps the queue")
		}
	})
}

func TestAWatcherMayCallTheBrokerAndKnowsWhatAPurgeRemoved(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		purged := must(r.Send(queue.Queue, "q", queue.Message{}))[0].Sequence
		var before, later uint64
		stop := r.Watch(func(e queue.Event) {
			before, later = e.Before, must(r.Send(queue.Queue, "q", queue.Message{}))[0].Sequence
		})
		if must(r.Purge(queue.Queue, "q", false)); purged >= before || later < before {
			t.Errorf("a purge before %d took %d and left %d", before, purged, later)
		}
		stop()
		if must(r.Purge(queue.Queue, "q", false)); r.info("q").Ready != 0 {
			t.Error("the watcher runs after its stop")
		}
	})
}
