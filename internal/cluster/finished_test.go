package cluster

import (
	"bytes"
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// remembers requires that the history of "q" is the bodies from first up to end.
func (r *rig) remembers(first, end int) {
	r.t.Helper()
	page, err := r.leader().SearchHistory(context.Background(), "q", broker.HistoryQuery{OldestFirst: true})
	r.must(err)
	if len(page.Entries) != end-first {
		r.t.Fatalf("the history has %d entries, not %d", len(page.Entries), end-first)
	}
	for i, e := range page.Entries {
		if !bytes.Equal(e.Body, body(first+i)) {
			r.t.Fatalf("entry %d has %.20q", first+i, e.Body)
		}
	}
}

func startWithHistory(t *testing.T) (r *rig, a, b, c *host) {
	r, a, b, c = startLed(t)
	_, err := r.leader().Configure(queue.Queue, "q", func(s *queue.Settings) error {
		s.History, s.HistoryBodies = time.Hour, true
		return nil
	})
	r.must(err)
	return r, a, b, c
}

func TestFinishedMessagesSurviveElectionsAndASnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, a, b, c := startWithHistory(t)
		r.must(c.stop())
		r.fill(0, 100)
		r.drain(0, 100)
		r.churn(5 * keptForAbsent)
		r.fill(100, 105)
		r.drain(100, 105)
		before := r.log.count(fetched)
		c.start()
		r.transfer(c)
		if r.log.count(fetched) == before {
			t.Fatal("it fetched no snapshot")
		}
		r.remembers(0, 105)
		r.fill(105, 110)
		r.drain(105, 110)
		_ = c.kill()
		for _, h := range []*host{a, b, a} {
			r.transfer(h)
			r.remembers(0, 110)
		}
	})
}

func TestErasedTextLeavesEveryNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, a, b, c := startWithHistory(t)
		r.syncInNoTime()
		r.fill(0, 200)
		r.drain(0, 200)
		time.Sleep(5 * time.Second)
		r.fill(200, 202)
		r.drain(200, 202)
		r.must(c.stop()) // the others keep their logs for it, but only so long
		info, err := r.leader().Info(queue.Queue, "q")
		r.must(err)
		r.must(r.leader().EraseHistory(info.Number, []uint64{1, 202}))
		requireGone := func(hosts ...*host) {
			t.Helper()
			time.Sleep(2 * time.Minute)
			for _, h := range hosts {
				for _, name := range h.disk.Files() {
					if p := h.disk.Contents(name); bytes.Contains(p, body(0)) || bytes.Contains(p, body(201)) {
						t.Errorf("%s of %s has erased text", name, h.name)
					}
				}
			}
		}
		requireGone(a, b)
		c.start()
		requireGone(c)
		r.transfer(c)
		r.remembers(1, 201)
	})
}
