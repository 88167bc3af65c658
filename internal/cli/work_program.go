package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"time"

	"github.com/vowq/vowq"
)

const (
	// killAfter is how long a program has between SIGTERM and SIGKILL.
	killAfter = 5 * time.Second
	// signalLag is how much later than its program a worker may hear a signal
	// that went to both.
	signalLag = 250 * time.Millisecond
	// startPause is the wait after a program could not be started.
	startPause = time.Second
	// maxStderrTail is how much of a program's last words its release can carry.
	maxStderrTail = 1024
)

// The exit statuses of --exit-codes are those of sysexits.h.
const (
	exitReject = 65 // EX_DATAERR
	exitSnooze = 75 // EX_TEMPFAIL
	// exitSnoozeFor keeps a program that always asks for it from spinning.
	exitSnoozeFor = time.Second
)

// A program is what `vowq work` runs for each message.
type program struct {
	queue      string
	argv       []string
	retryAfter *time.Duration  // nil leaves it to the broker
	exitCodes  bool            // whether exitReject and exitSnooze have their meaning
	stopping   <-chan struct{} // closed when the worker begins to stop
	output     workerOutput
	logger     *slog.Logger
}

func (p *program) handle(ctx context.Context, d vowq.Delivery) error {
	if p.output.stopIfBroken() {
		return vowq.Snooze(0)
	}
	var tail stderrTail
	run := exec.CommandContext(ctx, p.argv[0], p.argv[1:]...) //nolint:gosec // running the user's program is the point
	run.Stdin, run.Stdout, run.Stderr = bytes.NewReader(d.Body), os.Stdout, io.MultiWriter(&tail, p.output)
	run.Env = append(os.Environ(), messageVariables(p.queue, &d)...)
	run.WaitDelay = killAfter

	err := runInOwnGroup(ctx, run)
	outputBroken := p.output.stopIfBroken()
	switch words := tail.lastLine(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // it succeeded, and left a child behind
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case outputBroken:
		return vowq.Snooze(0)
	case run.Process == nil && isMachinesFault(err):
		p.logger.Warn("cannot start the program; still trying", "error", err)
		p.stopsWithin(startPause)
		return vowq.Snooze(startPause)
	case endedByStopSignal(run.ProcessState) && p.stopsWithin(signalLag): // systemd signals all of a service's processes
		return vowq.Snooze(0)
	case len(words) > 0:
		err = fmt.Errorf("%w: %s", err, words)
	}
	switch status := run.ProcessState.ExitCode(); {
	case p.exitCodes && status == exitSnooze:
		return vowq.Snooze(exitSnoozeFor)
	case p.exitCodes && status == exitReject:
		return vowq.Permanent(err)
	case p.retryAfter != nil:
		return vowq.RetryAfter(*p.retryAfter, err)
	}
	return err
}

// isMachinesFault tells a start that fails for every message, as while the
// program is being replaced, from one that a message's own variables fail.
func isMachinesFault(err error) bool {
	_, notFound := errors.AsType[*exec.Error](err)
	_, notRun := errors.AsType[*fs.PathError](err)
	return notFound || notRun
}

func (p *program) stopsWithin(d time.Duration) bool {
	select {
	case <-p.stopping:
		return true
	case <-time.After(d):
		return false
	}
}

// A stderrTail keeps the end of what is written to it.
type stderrTail []byte

func (t *stderrTail) Write(p []byte) (int, error) {
	all := append(*t, p...)
	*t = all[max(0, len(all)-maxStderrTail):]
	return len(p), nil
}

func (t *stderrTail) lastLine() []byte {
	text := bytes.TrimSpace(*t)
	return text[bytes.LastIndexByte(text, '\n')+1:]
}
