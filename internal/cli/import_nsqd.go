package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/nsqimport"
)

func newImportNSQDCommand() *cobra.Command {
	var data string
	cmd := &cobra.Command{
		Use:   "nsqd DIR",
		Short: "Bring over a stopped nsqd's topics, channels and messages",
		Long: `Bring over a stopped nsqd's topics, channels and messages.

Neither nsqd nor vowq may be running. DIR is only read. After an interruption,
run the same command again: it goes on where it was and doubles nothing.
It exits with 1 if a file is damaged, after importing all that is sound.`,
		Example: "  vowq import nsqd /var/lib/nsq --data /var/lib/vowq",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return importNSQD(cmd, args[0], data) },
	}
	cmd.Flags().StringVar(&data, "data", cmp.Or(os.Getenv("VOWQ_DATA"), "./vowq-data"), "vowq's `directory`, new or not")
	return cmd
}

func importNSQD(cmd *cobra.Command, dir, data string) error {
	source, err := nsqimport.Open(dir)
	if err != nil {
		return err
	}
	defer source.Close()
	bar := progressbar.NewOptions64(max(source.Size(), 1),
		progressbar.OptionSetWriter(cmd.ErrOrStderr()), progressbar.OptionSetDescription("importing"),
		progressbar.OptionShowBytes(true), progressbar.OptionThrottle(time.Second/4), progressbar.OptionClearOnFinish())
	report, err := source.ImportInto(cmd.Context(), data, func(bytes int64) { _ = bar.Add64(bytes) })
	_ = bar.Finish() // a bar that cannot be drawn is no reason to fail
	if report == nil {
		return err
	}
	printImport(cmd.OutOrStdout(), cmd.ErrOrStderr(), report)
	switch {
	case err != nil:
		return fmt.Errorf("%w; run the same command again to go on", err)
	case len(report.Damage) > 0:
		return fmt.Errorf("%s is damaged in the places named above; all that is sound was imported", dir)
	}
	return nil
}

func printImport(out, problems io.Writer, report *nsqimport.Report) {
	for _, remark := range report.Remarks {
		fmt.Fprintln(problems, "note:", remark)
	}
	for _, damage := range report.Damage {
		fmt.Fprintln(problems, "damaged:", damage)
	}
	fmt.Fprintf(out, "imported %d messages (topics: %d, channels: %d)\n", report.Imported, report.Topics, report.Channels)
	if report.Earlier > 0 {
		fmt.Fprintf(out, "skipped %d that an earlier run had imported\n", report.Earlier)
	}
}
