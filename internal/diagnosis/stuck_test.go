package diagnosis_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

func hopeful(d wire.Diagnosis) bool {
	return slices.Contains([]string{"empty", "keeping_up", "working", "draining"}, d.Outlook.Code)
}

// settleFirst has one attempt at the first ready message end as s says.
func (r *rig) settleFirst(s queue.Settlement) {
	s.Receipt = must(r.Receive(context.Background(), "q", queue.Want{Max: 1}, 0))[0].Receipt
	must(0, r.Settle("q", []queue.Settlement{s}))
}

func TestOtherWorkDoesNotHideMessagesThatAreStuck(t *testing.T) {
	for finding, stick := range map[string]func(*rig){
		"cannot_dead_letter!!": func(r *rig) {
			r.create(queue.Queue, "dead", nil)
			r.set("q", func(s *queue.Settings) { s.DeadLetter = "dead" })
			must(0, r.Drop(queue.Queue, "dead"))
			r.settleFirst(queue.Settlement{Action: queue.Reject})
		},
		"workers_hang!": func(r *rig) { must(r.Receive(context.Background(), "q", queue.Want{Max: 1}, 0)) },
		"ungrouped_paused!": func(r *rig) {
			r.settleFirst(queue.Settlement{Action: queue.Release, Snooze: true, PauseGroup: time.Hour})
		},
	} {
		scenario(t, nil, func(r *rig) {
			r.send(1, plain)
			stick(r)
			r.send(200, queue.Message{Group: "other"})
			r.workers(1, taking(second))
			d := r.after(minute+second/2, "partly_stuck "+finding)
			if r.says(d.Outlook.Text, "; the rest takes 2m 2"); d.Outlook.EmptyIn != 0 {
				t.Errorf("with %s, it is to be empty in %s", finding, d.Outlook.EmptyIn)
			}
		})
	}
}

func TestAGroupBehindARetryIsStuckOnceTheOthersAreDone(t *testing.T) {
	scenario(t, func(s *queue.Settings) { s.FIFO = true }, func(r *rig) {
		r.send(3, queue.Message{Group: "acme"})
		r.settleFirst(queue.Settlement{Action: queue.Release, Duration: time.Hour})
		r.send(30, queue.Message{Group: "other"})
		r.workers(1, taking(second))
		r.after(32*second, "partly_stuck waiting_in_order!")
		r.after(2*minute, "stalled waiting_in_order!")
	})
}

func TestATopicThatHasJustLostItsQueueIsNotKeepingUp(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.create(queue.Topic, "t", nil)
		must(r.Send(queue.Topic, "t", queue.Message{Body: []byte("job")}))
		must(0, r.Subscribe("t", queue.Subscription{Queue: "q"}))
		time.Sleep(second)
		r.expectOf(queue.Topic, "t", "keeping_up")
		must(0, r.Drop(queue.Queue, "q"))
		must(r.Send(queue.Topic, "t", queue.Message{Body: []byte("job")}))
		r.expectOf(queue.Topic, "t", "partly_stuck no_subscriptions!")
	})
}
