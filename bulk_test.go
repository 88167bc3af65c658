package vowq_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/vowqtest"
)

func TestEachReplayHasOneEffectAndARedriveKeepsItsKey(t *testing.T) {
	r, broker, ctx := &rig{T: t}, vowqtest.New(t), t.Context()
	dead := broker.Queue("dead", vowq.Settings{})
	jobs := broker.Queue("jobs", vowq.Settings{DeadLetter: "dead", HistoryBodies: true})
	sent, err := jobs.SendBatch(ctx, []vowq.Message{{Key: "a", Group: "acme"}, {Key: "b", Group: "other"}})
	r.must(err)
	broker.Work(func(context.Context, vowq.Delivery) error { return vowq.Permanent(errors.New("a bug")) }, vowq.WorkOptions{}, jobs)

	var keys, originals []string
	deliveries := 0
	twice := func(_ context.Context, d vowq.Delivery) error {
		keys, originals = append(keys, d.EffectKey(d.Key)), append(originals, d.ReplayOf)
		if deliveries++; deliveries%2 == 1 {
			return vowq.Snooze(0)
		}
		return nil
	}
	for _, dryRun := range []bool{true, false} {
		n, err := dead.Redrive(ctx, vowq.Filter{Group: new("acme")}, vowq.ResendOptions{DryRun: dryRun})
		r.equal("redriven", fmt.Sprint(n, err), "1 <nil>")
	}
	broker.Work(twice, vowq.WorkOptions{}, jobs)
	r.equal("keys", keys, []string{"a", "a"})

	for _, dryRun := range []bool{true, false, false} {
		n, err := jobs.Replay(ctx, vowq.Filter{IDs: []string{sent[0].ID}, Outcome: new("deleted")}, vowq.ResendOptions{DryRun: dryRun})
		r.equal("replayed", fmt.Sprint(n, err), "1 <nil>")
		broker.Work(twice, vowq.WorkOptions{}, jobs)
	}
	r.equal("deliveries, effects", fmt.Sprint(deliveries, len(slices.Compact(keys))), "6 3")
	r.equal("originals", slices.Compact(originals), []string{"", sent[0].ID})
}

func TestARedriveStopsWithItsContextAndReportsWhatItSkips(t *testing.T) {
	r, broker := &rig{T: t}, vowqtest.New(t)
	from, to := broker.Queue("from", vowq.Settings{}), broker.Queue("to", vowq.Settings{})
	_, err := from.SendBatch(t.Context(), make([]vowq.Message, 5))
	r.must(err)

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		_, _ = to.Receive(ctx, vowq.ReceiveOptions{Wait: time.Minute})
	}()
	n, err := from.Redrive(ctx, vowq.Filter{All: true}, vowq.ResendOptions{To: "to", Rate: 0.01})
	r.is(err, context.Canceled)
	r.equal("moved", n, 1)

	// These never failed, so they have no queue to return to.
	if n, err = from.Redrive(t.Context(), vowq.Filter{All: true}, vowq.ResendOptions{}); n != 0 || err == nil || errors.Is(err, vowq.ErrConflict) {
		t.Errorf("a second redrive moved %d, with the error %v", n, err)
	}
}
