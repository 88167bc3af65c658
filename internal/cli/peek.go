package cli

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// How many characters of a body and of other text a table shows.
const bodyWidth, textWidth = 60, 40

// peekCommand's examples start with call.
func (c collection) peekCommand(call string) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "peek " + strings.ToUpper(c.noun),
		Short:             "Look at messages without changing anything",
		Example:           "  " + call + "\n  " + call + " --state ready --limit 100 --json\n  " + call + " --group acme --error timeout --since 1h",
		Args:              argumentsBetween(1, 1),
		ValidArgsFunction: completeNames(c),
	}
	filter := addFilterFlags(cmd, byState)
	limit := cmd.Flags().Int("limit", 20, "most messages to show, oldest first")
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		messages, err := r.search(cmd.Context(), c.path(args[0], "messages"), filter.query, *limit)
		if err != nil {
			return err
		}
		return printPeeked(cmd, messages)
	})
}

// everything is a limit that nothing reaches.
const everything = math.MaxInt

// search returns up to limit messages of a queue, a topic or a history.
func (r *remote) search(ctx context.Context, path string, filter url.Values, limit int) ([]wire.Delivery, error) {
	if limit < 1 {
		return nil, errors.New("--limit is at least 1")
	}
	messages := []wire.Delivery{}
	err := r.peek(ctx, path, filter, limit, func(page []wire.Delivery) error {
		messages = append(messages, page...)
		return nil
	})
	return messages, err
}

// peek hands over up to limit messages, a page at a time. A page may be short
// or empty and still have a next.
func (r *remote) peek(ctx context.Context, path string, filter url.Values, limit int, each func([]wire.Delivery) error) error {
	query := url.Values{}
	maps.Copy(query, filter)
	for {
		var page wire.Peeked
		query.Set("limit", strconv.Itoa(min(limit, wire.MaxBatch)))
		if err := r.call(ctx, apiclient.Call{Method: http.MethodGet, Path: path, Query: query, Out: &page}); err != nil {
			return err
		}
		limit -= len(page.Messages)
		if err := each(page.Messages); err != nil || limit <= 0 || page.Next == "" {
			return err
		}
		query.Set("after", page.Next)
	}
}

func printPeeked(cmd *cobra.Command, messages []wire.Delivery) error {
	if wantsJSON(cmd) {
		return wire.Encode(cmd.OutOrStdout(), messages)
	}
	t := newTextTable(cmd.OutOrStdout())
	// A queue that uses neither keeps a narrow table.
	wide := slices.ContainsFunc(messages, func(m wire.Delivery) bool { return m.Priority != 0 || m.Unique != "" })
	ifWide := func(cells ...any) []any {
		if wide {
			return cells
		}
		return nil
	}
	t.row(slices.Concat([]any{"ID", "SEQUENCE", "STATE", "ATTEMPTS", "AGE"}, ifWide("PRIORITY", "GROUP", "UNIQUE"), []any{"LAST ERROR", "BODY"})...)
	for i := range messages {
		m := &messages[i]
		body, err := m.Bytes()
		if err != nil {
			return err
		}
		state := shownState(m.State)
		if m.Exhausted {
			state = "exhausted"
		}
		t.row(slices.Concat(
			[]any{m.ID, m.Sequence, state, m.Attempts, wholeSeconds(time.Since(m.SentAt.Time))},
			ifWide(m.Priority, textCell(m.Group), textCell(m.Unique)),
			[]any{textCell(m.LastError), truncate(string(body), bodyWidth)},
		)...)
	}
	return t.Flush()
}

func textCell(text string) string { return truncate(cmp.Or(text, "-"), textWidth) }

// shownState spells a state as --state takes it.
func shownState(state string) string { return strings.ReplaceAll(state, "_", "-") }
