package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

var errOutputBroken = errors.New("stopped, because standard output or standard error can no longer be written")

// A workerOutput stops the worker once its output is broken, as behind
// `| head -1`. Every program would fail for that, through no fault of its message.
type workerOutput struct{ stop context.CancelCauseFunc }

// newWorkerOutput also keeps a broken pipe from killing the worker. It does not
// use signal.Ignore, which the programs would inherit.
func newWorkerOutput(stop context.CancelCauseFunc) workerOutput {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return workerOutput{stop}
}

// Write goes to standard error. It never fails, so that a running program can finish.
func (o workerOutput) Write(p []byte) (int, error) {
	if _, err := os.Stderr.Write(p); err != nil {
		o.stop(errOutputBroken)
	}
	return len(p), nil
}

// stopIfBroken has to ask the system, since programs write straight to standard output.
func (o workerOutput) stopIfBroken() (broken bool) {
	if broken = outputHasNoReader(); broken {
		o.stop(errOutputBroken)
	}
	return broken
}
