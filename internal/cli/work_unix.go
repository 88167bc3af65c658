//go:build unix

package cli

import (
	"context"
	"os/exec"
	"syscall"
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
