//go:build unix

package cli

import (
	"bufio"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/vowqtest"
)

// A stopRig runs a worker on three messages, which have one attempt each.
type stopRig struct {
	t           *testing.T
	queue, dead *vowq.Queue
	worker      *exec.Cmd
}

func newStopRig(t *testing.T, launcher, script string) *stopRig {
	broker := vowqtest.New(t)
	r := &stopRig{t: t, dead: broker.Queue("dead", vowq.Settings{}), queue: broker.Queue("jobs", vowq.Settings{MaxAttempts: 1, DeadLetter: "dead"})}
	for range 3 {
		if _, err := r.queue.Send(t.Context(), vowq.Message{}); err != nil {
			t.Fatal(err)
		}
	}
	r.worker = exec.CommandContext(t.Context(), launcher, "vowq", "work", "jobs", "--url", broker.URL, "--", "sh", "-c", script)
	r.worker.Dir = t.TempDir()
	return r
}

// expect waits for the worker's end. Messages that are left must be ready and untried.
func (r *stopRig) expect(status, left int) {
	r.t.Helper()
	if err := r.worker.Wait(); r.worker.ProcessState.ExitCode() != status {
		r.t.Errorf("the worker ended with %v, want status %d", err, status)
	}
	info, err := r.queue.Info(r.t.Context())
	if err != nil || info.Ready != left || info.InFlight+info.Delayed != 0 {
		r.t.Errorf("want %d ready and the others deleted, got %+v (%v)", left, info, err)
	}
	if failed, err := r.dead.Peek(r.t.Context(), 3); err != nil || len(failed) > 0 {
		r.t.Errorf("these lost their attempt: %+v (%v)", failed, err)
	}
}

func (r *stopRig) start() *stopRig {
	if err := r.worker.Start(); err != nil {
		r.t.Fatal(err)
	}
	return r
}

func TestAHangupStopsTheWorker(t *testing.T) {
	// If the tests run under nohup, the worker must not inherit that.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	newStopRig(t, "env", "kill -HUP $PPID $$").start().expect(0, 3)

	r := newStopRig(t, "env", "kill -HUP $PPID; exec sleep 600")
	r.worker.Args = append([]string{"env", "vowq", "work", "--drain", "0"}, r.worker.Args[3:]...)
	r.start().expect(0, 3)
}

func TestUnderNohupAHangupChangesNothing(t *testing.T) {
	const script = `kill -HUP $PPID; echo >> runs; if [ $(wc -l < runs) = 3 ]; then kill -TERM $PPID; fi`
	newStopRig(t, "nohup", script).start().expect(0, 0)
}

func TestAWorkerWhoseOutputBreaksSnoozesAndStops(t *testing.T) {
	for name, c := range map[string]struct {
		onStderr bool
		script   string
		left     int
	}{
		"the program dies of SIGPIPE":    {false, "exec yes", 3},
		"the program fails at its write": {false, "trap '' PIPE; while echo y; do :; done; exit 1", 3},
		"the program can finish":         {true, "yes | head -n 500000 >&2", 2}, // more than a pipe holds
	} {
		t.Run(name, func(t *testing.T) {
			r := newStopRig(t, "env", c.script)
			output, end, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			var complaints strings.Builder
			if r.worker.Stdout, r.worker.Stderr = end, &complaints; c.onStderr {
				r.worker.Stdout, r.worker.Stderr = nil, end
			}
			r.start()
			_ = end.Close()
			_, err = bufio.NewReader(output).ReadString('\n')
			if _ = output.Close(); err != nil {
				t.Fatal(err)
			}
			if r.expect(1, c.left); !c.onStderr && !strings.Contains(complaints.String(), errOutputBroken.Error()) {
				t.Errorf("the worker says %q", complaints.String())
			}
		})
	}
}
