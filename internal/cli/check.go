package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/vowq/vowq/internal/repair"
)

// shownIDs is how many of a queue's damaged messages are named without --json.
const shownIDs = 5

func newCheckCommand() *cobra.Command {
	return addJSONFlag(&cobra.Command{
		Use:   "check DIR",
		Short: "Look for damage in a stopped broker's directory",
		Long: "Read everything in a stopped broker's directory, and change nothing.\n\n" +
			"On damage, name the files, queues and messages that it touches, and exit with 1.",
		Example: "  vowq check ./vowq-data",
		Args:    argumentsBetween(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			bar := newByteProgress("checking", -1)
			report, err := repair.Check(cmd.Context(), args[0], repair.Options{Progress: progressTo(bar)})
			if clearProgress(bar); err != nil {
				return err
			}
			if report.Sound() {
				return printResult(cmd, report, "%sNo damage in %s.", report.Text(shownIDs), args[0])
			}
			if err := printResult(cmd, report, "%sNothing was changed.", report.Text(shownIDs)); err != nil {
				return err
			}
			return fmt.Errorf("%s is damaged; `vowq repair` keeps all that is sound", args[0])
		},
	})
}

// newByteProgress draws on a terminal only. A total of -1 means unknown.
func newByteProgress(verb string, total int64) *progressbar.ProgressBar {
	return progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionSetDescription(verb),
		progressbar.OptionShowBytes(true),
		progressbar.OptionShowCount(),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)
}

func progressTo(bar *progressbar.ProgressBar) func(done, total int64) {
	return func(done, total int64) {
		bar.ChangeMax64(total + 1) // a full bar would never be drawn again
		_ = bar.Set64(done)
	}
}
