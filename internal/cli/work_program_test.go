package cli

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vowq/vowq"
)

func TestOnlyAMessagesOwnFaultAtAStartCostsItsAttempt(t *testing.T) {
	stopping := make(chan struct{})
	close(stopping) // spares the test the pause
	for _, c := range []struct{ program, key, want string }{
		{"no-such-program", "k", vowq.Snooze(startPause).Error()},
		{filepath.Join(t.TempDir(), "removed"), "k", vowq.Snooze(startPause).Error()},
		{"vowq", "k\x00", "NUL"},
	} {
		p := program{argv: []string{c.program}, stopping: stopping, output: workerOutput{func(error) {}}, logger: slog.New(slog.DiscardHandler)}
		if err := p.handle(t.Context(), vowq.Delivery{Key: c.key}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with the key %q: got %v, want %s", c.program, c.key, err, c.want)
		}
	}
}
