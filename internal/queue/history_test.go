package queue

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

type notebook struct {
	finishes []Finish
	erased   []uint64
}

func (n *notebook) Finished(f *Finish) {
	n.finishes = append(n.finishes, *f)
	n.finishes[len(n.finishes)-1].Tries = append([]Try(nil), f.Tries...)
}

func (n *notebook) Erased(_ uint64, entries []uint64) { n.erased = append(n.erased, entries...) }

func story(tries []Try) string {
	var parts []string
	for _, t := range tries {
		parts = append(parts, strings.TrimSpace(fmt.Sprint(t.Attempt, " ", t.Worker, " ", t.Took, " ", t.Ending, " ", t.Error)))
	}
	return strings.Join(parts, "; ")
}

func TestHistoryTellsEachEndAndAReplayTellsTheSame(t *testing.T) {
	r, live := newRig(t), new(notebook)
	r.state.SetHistorian(live)
	settings := r.NativeSettings(Queue)
	must(r.Create(Queue, "dead", settings))
	settings.MaxAttempts, settings.DeadLetter = 12, "dead"
	must(r.Create(Queue, "q", settings))
	attempt := func(name, worker string, took time.Duration, s Settlement) {
		s.Receipt = must(r.Receive(name, Want{Max: 1, Worker: worker}, nil)).Deliveries[0].Receipt
		r.wait(took)
		must(0, r.Settle(name, []Settlement{s}))
	}

	began := time.Unix(0, r.Wall)
	id := must(r.send(Queue, "q", Message{Delay: time.Minute}))[0].ID
	r.wait(time.Minute)
	attempt("q", "a", time.Second, Settlement{Action: Release, Error: "503"})
	attempt("q", "a", time.Second, Settlement{Action: Release, Snooze: true})
	attempt("q", "b", time.Minute, Settlement{Action: Extend})
	r.wait(time.Second)
	r.takeCheckpoint()
	if got := story(must(r.Find("q", id, 0)).Tries); got != "1 a 1s released 503; 2 b 1m0s timed_out timed out" {
		t.Errorf("while it waits: %s", got)
	}
	attempt("q", "", time.Minute, Settlement{Action: Delete, Result: "sent"})
	f := live.finishes[0]
	if got := story(f.Tries[2:]); got != "3  1m0s deleted" || f.ID != id || f.Result != "sent" || !f.ArrivedAt.Equal(began) || f.FinishedAt.UnixNano() != r.Wall {
		t.Errorf("%s; %+v", got, f)
	}

	must(r.send(Queue, "q", Message{}))
	for range 12 {
		attempt("q", "w", time.Second, Settlement{Action: Release, Error: "boom"})
	}
	attempt("dead", "w", time.Second, Settlement{Action: Reject, Error: "hopeless"})
	for i, want := range map[int][]uint32{1: {1, 4, 5, 6, 7, 8, 9, 10, 11, 12}, 2: {1, 5, 6, 7, 8, 9, 10, 11, 12, 13}} {
		if !slices.EqualFunc(live.finishes[i].Tries, want, func(t Try, n uint32) bool { return t.Attempt == n }) {
			t.Errorf("entry %d has the tries %s", i, story(live.finishes[i].Tries))
		}
	}
	must(r.send(Queue, "q", Message{}, Message{}))
	must(r.Purge(Queue, "q", false))
	must(0, r.EraseHistory(f.Queue, []uint64{1}))
	var outcomes []string
	for _, f := range live.finishes {
		outcomes = append(outcomes, fmt.Sprint(f.Entry, " ", f.Outcome, " ", f.LastError, " ", f.Purged))
	}
	if got := strings.Join(outcomes, "; "); got != "1 deleted timed out 0; 2 dead_lettered boom 0; 1 rejected hopeless 0; 3 purged  2" {
		t.Errorf("outcomes: %s", got)
	}

	r.verify()
	replayed, s := new(notebook), NewState(testStore)
	s.SetHistorian(replayed)
	for _, b := range r.batches {
		must(0, s.Apply(r.log[b[0]:b[1]], uint64(b[0])))
	}
	if !reflect.DeepEqual(replayed, live) || len(live.erased) != 1 {
		t.Errorf("a replay tells %+v, and the live state told %+v", replayed, live)
	}

	must(0, r.Configure(Queue, "q", func(s *Settings) error { s.History = 0; return nil }))
	if h := must(r.History("q")); h.From != h.Next {
		t.Errorf("a history that is turned off still has the entries from %d to %d", h.From, h.Next)
	}
}
