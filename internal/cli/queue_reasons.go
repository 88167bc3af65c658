package cli

import (
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// reasonWidth is more than any reason has, so that what is shown can be given to --reason.
const reasonWidth = 256

func newReasonsCommand() *cobra.Command {
	cmd := queues.namedCommand("reasons", "Count a queue's messages by what went wrong", "--failed --since 1h")
	filter := addFilterFlags(cmd, byState)
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		reasons, err := wire.SumReasons(func(after string) (page wire.Reasons, err error) {
			if after != "" {
				filter.query.Set("after", after)
			}
			call := apiclient.Call{Method: http.MethodGet, Path: queues.path(args[0], "reasons"), Query: filter.query, Out: &page}
			err = r.call(cmd.Context(), call)
			return page, err
		})
		if err != nil {
			return err
		}
		if wantsJSON(cmd) {
			return wire.Encode(cmd.OutOrStdout(), reasons)
		}
		t := newTextTable(cmd.OutOrStdout())
		t.row("MESSAGES", "NEWEST", "REASON")
		for _, one := range reasons {
			t.row(one.Count, wholeSeconds(time.Since(one.NewestAt.Time)), truncate(one.Reason, reasonWidth))
		}
		return t.Flush()
	})
}
