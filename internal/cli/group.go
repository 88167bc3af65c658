package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

func oneGroupCommand(verb, short, exampleFlags string) *cobra.Command {
	return &cobra.Command{
		Use:               verb + " QUEUE GROUP",
		Short:             short,
		Example:           "  " + strings.TrimSpace("vowq group "+verb+" emails acme "+exampleFlags),
		Args:              argumentsBetween(2, 2),
		ValidArgsFunction: completeNames(queues),
	}
}

// callGroup takes a command's arguments: the queue and the group. A DELETE answers with nothing.
func (r *remote) callGroup(ctx context.Context, method string, args []string, in any) (group wire.Group, err error) {
	call := apiclient.Call{Method: method, Path: queues.path(args[0], "groups", args[1]), In: in}
	if method != http.MethodDelete {
		call.Out = &group
	}
	err = r.call(ctx, call)
	return group, err
}

func newGroupSetCommand() *cobra.Command {
	cmd := oneGroupCommand("set", "Give a group limits or an endpoint of its own; 0 means no limit", "--max-in-flight 20 --unset rate")
	flags := cmd.Flags()
	rate := new(float64)
	flags.Var((*rateFlag)(rate), "rate", "most deliveries a second, instead of the queue's --group-rate")
	maxInFlight := flags.Int("max-in-flight", 0, "most messages held at once, instead of the queue's --group-max-in-flight")
	maxMessages := flags.Int64("max-messages", 0, "refuse sends beyond this many messages, instead of the queue's --group-max-messages")
	pushURL := flags.String("push-url", "", "post the group's messages to this `URL`, without the queue's headers and secret")
	pushSecret := flags.String("push-secret", "", "sign the group's requests with this `secret`: whsec_ and then base64")
	unset := flags.StringArray("unset", nil, "leave this `limit` to the queue again: rate, max-in-flight, max-messages, push-url or push-secret; repeatable")
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		var change wire.GroupChange
		for _, limit := range *unset {
			change.Unset = append(change.Unset, strings.ReplaceAll(limit, "-", "_"))
		}
		if !cmp.Or(len(*unset) > 0,
			takeIfGiven(cmd, "rate", &change.Rate, rate),
			takeIfGiven(cmd, "max-in-flight", &change.MaxInFlight, maxInFlight),
			takeIfGiven(cmd, "max-messages", &change.MaxMessages, maxMessages),
			takeIfGiven(cmd, "push-url", &change.PushURL, pushURL),
			takeIfGiven(cmd, "push-secret", &change.PushSecret, pushSecret),
		) {
			return errors.New("give a limit to change; --help lists them")
		}
		g, err := r.callGroup(cmd.Context(), http.MethodPatch, args, change)
		if err != nil {
			return err
		}
		return printResult(cmd, g, "changed group %s", quoteIfUnsafe(g.Name))
	})
}

func takeIfGiven[T any](cmd *cobra.Command, flag string, field **T, value *T) (given bool) {
	if given = cmd.Flags().Changed(flag); given {
		*field = value
	}
	return given
}

func newGroupPauseCommand() *cobra.Command {
	cmd := oneGroupCommand("pause", "Stop a group's deliveries; its sends and the other groups go on", "")
	return groupPausingCommand(cmd, true, "paused")
}

func newGroupResumeCommand() *cobra.Command {
	cmd := oneGroupCommand("resume", "Let a group deliver again, whether you or a worker paused it", "")
	return groupPausingCommand(cmd, false, "resumed")
}

func groupPausingCommand(cmd *cobra.Command, paused bool, done string) *cobra.Command {
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		g, err := r.callGroup(cmd.Context(), http.MethodPatch, args, wire.GroupChange{Paused: &paused})
		if err != nil {
			return err
		}
		return printResult(cmd, g, "%s group %s", done, quoteIfUnsafe(g.Name))
	})
}

func newGroupResetCommand() *cobra.Command {
	cmd := oneGroupCommand("reset", "Remove a group's own limits and end any pause; its messages stay", "")
	return remoteCommand(cmd, func(cmd *cobra.Command, r *remote, args []string) error {
		if _, err := r.callGroup(cmd.Context(), http.MethodDelete, args, nil); err != nil {
			return err
		}
		return printResult(cmd, nil, "reset group %s", quoteIfUnsafe(args[1]))
	})
}
