package cli

import (
	"cmp"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

func newHistoryListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "list QUEUE",
		Short:             "List the messages that have left a queue, newest first",
		Example:           "  vowq history list emails\n  vowq history list emails --group acme --outcome dead-lettered --since 1h",
		Args:              argumentsBetween(1, 1),
		ValidArgsFunction: completeNames(queues),
	}
	filter := addFilterFlags(cmd, byOutcome)
	limit := cmd.Flags().Int("limit", 20, "most messages to show")
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		messages, err := r.search(cmd.Context(), queues.path(args[0], "history"), filter.query, *limit)
		if err != nil {
			return err
		}
		if len(messages) == 0 {
			if info, err := r.info(cmd.Context(), queues, args[0]); err == nil && info.Settings.History == 0 {
				noteNoHistory(cmd, args[0])
			}
		}
		if wantsJSON(cmd) {
			return wire.Encode(cmd.OutOrStdout(), messages)
		}
		t := newTextTable(cmd.OutOrStdout())
		t.row("ID", "FINISHED", "OUTCOME", "ATTEMPTS", "KEY", "GROUP", "LAST ERROR", "RESULT")
		for i := range messages {
			m := &messages[i]
			t.row(cmp.Or(m.ID, counted(m.Count, "message")), shownTime(m.FinishedAt), shownState(m.Outcome), m.Attempts,
				textCell(sendersKey(m)), textCell(m.Group), textCell(m.LastError), textCell(m.Result))
		}
		return t.Flush()
	})
}

func noteNoHistory(cmd *cobra.Command, queue string) {
	cmd.PrintErrf("queue %s keeps no history; `vowq queue set %[1]s --history 24h` starts one\n", queue)
}

// sendersKey leaves out a key that a client made up.
func sendersKey(m *wire.Delivery) string {
	if wire.IsGeneratedKey(m.Key) {
		return ""
	}
	return m.Key
}

func newHistoryEraseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "erase QUEUE",
		Short:             "Erase what a filter finds in a queue's history",
		Example:           "  vowq history erase emails --group acme --dry-run\n  vowq history erase emails --all",
		Args:              argumentsBetween(1, 1),
		ValidArgsFunction: completeNames(queues),
	}
	selection := addSelectionFlags(cmd, byOutcome)
	all := cmd.Flags().Bool("all", false, "erase the whole history")
	return remoteCommand(addYesFlag(addJSONFlag(cmd)), func(cmd *cobra.Command, r *remote, args []string) error {
		filter, err := selection.filterOrAll(r, *all)
		if err != nil {
			return err
		}
		if *all { // the route insists on a filter
			filter = &wire.Filter{Until: "0s"}
		}
		var erased wire.Erased
		call := apiclient.Call{
			Method: http.MethodDelete, Path: queues.path(args[0], "history"), In: wire.Selection{Filter: filter}, Out: &erased, Once: true, Wait: longestSearch,
		}
		count := func() (wire.Matched, error) {
			return r.countMatches(cmd, call.Method, call.Path, wire.Selection{Filter: filter, DryRun: true})
		}
		if *selection.dryRun {
			return printDryRun(cmd, "erase", count)
		}
		if err := confirmCounted(cmd, "Erasing from the history of queue "+args[0], count, &call, filter); err != nil {
			return err
		}
		if err := r.call(cmd.Context(), call); err != nil {
			return err
		}
		return printResult(cmd, erased, "erased %s from the history of queue %s", counted(erased.Erased, "message"), args[0])
	})
}
