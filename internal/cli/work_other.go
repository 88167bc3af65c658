//go:build !unix

package cli

import (
	"context"
	"os"
	"os/exec"
)

// runInOwnGroup has no process groups here: only the program itself is killed.
func runInOwnGroup(_ context.Context, program *exec.Cmd) error { return program.Run() }

func endedByStopSignal(*os.ProcessState) bool { return false }

func outputHasNoReader() bool { return false }
