package cli

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/repair"
)

func newRepairCommand() *cobra.Command {
	var options repair.Options
	cmd := &cobra.Command{
		Use:   "repair DIR",
		Short: "Make a damaged directory start again",
		Long: "Make a damaged directory start again, with all that can be kept.\n\n" +
			"The files that it replaces stay in the directory as aside-N.NAME, with a report of what\n" +
			"could not be saved. If it is interrupted, run it again.\n" +
			"Under sudo, the new files get the directory's owner.",
		Example: "  vowq repair ./vowq-data",
		Args:    argumentsBetween(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			bar := newByteProgress("repairing", -1)
			options.Progress = progressTo(bar)
			report, err := repair.Repair(cmd.Context(), args[0], options)
			if clearProgress(bar); errors.Is(err, repair.ErrClustered) {
				return fmt.Errorf("%w: empty it and let the node join again, or if no other node has the messages, repeat with --alone", err)
			} else if err != nil {
				return err
			}
			return printResult(cmd, report, "%s%s", report.Text(shownIDs), repairOutcome(report, args[0]))
		},
	}
	cmd.Flags().BoolVar(&options.Alone, "alone", false, "turn a cluster's node, damaged or not, into a lone broker")
	return addJSONFlag(cmd)
}

func repairOutcome(report *repair.Report, dir string) string {
	switch {
	case report.Aside != "":
		return fmt.Sprintf("Repaired. The originals and a full report are kept as %s*", filepath.Join(dir, report.Aside))
	case report.Finished != "":
		return "Finished an interrupted repair. What it could not save is listed in " + report.Finished
	case len(report.HistoryDamage) > 0:
		return "Repaired. The history keeps what was sound of those files."
	}
	return fmt.Sprintf("No damage in %s, so nothing was changed.", dir)
}
