package push

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
)

type fillableLog struct {
	*store.Store
	full atomic.Bool
}

func (l *fillableLog) Room(class store.Class) uint64 {
	if l.full.Load() {
		return 0
	}
	return l.Store.Room(class)
}

// startFillable starts the broker again on a log that the test can call full.
func (r *rig) startFillable() *fillableLog {
	r.stop(0)
	_ = r.broker.Abandon() // as a kill would
	r.disk.Kill()
	s, err := store.Open("/data", store.Options{FS: r.disk.Process(), SegmentSize: 256 << 10})
	r.must(err)
	state, err := broker.Recover(s)
	r.must(err)
	r.must(s.RaiseTerm())
	log := &fillableLog{Store: s}
	r.broker = broker.New(state, log, broker.Options{})
	r.Cleanup(func() { r.must(r.broker.Close()); r.must(s.Close()) })
	r.startService()
	return log
}

func TestOnAFullDiskAnswersCountAndNothingStarts(t *testing.T) {
	withRig(t, queue.Settings{PushURL: hook, Backoff: time.Hour}, func(r *rig) {
		disk := r.startFillable()
		answers := map[string]http.HandlerFunc{
			"done": answer(200), "gone": answer(410), "busy": answer(429, "Retry-After", "300"),
			"rejected": answer(400, "Vowq-Reject", "true"), "failed": answer(500),
		}
		r.handle(func(w http.ResponseWriter, request *http.Request) {
			time.Sleep(time.Second)
			answers[request.Header.Get("Vowq-Group")](w, request)
		})
		for group := range answers {
			r.send(messages(1, group)...)
		}
		r.send(queue.Message{Group: "done", Delay: 2 * time.Second})
		r.pass(time.Millisecond)
		disk.full.Store(true)
		r.pass(time.Minute)
		equal(r, "requests", len(r.requests()), 5)
		equal(r, "deleted", r.info().Deleted, 1)
		equal(r, "rejected", r.info().Rejected, 1)
		equal(r, "attempts spent", r.attemptsSpent(), 1)

		disk.full.Store(false)
		r.pass(time.Minute)
		equal(r, "requests once there is room", len(r.requests()), 7)
		equal(r, "deleted then", r.info().Deleted, 2)
		equal(r, "the group that is gone is paused", r.group("gone").Override.Paused, true)
	})
}

func TestALongErrorIsRedactedBeforeItIsCutAndSurvivesARestart(t *testing.T) {
	settings := queue.Settings{PushURL: hook, PushHeaders: map[string]string{"X-Token": "SECRET-TOKEN"}, Backoff: time.Hour}
	withRig(t, settings, func(r *rig) {
		padding := strings.Repeat("x", maxLine-8)
		r.handle(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, padding+"SECRET-TOKEN and more", http.StatusBadGateway)
		})
		r.send(messages(1, "")...)
		r.pass(time.Second)
		r.startFillable()
		equal(r, "error", r.only("q").LastError, "502 Bad Gateway: "+padding+"*** and")
	})
}
