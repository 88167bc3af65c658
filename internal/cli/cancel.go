package cli

import (
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/wire"
)

func init() {
	register(func() *cobra.Command { return queues.cancelCommand("vowq cancel emails") })
}

// cancelCommand's example starts with call.
func (c collection) cancelCommand(call string) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "cancel " + strings.ToUpper(c.noun) + " ID",
		Short:             "Remove a message by its id, in whatever state",
		Example:           "  " + call + " 5f3a9c01d27b4e66",
		Args:              argumentsBetween(2, 2),
		ValidArgsFunction: completeNames(c),
	}
	return remoteCommand(cmd, func(cmd *cobra.Command, r *remote, args []string) error {
		if err := r.call(cmd.Context(), wire.Call{Method: http.MethodDelete, Path: c.path(args[0], "messages", args[1]), Once: true}); err != nil {
			return err
		}
		return printResult(cmd, nil, "cancelled message %s", args[1])
	})
}
