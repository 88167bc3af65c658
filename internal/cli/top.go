package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

const (
	topMinInterval = 100 * time.Millisecond
	// topPausePerQueue keeps top light on a large broker: 10,000 queues are read every 5 s.
	topPausePerQueue = 500 * time.Microsecond
	topNameWidth     = 40

	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l" // the second screen, no cursor, no wrapping
	leaveScreen = "\x1b[?7h\x1b[?25h\x1b[?1049l"
	clearScreen = "\x1b[H\x1b[J"
)

type top struct {
	interval wire.Duration
	count    uint
}

func newTopCommand() *cobra.Command {
	t := &top{interval: wire.Duration(time.Second)}
	cmd := &cobra.Command{
		Use:   "top [PREFIX]",
		Short: "Watch the queues' backlogs and rates",
		Long: "Watch the queues' backlogs and rates until Ctrl-C. Queues in trouble come first.\n" +
			"Rates cover a window that fits the traffic. Without a terminal, each table follows the one before.",
		Example:           "  vowq top\n  vowq top shop- --count 2 --json",
		Args:              argumentsBetween(0, 1),
		ValidArgsFunction: completeNames(queues),
	}
	cmd.Flags().Var(&t.interval, "interval", "time between readings; longer with thousands of queues")
	cmd.Flags().UintVar(&t.count, "count", 0, "stop after `N` readings")
	return addJSONFlag(remoteCommand(cmd, t.run))
}

func (t *top) run(cmd *cobra.Command, r *remote, args []string) error {
	if time.Duration(t.interval) < topMinInterval {
		return fmt.Errorf("--interval is at least %s, not %s", topMinInterval, t.interval)
	}
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	show := func(rows []topRow) error { return printTop(out, rows, len(rows)) }
	if wantsJSON(cmd) {
		show = func(rows []topRow) error { return wire.Encode(out, rows) }
	} else if screen, ok := out.(*os.File); ok && t.count == 0 && term.IsTerminal(int(screen.Fd())) {
		fmt.Fprint(screen, enterScreen)
		defer fmt.Fprint(screen, leaveScreen)
		show = func(rows []topRow) error { return drawTop(screen, rows) }
	}
	for shown := uint(0); ; {
		list, err := r.list(ctx, queues, strings.Join(args, ""))
		switch {
		case ctx.Err() != nil:
			return nil
		case err == nil:
			shown++
			if err := show(topRows(list)); err != nil || shown == t.count {
				return err
			}
		case shown == 0 || t.count > 0 || apiclient.Permanent(err):
			return err
		default:
			cmd.PrintErrln("vowq: still trying:", quoteIfUnsafe(err.Error()))
		}
		select {
		case <-time.After(max(time.Duration(t.interval), time.Duration(len(list))*topPausePerQueue)):
		case <-ctx.Done():
			return nil
		}
	}
}

// topRows returns a row for each queue: the worst first, then by backlog.
func topRows(list []wire.Info) []topRow {
	rows := make([]topRow, len(list))
	for i := range list {
		rows[i] = newTopRow(&list[i])
	}
	slices.SortStableFunc(rows, func(a, b topRow) int {
		return cmp.Or(cmp.Compare(b.severity, a.severity), cmp.Compare(b.backlog, a.backlog))
	})
	return rows
}

// drawTop writes the screen in one piece, so that it does not flicker.
func drawTop(screen *os.File, rows []topRow) error {
	const otherLines = 5
	_, height, err := term.GetSize(int(screen.Fd()))
	if err != nil {
		return fmt.Errorf("asking the terminal for its size: %w", err)
	}
	var frame strings.Builder
	if err := printTop(&frame, rows, max(height-otherLines, 1)); err != nil {
		return err
	}
	_, err = io.WriteString(screen, clearScreen+frame.String())
	return err
}

func printTop(out io.Writer, rows []topRow, most int) error {
	table := newTextTable(out)
	table.row(time.Now().Format(time.TimeOnly) + "  " + counted(len(rows), "queue"))
	table.row("QUEUE", "READY", "IN FLIGHT", "DELAYED", "OLDEST", "IN/S", "DONE/S", "OUTLOOK", "STATUS")
	for _, row := range rows[:min(most, len(rows))] {
		table.row(truncate(row.Name, topNameWidth), row.Ready, row.InFlight, row.Delayed, row.oldest,
			perSecond(row.In), perSecond(row.Done), row.Outlook, row.statusText())
	}
	if len(rows) > most {
		table.row(fmt.Sprintf("and %d more; vowq top PREFIX narrows the list", len(rows)-most))
	}
	table.row()
	return table.Flush()
}

func perSecond(rate *float64) string {
	if rate == nil {
		return "-"
	}
	if 0 < *rate && *rate < 1 {
		return fmt.Sprintf("%.2g", *rate)
	}
	return fmt.Sprintf("%.1f", *rate)
}
