package nsq

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/vowq/vowq/internal/budget"
)

func TestPastTheBudgetTheOldestSlowPeerIsCutOff(t *testing.T) {
	large := strings.Repeat("x", 8*busyBuffer)
	for name, stall := range map[string]string{
		"sender":   pub("t", large)[:len(large)],
		"consumer": "SUB waiting c\nRDY 1\n",
	} {
		t.Run(name, func(t *testing.T) {
			bodies := &budget.Budget{Limit: int64(len(large) + busyBuffer)}
			inBubble(t, Options{Budget: bodies}, func(r *rig) {
				r.publish("waiting", large)
				slow := r.socket()
				_, _ = io.WriteString(slow, magic+stall)
				if name == "consumer" {
					ok, _ := readFrame(slow)
					same(r, ok.data, "OK")
				}
				synctest.Wait()
				same(r, bodies.Used() > int64(len(large)-1), true)

				r.dial().send(pub("t", large)).expect("OK")
				synctest.Wait()
				_, err := slow.Read(make([]byte, 1))
				same(r, err, io.EOF)
				same(r, bodies.CutOffs(), 1)
				same(r, bodies.Used(), 0)
			})
		})
	}
}

func TestMemoryFollowsTheBytesThatArrived(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		r.dial().send("MPUB t\n" + number(5<<20) + number(1<<20-1) + number(1<<20) + "x")
		synctest.Wait()
		same(r, len(*r.front.connections()[0].in.buffer), restingBuffer)
	})
}
