//go:build unix

package cli

import (
	"context"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// runInOwnGroup keeps a terminal's Ctrl-C from the program, so that it can
// drain, and stops its children with it when ctx ends.
func runInOwnGroup(ctx context.Context, program *exec.Cmd) error {
	program.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	defer dieWithWorker(program.SysProcAttr)()
	program.Cancel = func() error { return syscall.Kill(-program.Process.Pid, syscall.SIGTERM) }
	err := program.Run()
	if ctx.Err() != nil && program.Process != nil {
		_ = syscall.Kill(-program.Process.Pid, syscall.SIGKILL) // usually nobody is left
	}
	return err
}

// endedByStopSignal also knows the exit status with which shells and Java tell of a signal.
func endedByStopSignal(state *os.ProcessState) bool {
	if state == nil {
		return false
	}
	const signalled = 128
	signal := syscall.Signal(state.ExitCode() - signalled)
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		signal = status.Signal()
	}
	return signal == syscall.SIGTERM || signal == syscall.SIGINT || signal == syscall.SIGHUP
}

// outputHasNoReader reports whether standard output or standard error is a pipe,
// socket or terminal whose other end has gone.
func outputHasNoReader() bool {
	outputs := []unix.PollFd{{Fd: int32(unix.Stdout), Events: unix.POLLOUT}, {Fd: int32(unix.Stderr), Events: unix.POLLOUT}}
	_, _ = unix.Poll(outputs, 0) // if it fails, it reports no event
	return (outputs[0].Revents|outputs[1].Revents)&(unix.POLLERR|unix.POLLHUP) != 0
}
