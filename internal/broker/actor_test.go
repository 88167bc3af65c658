package broker_test

import (
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// lastLine is a log that keeps its latest line.
type lastLine struct{ atomic.Value }

func (l *lastLine) Write(p []byte) (int, error) {
	l.Store(string(p))
	return len(p), nil
}

func (l *lastLine) has(text string) bool {
	line, _ := l.Load().(string)
	return strings.Contains(line, text)
}

func TestAChangeIsLoggedOnlyOnceItsCommitHasEnded(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		var log lastLine
		r.options.Logger = slog.New(slog.NewTextHandler(&log, nil))
		r.restart()
		r.send("q", "a", "b")
		operator := r.As(broker.Actor{Key: "operator", From: "there", Via: "api"})

		r.stall()
		ended := begin(func() { must(operator.Purge(queue.Queue, "q", false)) })
		if ended() || log.has("purge") {
			t.Error("a purge is answered or logged before its commit")
		}
		if r.unstall(); !ended() || !log.has("action=purge queue=q messages=2 key=operator from=there via=api\n") {
			t.Errorf("got %v", log.Load())
		}

		r.stall()
		ended = begin(func() { _ = operator.Drop(queue.Queue, "q") }) // the log is what counts here
		if r.restart(); !ended() || !log.has("action=delete queue=q messages=0 key=operator from=there via=api unconfirmed=") {
			t.Errorf("after a failed commit: %v", log.Load())
		}
	})
}
