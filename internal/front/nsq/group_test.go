package nsq

import (
	"testing"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

func (r *rig) sendJobs(messages ...queue.Message) {
	r.Helper()
	if _, err := r.broker.Send(queue.Topic, "t", messages...); err != nil {
		r.Fatal(err)
	}
}

func job(body, group string, priority int) queue.Message {
	return queue.Message{Body: []byte(body), Group: group, Priority: priority}
}

func TestAConsumerKeepsToPrioritiesAndAGroupsCap(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		c := r.consumer("t:c", 10)
		r.configure("t:c", func(s *queue.Settings) { s.GroupMaxInFlight = 1 })
		r.sendJobs(job("low", "b", -1), job("usual", "a", 0), job("urgent", "a", 2))
		urgent := c.message("urgent", 1)
		c.message("low", 1)
		c.silence()
		c.send("FIN "+urgent+"\n").messageAfter(0, "usual", 1)
	})
}

func TestAConsumerKeepsToAGroupsRateAndPause(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		c := r.consumer("t:c", 10)
		r.configure("t:c", func(s *queue.Settings) { s.GroupRate = 1 })
		_, err := r.broker.OverrideGroup("t:c", "b", queue.GroupOverride{Paused: true})
		same(r, err, nil)
		r.sendJobs(job("b1", "b", 0), job("a1", "a", 0), job("a2", "a", 0))
		c.message("a1", 1)
		c.messageAfter(time.Second, "a2", 1)
		c.silence()
		same(r, r.broker.ResetGroup("t:c", "b"), nil)
		c.messageAfter(0, "b1", 1)
	})
}
