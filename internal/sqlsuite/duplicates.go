package sqlsuite

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vowq/vowq"
)

// moment is a hold that is meant to run out.
const moment = time.Millisecond

// A handler has one order's effect. It calls then at the worst moment: after the
// effect, and before anything records it.
type handler func(ctx context.Context, d vowq.Delivery, then func()) error

// Duplicates makes each source of duplicates happen, against each defence, and
// counts the effects. Without a defence there are two, which shows that the
// source is real.
func Duplicates(t *testing.T, d Database) {
	sources := []struct {
		name     string
		provoke  func(*rig, handler)
		recorded bool // the first effect is in the table before the repeat comes
		late     bool // the provider has forgotten its key by then
	}{
		{name: "a crash between effect and record", provoke: crashBeforeRecord},
		{name: "a crash between record and delete", provoke: crashBeforeDelete, recorded: true},
		{name: "a lost delete", provoke: lostDelete, recorded: true},
		{name: "a slow worker", provoke: slowWorker},
		{name: "a producer's resend", provoke: resend, recorded: true},
		{name: "a producer's resend after a day", provoke: resend, recorded: true, late: true},
	}
	tests := map[string]func(*rig){}
	for _, source := range sources {
		for name, defence := range map[string]struct{ table, key bool }{
			"no defence": {}, "the table": {table: true}, "the provider's key": {key: true}, "both": {true, true},
		} {
			want := 2
			if defence.table && source.recorded || defence.key && !source.late {
				want = 1
			}
			tests[source.name+"/"+name] = func(r *rig) {
				p := &provider{keepsKeys: defence.key && !source.late, keys: map[string]bool{}}
				source.provoke(r, r.emailer(p, defence.table))
				equal(r, "emails", p.emails, want)
			}
		}
		tests[source.name+"/one transaction"] = func(r *rig) {
			r.exec("CREATE TABLE credits (amount INTEGER)")
			source.provoke(r, r.creditor)
			equal(r, "credits", r.rows("credits"), 1)
		}
	}
	d.run(t, tests)
}

type provider struct {
	keepsKeys bool

	mu     sync.Mutex
	keys   map[string]bool
	emails int
}

func (p *provider) send(key string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.keys[key] {
		p.keys[key] = p.keepsKeys
		p.emails++
	}
}

func (r *rig) emailer(p *provider, table bool) handler {
	return func(ctx context.Context, d vowq.Delivery, then func()) error {
		effect := func(_ context.Context, key string) error {
			p.send(key)
			then()
			return nil
		}
		if !table {
			return effect(ctx, d.Key)
		}
		return r.once.Do(ctx, d.Key, effect)
	}
}

func (r *rig) creditor(ctx context.Context, d vowq.Delivery, then func()) error {
	return r.once.DoTx(ctx, d.Key, func(ctx context.Context, tx *sql.Tx) error {
		defer then()
		return credit(ctx, tx)
	})
}

// order sends one order's message through the outbox.
func (r *rig) order(settings vowq.Settings) *vowq.Queue {
	r.Helper()
	queue := r.broker.Queue("q", settings)
	r.commit("q", vowq.Message{Key: "order-1"})
	r.flush(nil, left{})
	return queue
}

// finish has a real worker see the next delivery through, and returns that delivery.
func (r *rig) finish(queue *vowq.Queue, handle handler, started func()) (delivery vowq.Delivery) {
	r.Helper()
	ctx, stop := context.WithCancel(r.ctx)
	defer stop()
	failure := errors.New("nothing was delivered")
	check(r, queue.Work(ctx, func(ctx context.Context, d vowq.Delivery) error {
		defer stop()
		started()
		delivery, failure = d, handle(ctx, d, func() {})
		return failure
	}, vowq.WorkOptions{Visibility: time.Hour, Logger: slog.New(slog.DiscardHandler)}))
	check(r, failure)
	return delivery
}

// finishAgain expects the message's second delivery, and then an empty queue.
func (r *rig) finishAgain(queue *vowq.Queue, handle handler, started func()) {
	r.Helper()
	equal(r, "attempts", r.finish(queue, handle, started).Attempts, 2)
	equal(r, "messages left", len(r.peek(queue)), 0)
}

func crashBeforeRecord(r *rig, handle handler) {
	queue := r.order(vowq.Settings{})
	d := r.receive(queue, moment)
	r.together(1, func() error { return errors.Join(handle(r.ctx, d, runtime.Goexit), errors.New("the worker lived")) })
	r.finishAgain(queue, handle, func() {})
}

func crashBeforeDelete(r *rig, handle handler) {
	queue := r.order(vowq.Settings{})
	check(r, handle(r.ctx, r.receive(queue, moment), func() {}))
	r.finishAgain(queue, handle, func() {})
}

func lostDelete(r *rig, handle handler) {
	queue := r.order(vowq.Settings{})
	lossy := r.clientOver(func(request *http.Request) (*http.Response, error) {
		if strings.HasSuffix(request.URL.Path, "/delete") {
			return nil, errFailed
		}
		return http.DefaultTransport.RoundTrip(request)
	})
	d := r.finish(lossy.Queue("q"), handle, func() {})
	_, err := queue.Extend(r.ctx, d.Receipt, moment) // in place of waiting out the hold
	check(r, err)
	r.finishAgain(queue, handle, func() {})
}

// slowWorker stalls after its effect. It wakes when its successor has finished,
// or has begun a transaction that has to wait for it.
func slowWorker(r *rig, handle handler) {
	queue := r.order(vowq.Settings{})
	d := r.receive(queue, moment)
	stalled, ended := make(chan struct{}), make(chan error, 1)
	asleep, wake := context.WithCancel(r.ctx)
	defer wake()
	go func() {
		ended <- handle(r.ctx, d, func() {
			close(stalled)
			<-asleep.Done()
		})
	}()
	select {
	case <-stalled:
	case err := <-ended:
		r.Fatalf("the slow worker had no effect: %v", err)
	}
	r.finishAgain(queue, handle, func() {
		if err := queue.Delete(r.ctx, d.Receipt); !errors.Is(err, vowq.ErrHoldLost) {
			r.Errorf("a delete with the slow worker's receipt: got %v, want ErrHoldLost", err)
		}
		if inTransaction := r.db.Stats().InUse > 0; inTransaction {
			wake()
		}
	})
	wake()
	check(r, <-ended)
}

// resend comes after the key window, since inside it the broker stores nothing.
func resend(r *rig, handle handler) {
	queue := r.order(vowq.Settings{KeyWindow: moment})
	first := r.finish(queue, handle, func() {})
	for repeat := true; repeat; {
		sent, err := queue.Send(r.ctx, vowq.Message{Key: first.Key})
		check(r, err)
		repeat = sent.Repeat
	}
	if r.finish(queue, handle, func() {}).ID == first.ID {
		r.Fatal("the resend made no second message")
	}
}
