package cli

import (
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// uniqueCommand hands run a call whose path and query name the value.
func uniqueCommand(cmd *cobra.Command, verb string, run func(cmd *cobra.Command, r *remote, call apiclient.Call) error) *cobra.Command {
	cmd.Use, cmd.Args, cmd.ValidArgsFunction = verb+" QUEUE VALUE", argumentsBetween(2, 2), completeNames(queues)
	group := cmd.Flags().String("group", "", "the `name` of the group that the value was sent in")
	return remoteCommand(cmd, func(cmd *cobra.Command, r *remote, args []string) error {
		if err := refuseEmpty(cmd.Flags(), "group"); err != nil {
			return err
		}
		call := apiclient.Call{Path: queues.path(args[0], "unique", args[1])}
		if *group != "" {
			call.Query = url.Values{"group": {*group}}
		}
		return run(cmd, r, call)
	})
}

func newUniqueShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Short:   "Show where the newest message of a unique value stands",
		Example: "  vowq unique show index doc-7 --group acme",
	}
	return uniqueCommand(addJSONFlag(cmd), "show", func(cmd *cobra.Command, r *remote, call apiclient.Call) error {
		var newest wire.Pending
		call.Method, call.Out = http.MethodGet, &newest
		if err := r.call(cmd.Context(), call); err != nil {
			return err
		}
		if wantsJSON(cmd) {
			return wire.Encode(cmd.OutOrStdout(), newest)
		}
		t := newTextTable(cmd.OutOrStdout())
		t.row("id", newest.ID)
		t.row("state", shownState(newest.State))
		rowIfSet(t, "ready at", shownTime(newest.ReadyAt))
		rowIfSet(t, "deadline", shownTime(newest.Deadline))
		rowIfSet(t, "first delivered", shownTime(newest.FirstDeliveredAt))
		t.row("messages", newest.Count)
		return t.Flush()
	})
}

func newUniqueMoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Short:   "Move the newest message of a unique value to another time",
		Example: "  vowq unique move index doc-7 --group acme --delay 0",
	}
	when := addWhenFlags(cmd.Flags())
	return uniqueCommand(addJSONFlag(cmd), "move", func(cmd *cobra.Command, r *remote, call apiclient.Call) error {
		return r.move(cmd, call, when)
	})
}

func newUniqueCancelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Short:   "Remove every message of a unique value, in whatever state",
		Example: "  vowq unique cancel index doc-7 --group acme",
	}
	return uniqueCommand(cmd, "cancel", func(cmd *cobra.Command, r *remote, call apiclient.Call) error {
		call.Method, call.Once = http.MethodDelete, true // a second one could take a newer send
		if err := r.call(cmd.Context(), call); err != nil {
			return err
		}
		return printResult(cmd, nil, "cancelled %s", quoteIfUnsafe(cmd.Flags().Arg(1)))
	})
}
