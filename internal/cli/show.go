package cli

import (
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

func newShowCommand() *cobra.Command {
	var wait wire.Duration
	cmd := &cobra.Command{
		Use:               "show QUEUE ID",
		Short:             "Show one message, in whatever state or finished, or wait for its end",
		Example:           "  vowq show emails \"$id\"\n  vowq show emails \"$id\" --wait 5m --json | jq -r .result",
		Args:              argumentsBetween(2, 2),
		ValidArgsFunction: completeNames(queues),
	}
	addDurationFlag(cmd.Flags(), &wait, "wait", "wait this long for it to leave the queue, and fail if it has not")
	sequence := addSequenceFlag(cmd)
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		var m wire.Delivery
		for end := time.Now().Add(time.Duration(wait)); ; {
			m = wire.Delivery{}
			call := apiclient.Call{Method: http.MethodGet, Path: queues.path(args[0], "messages", args[1]), Query: url.Values{}, Out: &m}
			if cmd.Flags().Changed("sequence") {
				call.Query = sequence()
			}
			if call.Wait = min(max(time.Until(end), 0).Round(time.Millisecond), wire.MaxWait); call.Wait > 0 {
				call.Query.Set("wait", wire.Duration(call.Wait).String())
			}
			if err := r.call(cmd.Context(), call); err != nil {
				return withSequenceAdvice(err)
			}
			if m.State == wire.Finished || !time.Now().Before(end) {
				break
			}
		}
		var err error
		if wantsJSON(cmd) {
			err = wire.Encode(cmd.OutOrStdout(), m)
		} else {
			err = printStory(cmd.OutOrStdout(), story{{args[0], m}}, wire.MaxBatchSize)
		}
		if err == nil && wait > 0 && m.State != wire.Finished {
			err = fmt.Errorf("the message has not finished within %s", wait)
		}
		return err
	})
}
