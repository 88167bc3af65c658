// Package cli is the vowq command line, with one file for each command.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

var commands []func() *cobra.Command

// register adds a command to the root. Each command's file calls it.
func register(build func() *cobra.Command) { commands = append(commands, build) }

// Main runs the program and returns its exit code. A command's context ends at
// the first SIGINT or SIGTERM; a second one kills the program.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	if err := newRoot().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "vowq:", strings.TrimSpace(err.Error()))
		return 1
	}
	return 0
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "vowq",
		Short:         "A message queue that keeps its word",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	for _, build := range commands {
		root.AddCommand(build())
	}
	return root
}
