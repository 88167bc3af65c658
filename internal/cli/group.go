package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// A PUT replaces a group's whole override, so the commands that change a part
// of it first read the rest.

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
	cmd := oneGroupCommand("set", "Give a group limits of its own; 0 means no limit", "--max-in-flight 20 --unset rate")
	flags := cmd.Flags()
	rate := flags.Float64("rate", 0, "most deliveries a second, instead of the queue's --group-rate")
	maxInFlight := flags.Int("max-in-flight", 0, "most messages held at once, instead of the queue's --group-max-in-flight")
	maxMessages := flags.Int64("max-messages", 0, "refuse sends beyond this many messages, instead of the queue's --group-max-messages")
	unset := flags.StringArray("unset", nil, "leave this `limit` to the queue again: rate, max-in-flight or max-messages; repeatable")
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		g, err := r.callGroup(cmd.Context(), http.MethodGet, args, nil)
		if err != nil {
			return err
		}
		o := g.GroupOverride
		if err := unsetLimits(cmd, &o, *unset); err != nil {
			return err
		}
		if !cmp.Or(len(*unset) > 0,
			takeIfGiven(cmd, "rate", &o.Rate, rate),
			takeIfGiven(cmd, "max-in-flight", &o.MaxInFlight, maxInFlight),
			takeIfGiven(cmd, "max-messages", &o.MaxMessages, maxMessages),
		) {
			return errors.New("give a limit to change; --help lists them")
		}
		if g, err = r.callGroup(cmd.Context(), http.MethodPut, args, o); err != nil {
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

func unsetLimits(cmd *cobra.Command, o *wire.GroupOverride, names []string) error {
	for _, name := range names {
		flag := strings.ReplaceAll(name, "_", "-")
		switch flag {
		case "rate":
			o.Rate = nil
		case "max-in-flight":
			o.MaxInFlight = nil
		case "max-messages":
			o.MaxMessages = nil
		default:
			return fmt.Errorf("--unset takes rate, max-in-flight or max-messages, not %.40q", name)
		}
		if cmd.Flags().Changed(flag) {
			return fmt.Errorf("give --%s or --unset %[1]s, not both", flag)
		}
	}
	return nil
}

func newGroupPauseCommand() *cobra.Command {
	cmd := oneGroupCommand("pause", "Stop a group's deliveries; its sends and the other groups go on", "")
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		g, err := r.callGroup(cmd.Context(), http.MethodGet, args, nil)
		if err != nil {
			return err
		}
		g.Paused = true
		if g, err = r.callGroup(cmd.Context(), http.MethodPut, args, g.GroupOverride); err != nil {
			return err
		}
		return printResult(cmd, g, "paused group %s", quoteIfUnsafe(g.Name))
	})
}

func newGroupResumeCommand() *cobra.Command {
	cmd := oneGroupCommand("resume", "Let a paused group deliver again", "")
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		g, err := r.callGroup(cmd.Context(), http.MethodGet, args, nil)
		if err != nil {
			return err
		}
		// Only a DELETE ends the pause that a release began, and it would take the group's limits too.
		g.Paused = false
		if g.GroupOverride != (wire.GroupOverride{}) {
			g, err = r.callGroup(cmd.Context(), http.MethodPut, args, g.GroupOverride)
		} else if _, err = r.callGroup(cmd.Context(), http.MethodDelete, args, nil); err == nil {
			g, err = r.callGroup(cmd.Context(), http.MethodGet, args, nil)
		}
		switch {
		case err != nil:
			return err
		case !g.PausedUntil.IsZero():
			return printResult(cmd, g, "group %s resumes at %s, as a release asked; `vowq group reset` ends that pause, and removes the group's limits",
				quoteIfUnsafe(g.Name), shownTime(g.PausedUntil))
		}
		return printResult(cmd, g, "resumed group %s", quoteIfUnsafe(g.Name))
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
