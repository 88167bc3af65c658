package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/backup"
	"github.com/vowq/vowq/internal/repair"
)

func newRestoreCommand() *cobra.Command {
	return addJSONFlag(&cobra.Command{
		Use:   "restore FILE DIR",
		Short: "Check a backup and make a data directory of it",
		Long: "Check a backup and make a data directory of it, for a lone broker.\n\n" +
			"DIR must be empty or missing. A FILE of - is standard input.\n" +
			"Under sudo, the files get the owner of DIR, and a new DIR that of its parent.",
		Example: "  vowq restore vowq.tar ./vowq-data\n  zstd -dc vowq.tar.zst | vowq restore - ./vowq-data",
		Args:    argumentsBetween(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			tarFile, dir := cmd.InOrStdin(), args[1]
			if args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return err
				}
				defer file.Close()
				tarFile = file
			}
			unpacking, checking := newByteProgress("unpacking", -1), newByteProgress("checking", -1)
			tarFile = io.TeeReader(contextReader{cmd.Context(), tarFile}, unpacking)
			report, err := backup.Restore(cmd.Context(), dir, tarFile, repair.Options{Progress: progressTo(checking)})
			clearProgress(unpacking)
			clearProgress(checking)
			if err != nil && report != nil {
				_, _ = fmt.Fprint(cmd.ErrOrStderr(), report.Text(shownIDs)) // err is the cause to report
			}
			if err != nil {
				return err
			}
			return printResult(cmd, report, "%sRestored. Start it with: vowq serve --data %s%s", report.Text(shownIDs), dir, ownerAdvice(dir))
		},
	})
}

// ownerAdvice is for a directory that had no owner to follow but root.
func ownerAdvice(dir string) string {
	if info, err := os.Stat(dir); err != nil || info.Sys().(*syscall.Stat_t).Uid != 0 {
		return ""
	}
	return "\nIt belongs to root. If the broker runs as another user, first run: chown -R USER: " + dir
}

// contextReader stops reading when its context ends.
type contextReader struct {
	ctx  context.Context
	from io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.from.Read(p)
}
