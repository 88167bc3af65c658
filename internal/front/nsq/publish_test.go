package nsq

import (
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/vfs"
)

func TestEveryOKSurvivesAPowerCut(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		r.consumer("t:c", 0)
		r.dial().send(pub("t", "a")+mpub("t", "b", "c")+"DPUB t 5000\n"+sized("late")).expect("OK", "OK", "OK")
		r.cutPower(Options{})
		same(r, r.call("POST /pub?topic=t", "d"), "200 OK")
		r.cutPower(Options{})
		c := r.consumer("t:c", 10)
		for _, body := range []string{"a", "b", "c", "d"} {
			c.message(body, 1)
		}
		c.messageAfter(5*time.Second, "late", 1)
	})
}

func TestPipelinedPublishesShareACommit(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		c := r.dial()
		c.send(pub("a", "x")+pub("b", "x")).expect("OK", "OK")
		var changes atomic.Int32
		r.disk.SetHook(func(op vfs.Op) (none vfs.Fault) {
			if op.Changes() {
				changes.Add(1)
			}
			return none
		})
		c.send(strings.Repeat(pub("a", "x")+pub("b", "x"), 500)).expect(slices.Repeat([]string{"OK"}, 1000)...)
		if n := changes.Load(); n > 50 {
			r.Fatalf("1000 publishes took %d writes and syncs", n)
		}
		same(r, r.info(queue.Topic, "b").Ready, 501)
	})
}

func TestABadMPUBStoresNothing(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		r.dial().send(pub("t", "kept")+mpub("t", "a", "")).expect("OK", "E_BAD_MESSAGE MPUB invalid message(1) body size 0")
		whole := mpub("t", "a", "b")
		_ = r.dial().send(whole[:len(whole)-1]).socket.Close()
		synctest.Wait()
		same(r, r.info(queue.Topic, "t").Ready, 1)
	})
}

func TestARefusedPublishEndsTheConnection(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		r.consumer("t:c", 0)
		r.configure("t:c", func(s *queue.Settings) { s.MaxMessages = 1 })
		c := r.dial().send(pub("u", "x") + mpub("t", "a", "b") + pub("u", "y"))
		c.expect("OK")
		holds(r, c.next().data, "E_MPUB_FAILED MPUB failed", "cap")
		c.expect(closed)
		same(r, r.info(queue.Topic, "u").Ready, 1)
		holds(r, r.call("POST /mpub?topic=t", "a\nb"), "503", "QUEUE_FULL")
	})
}

func TestAFullDiskRefusesPublishesAndLetsConsumersGoOn(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		consumer, body := r.consumer("t:c", 0), strings.Repeat("x", 64<<10)
		r.disk.SetCapacity(r.disk.Used() + 4<<20)
		producer, stored := r.dial(), 0
		reply := producer.send(pub("t", body)).next()
		for ; reply.data == "OK" && stored < 1000; reply = producer.send(pub("t", body)).next() {
			stored++
		}
		holds(r, reply.data, "E_PUB_FAILED", "disk is full")
		holds(r, r.call("POST /pub?topic=t", body), "503", "DISK_FULL")
		same(r, r.call("GET /ping", ""), "500 NOK - "+broker.ErrDiskFull.Error())
		holds(r, r.call("GET /stats?format=json", ""), `"health":"NOK - `)
		consumer.send("RDY 1\n")
		for range stored {
			consumer.send("FIN " + consumer.message(body, 1) + "\n")
		}
		time.Sleep(15 * time.Second)
		r.dial().send(pub("t", body)).expect("OK")
		same(r, r.call("GET /ping", ""), "200 OK")
	})
}

func TestLargePublishesArriveWhole(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		large := strings.Repeat("0123456789abcdef", 1<<16)
		crowd := make([]string, hugePublishCount+1)
		for i := range crowd {
			crowd[i] = strconv.Itoa(i)
		}
		r.dial().send(pub("t", large)+mpub("t", "a", large)+pub("t", "b")+mpub("u", crowd...)).expect("OK", "OK", "OK", "OK")
		c := r.consumer("t:c", 4)
		for _, body := range []string{large, "a", large, "b"} {
			c.message(body, 1)
		}
		same(r, r.info(queue.Topic, "u").Ready, len(crowd))
	})
}

func TestSettingsFollowTheOptionsUnlessChosen(t *testing.T) {
	inBubble(t, Options{MaxMsgSize: 4}, func(r *rig) {
		r.consumer("t:follows", 0)
		r.consumer("t:chosen", 0)
		r.configure("t:chosen", func(s *queue.Settings) { s.Visibility = time.Second })
		r.cutPower(Options{MsgTimeout: 2 * time.Minute})
		r.dial().send(pub("t", "over four bytes")).expect("OK")
		same(r, r.info(queue.Queue, "t:follows").Settings.Visibility, 2*time.Minute)
		same(r, r.info(queue.Queue, "t:chosen").Settings.Visibility, time.Second)
	})
}
