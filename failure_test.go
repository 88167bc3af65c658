package vowq_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/front/api"
	"github.com/vowq/vowq/internal/wire"
)

// refuseNewEndings plays a broker that can only release.
func (r *rig) refuseNewEndings(ofRoute, ofField wire.Code) {
	broker := r.link.broker
	r.link.broker = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body) // from memory
		request.Body = io.NopCloser(bytes.NewReader(body))
		switch {
		case strings.HasSuffix(request.URL.Path, "/reject"):
			api.WriteError(w, wire.Errorf(ofRoute, "no rejects"))
		case bytes.Contains(body, []byte(`"snooze":`)), bytes.Contains(body, []byte(`"pause_group":`)):
			api.WriteError(w, wire.Errorf(ofField, "no such field"))
		default:
			broker.ServeHTTP(w, request)
		}
	})
}

// endWith has a handler return err for one message, and says what became of it.
func (r *rig) endWith(group string, err error) string {
	ctx, began := r.Context(), time.Now()
	r.must(r.client.Queue("dead").Create(ctx, vowq.Settings{}))
	r.must(r.direct.Apply(ctx, vowq.Settings{DeadLetter: "dead"}))
	r.sendMessage(vowq.Message{Group: group})
	r.workOff(vowq.WorkOptions{}, func(context.Context, vowq.Delivery) error { return err })
	paused := ""
	if info, _ := r.direct.Group(ctx, "g"); !info.PausedUntil.IsZero() {
		paused = fmt.Sprint(", paused ", info.PausedUntil.Sub(began))
	}
	if dead := r.peek("dead"); len(dead) > 0 {
		return "dead: " + dead[0].LastError + paused
	}
	var again []vowq.Delivery
	for len(again) == 0 {
		again, err = r.direct.Receive(ctx, vowq.ReceiveOptions{Wait: time.Minute})
		r.must(err)
	}
	return fmt.Sprintf("attempt %d after %s%s", again[0].Attempts, time.Since(began), paused)
}

func TestPauseGroupHoldsBackAllMessagesWithoutAGroup(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		r.sendMessage(vowq.Message{})
		r.workOff(vowq.WorkOptions{}, func(context.Context, vowq.Delivery) error { return vowq.PauseGroup(time.Hour, nil) })
		r.sendMessage(vowq.Message{})
		got, err := r.direct.Receive(r.Context(), vowq.ReceiveOptions{})
		r.must(err)
		r.equal("deliveries during the pause", len(got), 0)
	})
}

func TestAHandlersErrorSaysHowItsMessageGoesBack(t *testing.T) {
	const s = time.Second
	no := errors.New("no")
	for _, c := range []struct {
		group     string
		err       error
		want, old string
	}{
		{"g", fmt.Errorf("a: %w", vowq.Permanent(no)), "dead: a: no", "attempt 2 after 1m0s"},
		{"g", vowq.RetryAfter(s, vowq.Permanent(no)), "dead: no", "attempt 2 after 1m0s"},
		{"g", vowq.PauseGroup(90*s, vowq.Permanent(no)), "dead: no, paused 1m30s", "attempt 2 after 1m30s"},
		{"g", vowq.PauseGroup(9*s, no), "attempt 2 after 9s, paused 9s", "attempt 2 after 9s"},
		{"g", vowq.PauseGroup(9*s, nil), "attempt 1 after 9s, paused 9s", "attempt 2 after 9s"},
		{"g", vowq.PauseGroup(9*s, vowq.Snooze(20*s)), "attempt 1 after 20s, paused 9s", "attempt 2 after 20s"},
		{"g", vowq.RetryAfter(20*s, fmt.Errorf("%w", vowq.PauseGroup(9*s, no))), "attempt 2 after 20s, paused 9s", "attempt 2 after 20s"},
		{"g", errors.Join(vowq.RetryAfter(20*s, no), vowq.PauseGroup(9*s, no)), "attempt 2 after 20s, paused 9s", "attempt 2 after 20s"},
		{"g", vowq.PauseGroup(99*time.Hour, no), "attempt 2 after 24h0m0s, paused 24h0m0s", "attempt 2 after 24h0m0s"},
		{"", vowq.PauseGroup(9*s, nil), "attempt 1 after 9s", "attempt 2 after 9s"},
	} {
		for _, fifo := range []bool{false, c.group != ""} {
			withRig(t, vowq.Settings{FIFO: fifo}, func(r *rig) { r.equal("today's broker", r.endWith(c.group, c.err), c.want) })
		}
		for _, codes := range [][2]wire.Code{{wire.UnknownRoute, wire.Invalid}, {wire.Conflict, wire.Conflict}} {
			withRig(t, vowq.Settings{}, func(r *rig) {
				r.refuseNewEndings(codes[0], codes[1])
				r.equal("one that refuses with "+string(codes[0]), r.endWith(c.group, c.err), c.old)
			})
		}
	}
}
