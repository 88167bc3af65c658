// Package cli is the vowq command line, with one file for each command.
// newRoot lists them all.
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

// newRoot builds the whole tree of commands.
func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "vowq",
		Short:         "A message queue that keeps its word",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		// Running a broker.
		newServeCommand(),
		newNSQDCommand(),
		commandGroup("config", "Check a config file", newConfigCheckCommand()),
		newVersionCommand(),

		// Messages.
		queues.sendCommand("vowq send emails"),
		newReceiveCommand(),
		newWorkCommand(),
		newRelayCommand(),
		newDeleteCommand(),
		newReleaseCommand(),
		newRejectCommand(),
		newExtendCommand(),
		queues.peekCommand("vowq peek emails"),
		newFindCommand(),
		newShowCommand(),
		commandGroup("history", "List or erase what a queue remembers of the messages that have left it",
			newHistoryListCommand(),
			newHistoryEraseCommand(),
		),
		queues.cancelCommand("vowq cancel emails"),
		newMoveCommand(),
		commandGroup("unique", "Show, move or cancel pending work by its unique value",
			newUniqueShowCommand(),
			newUniqueMoveCommand(),
			newUniqueCancelCommand(),
		),

		// Queues and topics.
		commandGroup("queue", "Create, inspect and change queues", append(queues.adminCommands(),
			newReasonsCommand(),
			newRedriveCommand(),
			newReplayCommand(),
			newExportCommand(),
			newImportCommand(),
		)...),
		commandGroup("topic", "Manage topics, which copy each message to their queues", append(topics.adminCommands(),
			newSubscribeCommand(),
			newUnsubscribeCommand(),
			topics.sendCommand("vowq topic send orders"),
			topics.peekCommand("vowq topic peek orders"),
			topics.cancelCommand("vowq topic cancel orders"),
		)...),
		commandGroup("group", "Inspect, limit and pause the groups of a queue",
			newGroupListCommand(),
			newGroupShowCommand(),
			newGroupSetCommand(),
			newGroupPauseCommand(),
			newGroupResumeCommand(),
			newGroupResetCommand(),
		),
		commandGroup("schedule", "Send a message at set times",
			newSchedulePutCommand(),
			newScheduleListCommand(),
			newScheduleShowCommand(),
			newSchedulePauseOrResumeCommand("pause", "Stop a schedule"),
			newSchedulePauseOrResumeCommand("resume", "Let a paused schedule go on from now; it catches nothing up"),
			newScheduleRunCommand(),
			newScheduleDeleteCommand(),
		),
		newTopCommand(),

		commandGroup("cluster", "Inspect and change a cluster",
			newClusterStatusCommand(),
			newClusterAddCommand(),
			newClusterRemoveCommand(),
			newClusterTransferCommand(),
		),

		// Backups and data directories.
		newBackupCommand(),
		newRestoreCommand(),
		newCheckCommand(),
		newRepairCommand(),
		commandGroup("import", "Bring over another broker's data",
			newImportNSQDCommand(),
		),
	)
	return root
}
