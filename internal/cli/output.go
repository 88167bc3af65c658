package cli

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/vowq/vowq/internal/wire"
)

func addJSONFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("json", false, "print JSON, for scripts")
	return cmd
}

func wantsJSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("json") // false if the command has no such flag
	return wanted
}

// printResult prints v with --json, and otherwise a line for people.
func printResult(cmd *cobra.Command, v any, format string, args ...any) error {
	if wantsJSON(cmd) {
		return wire.Encode(cmd.OutOrStdout(), v)
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), format+"\n", args...)
	return err
}

// A textTable lines up columns for people.
type textTable struct{ *tabwriter.Writer }

func newTextTable(out io.Writer) textTable {
	return textTable{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
}

// row leaves write errors to Flush.
func (t textTable) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = quoteIfUnsafe(fmt.Sprint(cell))
	}
	_, _ = io.WriteString(t, strings.Join(texts, "\t")+"\n")
}

// rowIfSet is a name and its value, unless that is zero.
func rowIfSet[T comparable](t textTable, name string, value T) {
	if value != *new(T) {
		t.row(name, value)
	}
}

// quoteIfUnsafe quotes text that could break a line or command a terminal.
func quoteIfUnsafe(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return text
	}
	return strconv.QuoteToGraphic(text)
}

func truncate(text string, width int) string {
	for i := range text {
		if width--; width < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

func counted[T int | uint64](n T, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func wholeSeconds(d time.Duration) wire.Duration { return wire.Duration(max(d, 0).Round(time.Second)) }

// newMessageProgress draws on a terminal only. A total of -1 means unknown.
func newMessageProgress(verb string, total int) *progressbar.ProgressBar {
	return progressbar.NewOptions(max(total, -1),
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(total != 0 && term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionSetDescription(verb),
		progressbar.OptionShowCount(),
		progressbar.OptionShowIts(),
		progressbar.OptionSetItsString("messages"),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)
}

// Progress is decoration: a failure to draw it is no failure of the command.
func addProgress(bar *progressbar.ProgressBar, n int) { _ = bar.Add(n) }
func clearProgress(bar *progressbar.ProgressBar)      { _ = bar.Clear() }
