package cli

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

func newMoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "move QUEUE ID",
		Short: "Move a message that is not in flight to another time",
		Example: `  vowq move emails 5f3a9c01d27b4e66 --delay 0
  vowq move emails 5f3a9c01d27b4e66 --at 2030-12-24T18:30:00Z`,
		Args:              argumentsBetween(2, 2),
		ValidArgsFunction: completeNames(queues),
	}
	when, sequence := addWhenFlags(cmd.Flags()), addSequenceFlag(cmd)
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		return withSequenceAdvice(r.move(cmd, apiclient.Call{Path: queues.path(args[0], "messages", args[1]), Query: sequence()}, when))
	})
}

// move changes the time of the message that the call's path and query name.
func (r *remote) move(cmd *cobra.Command, call apiclient.Call, flags *whenFlags) error {
	when, err := flags.required()
	if err != nil {
		return err
	}
	var moved wire.Pending
	call.Method, call.In, call.Out = http.MethodPatch, when, &moved
	if err := r.call(cmd.Context(), call); err != nil {
		return err
	}
	if moved.ReadyAt.IsZero() {
		return printResult(cmd, moved, "message %s is %s", moved.ID, shownState(moved.State))
	}
	return printResult(cmd, moved, "message %s is delayed until %s", moved.ID, shownTime(moved.ReadyAt))
}
