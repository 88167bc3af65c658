package api

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

func TestOnlyItsOwnerEndsAReceive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, as := guarded(t, "receive=*")
		owner, other := as("admin=*"), as("receive=*")
		owner.ok("PUT /v1/queues/elsewhere", "")
		const end = "DELETE /v1/queues/q/receives/r1"
		owner.refused(end, "", wire.NotFound, `"r1"`) // it has overtaken its receive

		answers := make(chan wire.Received, 3)
		for _, id := range []string{"r1", "r1", "r2"} {
			go func() {
				answers <- get[wire.Received](owner.with(wire.ReceiveIDHeader, id), "POST /v1/queues/q/receive?wait=60", "")
			}()
		}
		time.Sleep(time.Second)
		other.refused(end, "", wire.NotFound, "this access key")
		owner.refused("DELETE /v1/queues/elsewhere/receives/r1", "", wire.NotFound, "this queue")
		synctest.Wait()
		equal(t, "answers before the end", len(answers), 0)

		equal(t, "status", owner.do(end, "").Code, 204)
		for range 2 {
			got := <-answers
			equal(t, "messages", len(got.Messages), 0)
			equal(t, "waited", got.Waited, wire.Duration(time.Second))
		}
		owner.ok("POST /v1/queues/q/messages", "x")
		equal(t, "messages of the other receive", len((<-answers).Messages), 1)
		owner.refused(end, "", wire.NotFound, "")
		equal(t, "remembered receives", len(owner.handler.(*front).receives.waits), 0)
	})
}

func TestAReceivesIDIsBounded(t *testing.T) {
	c, longest := newCaller(t), strings.Repeat("r", wire.MaxReceiveID)
	c.with(wire.ReceiveIDHeader, longest).ok("POST /v1/queues/q/receive", "")
	c.with(wire.ReceiveIDHeader, longest+"r").refused("POST /v1/queues/q/receive", "", wire.Invalid, "at most 64 bytes")
}
