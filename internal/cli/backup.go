package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/vowq/vowq/internal/wire"
)

func newBackupCommand() *cobra.Command {
	return remoteCommand(&cobra.Command{
		Use:   "backup FILE",
		Short: "Copy all that a running broker holds to a file",
		Long: "Copy all that a running broker holds, as of one moment, to a tar file for `vowq restore`.\n\n" +
			"FILE is replaced only by a complete backup. A FILE of - is standard output.",
		Example: "  vowq backup vowq.tar\n  (umask 077 && vowq backup - | zstd > vowq-$(date +%F).tar.zst)",
		Args:    argumentsBetween(1, 1),
	}, func(cmd *cobra.Command, r *remote, args []string) error {
		name := args[0]
		if name == "-" && term.IsTerminal(int(os.Stdout.Fd())) {
			return errors.New("a backup is not for a terminal: name a file, or pipe it")
		}
		response, err := r.Open(cmd.Context(), wire.Path("backup"))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.Header.Get("Content-Type") != wire.BackupType {
			return errors.New("the answer is not a backup: is that the broker's HTTP port?")
		}
		if name == "-" {
			return cmp.Or(download(cmd.OutOrStdout(), response), syncIfFile(cmd.OutOrStdout()))
		}
		if err := replaceFile(name, func(w io.Writer) error { return download(w, response) }); err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s to %s\n", byteSize(response.ContentLength), name)
		return err
	})
}

func download(to io.Writer, response *http.Response) error {
	bar := newByteProgress("copying", response.ContentLength)
	defer clearProgress(bar)
	_, err := io.Copy(to, io.TeeReader(response.Body, bar))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the broker broke off the backup; its log says why")
	}
	return err
}

// replaceFile gives a file new contents, atomically and durably.
func replaceFile(name string, write func(io.Writer) error) error {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; use - for standard output", name)
	}
	dir, err := os.Open(filepath.Dir(name))
	if err != nil {
		return err
	}
	defer dir.Close()
	draft, err := os.CreateTemp(dir.Name(), filepath.Base(name)+".*.tmp")
	if err != nil {
		return err
	}
	if err = write(draft); err == nil {
		err = draft.Sync()
	}
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return dir.Sync()
}
