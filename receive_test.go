package vowq_test

import (
	"context"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/wire"
)

// receiveFor is a long receive whose context ends after d. It returns by how much it outlasted that.
func (r *rig) receiveFor(d time.Duration) (late time.Duration) {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), d)
	defer cancel()
	began := time.Now()
	got, err := r.queue.Receive(ctx, vowq.ReceiveOptions{Wait: time.Minute})
	r.is(err, context.DeadlineExceeded)
	r.equal("messages", len(got), 0)
	return time.Since(began) - d
}

func TestACancelledReceiveHandsBackWhatWasOnItsWay(t *testing.T) {
	// The longer lag outlasts the call, so the handing back goes on without it.
	for _, lag := range []time.Duration{100 * time.Millisecond, 2 * time.Second} {
		withRig(t, vowq.Settings{Visibility: time.Hour, Backoff: time.Hour}, func(r *rig) {
			r.send("x")
			r.link.answerLag = lag
			if late := r.receiveFor(lag / 2); late > 500*time.Millisecond {
				r.Errorf("returned %v after its context", late)
			}
			time.Sleep(2 * lag)
			r.equal("backlog", r.backlog(), "1/0/0")
			r.equal("attempts", r.receive(vowq.ReceiveOptions{}).Attempts, 1)
		})
	}
}

func TestACancelledReceiveReturnsPromptly(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(r *rig)
		within  time.Duration
	}{
		"waiting":                       {func(*rig) {}, 0},
		"a broker that is down":         {func(r *rig) { r.link.cutFor(time.Hour) }, 0},
		"an older broker":               {func(r *rig) { r.refuseSnoozes(wire.Invalid) }, 500 * time.Millisecond},
		"a broker that has gone silent": {func(r *rig) { r.link.broker = silentAfterInfo(r.link.broker) }, 500 * time.Millisecond},
	} {
		withRig(t, vowq.Settings{}, func(r *rig) {
			c.prepare(r)
			if late := r.receiveFor(time.Second); late > c.within {
				r.Errorf("%s: returned %v after its context, want %v at most", name, late, c.within)
			}
			time.Sleep(time.Minute) // for what goes on in the background
		})
	}
}
