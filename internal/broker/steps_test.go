package broker_test

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

func TestTheSenderOfALargeFanOutFindsEveryCopyInItsQueue(t *testing.T) {
	withHistory(t, func(t *testing.T, r *rig) {
		var subscribers []broker.Spec
		for i := range 60 {
			subscribers = append(subscribers, broker.Spec{Name: fmt.Sprint("copy", i), Settings: queue.DefaultSettings()})
		}
		must(0, r.CreateTopic(broker.Spec{Name: "t", Settings: queue.DefaultSettings()}, subscribers...))
		messages := slices.Repeat([]queue.Message{{Group: "g"}}, 300)
		must(r.Send(queue.Topic, "t", messages...))
		if last := must(r.Unsubscribe("t", "copy59")); !last || r.info("copy59").Ready != 300 {
			t.Error("a subscriber that left after the OK lacks copies")
		}
		must(r.Publish("t", messages...))
		r.restart() // it may forget the steps, but not the send
		synctest.Wait()
		for _, s := range subscribers[:59] {
			if ready := r.info(s.Name).Ready; ready != 600 {
				t.Fatalf("%s has %d", s.Name, ready)
			}
		}
	})
}

// A few bytes of log can take long to apply.
func TestManyReleasesBringACheckpoint(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		must(r.Send(queue.Queue, "q", make([]queue.Message, queue.MaxReceiveCount)...))
		r.checkpoint()
		checkpoint := func() []byte { return r.disk.Contents(r.filesWith(`"next_seq"`)[0]) }
		before := checkpoint()
		for range 40 {
			r.receive("q", queue.MaxReceiveCount, 0)
			time.Sleep(time.Minute) // all of them time out
		}
		if slices.Equal(checkpoint(), before) {
			t.Error("no checkpoint was taken")
		}
	})
}
