package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/settings"
	"github.com/vowq/vowq/internal/wire"
)

func (c collection) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List the " + c.segment + " with their backlogs", Args: argumentsBetween(0, 0),
		Example:           "  vowq " + c.noun + " list\n  vowq " + c.noun + " list --prefix shop- --json",
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	prefix := cmd.Flags().String("prefix", "", "only names that start with this `text`")
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, _ []string) error {
		list, err := r.list(cmd.Context(), c, *prefix)
		if err != nil {
			return err
		}
		if wantsJSON(cmd) {
			return wire.Encode(cmd.OutOrStdout(), list)
		}
		t := newTextTable(cmd.OutOrStdout())
		if c == queues {
			t.row("NAME", "READY", "IN FLIGHT", "DELAYED", "OLDEST", "STATUS")
		} else {
			t.row("NAME", "SUBSCRIPTIONS", "KEPT", "STATUS")
		}
		for i := range list {
			if info := &list[i]; c == queues {
				t.row(info.Name, info.Ready, info.InFlight, info.Delayed, oldestOf(info), statusOf(info))
			} else {
				t.row(info.Name, len(info.Subscriptions), info.Ready, statusOf(info))
			}
		}
		return t.Flush()
	})
}

func oldestOf(info *wire.Info) string {
	if info.Ready == 0 && info.OldestAge == 0 {
		return "-"
	}
	return wholeSeconds(time.Duration(info.OldestAge)).String()
}

func statusOf(info *wire.Info) string {
	row := newTopRow(info)
	return row.statusText()
}

func diagnosisRows(t textTable, info *wire.Info) {
	t.row("status", statusOf(info))
	d := info.Diagnosis
	if d == nil {
		return
	}
	for i := range d.Findings {
		t.row(d.Findings[i].Level, d.Findings[i].Text)
		t.row("", d.Findings[i].Advice)
	}
	t.row("outlook", uncapitalized(d.Outlook.Text))
	if r := d.Outlook.Rates; r != nil && *r != (wire.Rates{}) {
		t.row("a second", fmt.Sprintf("%s in, %s done, %s failed, %s lost, over %s", perSecond(&r.Arrived), perSecond(&r.Done),
			perSecond(&r.Failed), perSecond(&r.Lost), wholeSeconds(time.Duration(d.Outlook.Window))))
	}
}

func (c collection) showCommand() *cobra.Command {
	cmd := c.namedCommand("show", "Show a "+c.noun+"'s diagnosis, backlog, settings and counts", "--json")
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		info, err := r.info(cmd.Context(), c, args[0])
		if err != nil {
			return err
		}
		if wantsJSON(cmd) {
			return wire.Encode(cmd.OutOrStdout(), info)
		}
		t := newTextTable(cmd.OutOrStdout())
		backlogRows(t, c, &info)
		t.row("")
		settingRows(t, c, &info.Settings)
		t.row("")
		counterRows(t, &info, settings.Total, settings.Exit, settings.Tally)
		return t.Flush()
	})
}

func backlogRows(t textTable, c collection, info *wire.Info) {
	t.row(c.noun, info.Name)
	diagnosisRows(t, info)
	if c == queues {
		t.row("ready", info.Ready)
		t.row("in flight", info.InFlight)
		t.row("delayed", info.Delayed)
		if info.Exhausted > 0 {
			t.row("exhausted", fmt.Sprintf("%d of the delayed, waiting because %s is missing or full", info.Exhausted, info.Settings.DeadLetter))
		}
		t.row("receivers waiting", info.Receivers)
	} else {
		t.row("kept", info.Ready)
	}
	counterRows(t, info, settings.Gauge)
	pushRows(t, info.Push)
	t.row("size", byteSize(info.Bytes))
	t.row("oldest", oldestOf(info))
	t.row("created", info.CreatedAt.Format(time.RFC3339))
	rowIfSet(t, "ephemeral", info.Ephemeral)
	rowIfSet(t, "topics", strings.Join(info.Topics, " "))
	rowIfSet(t, "subscriptions", strings.Join(info.Subscriptions, " "))
	rowIfSet(t, "missing queues", strings.Join(info.MissingQueues, " "))
	for _, kind := range []taskKind{redrives, replays} {
		if tasks := kind.tasks(info); len(tasks) > 0 {
			t.row(kind.name, kind.describe(&tasks[0]))
		}
	}
}

// counterRows shows the counters of some classes. Of those at zero it shows only
// the table's first, so that the list of counts is never empty.
func counterRows(t textTable, info *wire.Info, classes ...settings.Class) {
	for i := range settings.Counters {
		c := &settings.Counters[i]
		n := c.Read((*settings.Counts)(&info.Counts.Totals), &info.Counts.Tallies, &info.Gauges)
		if c.Label != "" && slices.Contains(classes, c.Class) && (n > 0 || i == 0) {
			t.row(strings.ToLower(c.Label), n)
		}
	}
}
