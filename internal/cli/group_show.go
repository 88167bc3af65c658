package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

func newGroupListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "list QUEUE",
		Short:             "List a queue's groups, the largest backlog first",
		Example:           "  vowq group list emails\n  vowq group list emails --limit 5000 --json",
		Args:              argumentsBetween(1, 1),
		ValidArgsFunction: completeNames(queues),
	}
	limit := cmd.Flags().Int("limit", 100, "most groups to show")
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		if *limit < 1 {
			return errors.New("--limit is at least 1")
		}
		groups, more, err := r.groups(cmd.Context(), args[0], *limit)
		if err != nil {
			return err
		}
		if err := printGroups(cmd, groups); err != nil || !more {
			return err
		}
		cmd.PrintErrln("there are more groups; raise --limit to see them")
		return nil
	})
}

func (r *remote) groups(ctx context.Context, queue string, limit int) (groups []wire.Group, more bool, err error) {
	groups = []wire.Group{}
	for query := (url.Values{}); ; {
		var page wire.Groups
		query.Set("limit", strconv.Itoa(min(limit-len(groups), wire.MaxGroupPage)))
		if err := r.call(ctx, apiclient.Call{Method: http.MethodGet, Path: queues.path(queue, "groups"), Query: query, Out: &page}); err != nil {
			return nil, false, err
		}
		if groups = append(groups, page.Groups...); page.Next == "" || len(groups) >= limit {
			return groups, page.Next != "", nil
		}
		query.Set("after", page.Next)
	}
}

func printGroups(cmd *cobra.Command, groups []wire.Group) error {
	if wantsJSON(cmd) {
		return wire.Encode(cmd.OutOrStdout(), groups)
	}
	t := newTextTable(cmd.OutOrStdout())
	t.row("GROUP", "READY", "IN FLIGHT", "DELAYED", "OLDEST", "WAITING FOR")
	for i := range groups {
		g := &groups[i]
		t.row(g.Name, g.Ready, g.InFlight, g.Delayed, wholeSeconds(time.Duration(g.OldestAge)), cmp.Or(g.WaitingFor, "-"))
	}
	return t.Flush()
}

func newGroupShowCommand() *cobra.Command {
	cmd := oneGroupCommand("show", "Show a group's backlog, what it waits for, and its own limits", "")
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		g, err := r.callGroup(cmd.Context(), http.MethodGet, args, nil)
		if err != nil {
			return err
		}
		if wantsJSON(cmd) {
			return wire.Encode(cmd.OutOrStdout(), g)
		}
		t := newTextTable(cmd.OutOrStdout())
		t.row("name", g.Name)
		t.row("ready", g.Ready)
		t.row("in flight", g.InFlight)
		t.row("delayed", g.Delayed)
		t.row("oldest", wholeSeconds(time.Duration(g.OldestAge)))
		rowIfSet(t, "waiting for", g.WaitingFor)
		rowIfSet(t, "paused", g.Paused)
		rowIfSet(t, "paused until", shownTime(g.PausedUntil))
		limitRow(t, "rate", g.Rate)
		limitRow(t, "max-in-flight", g.MaxInFlight)
		limitRow(t, "max-messages", g.MaxMessages)
		rowIfSet(t, "push-url", g.PushURL)
		rowIfSet(t, "push-secret", g.PushSecret)
		endpointRow(t, "endpoint", g.Push)
		return t.Flush()
	})
}

// limitRow shows nothing for a limit that is left to the queue.
func limitRow[T int | int64 | float64](t textTable, name string, limit *T) {
	switch {
	case limit == nil:
	case *limit == 0:
		t.row(name, "no limit")
	default:
		t.row(name, *limit)
	}
}
