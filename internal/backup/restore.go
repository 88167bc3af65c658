package backup

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/vowq/vowq/internal/repair"
	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// Restore makes dir, which must be empty or missing, the directory of a lone broker with
// what the archive holds. After a failure dir is empty. A damaged archive is an error that
// comes with a report, unless only its history is damaged.
func Restore(ctx context.Context, dir string, archive io.Reader, o repair.Options) (_ *repair.Report, err error) {
	d := layout.Dir{FS: cmp.Or(o.FS, vfs.OS()), Root: dir}
	if err := d.FS.MkdirAll(dir); err != nil {
		return nil, err
	}
	if entries, err := d.FS.List(dir); err != nil {
		return nil, err
	} else if len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty: it holds %s", dir, entries[0].Name)
	}
	lock, err := d.Lock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", dir, err)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, d.RemoveAll(func(string) bool { return true }))
		}
		err = errors.Join(err, lock.Close())
	}()
	if err := d.SyncAncestors(); err != nil {
		return nil, err
	}
	if err := unpack(d, tar.NewReader(archive)); err != nil {
		return nil, err
	}
	report, err := repair.RebuildIfSound(ctx, d, o.Progress)
	if err == nil && !report.QueuesSound() {
		err = errors.New("the backup is damaged; to keep what it still holds, unpack it with tar and run `vowq repair` there")
	}
	return report, err
}

func unpack(d layout.Dir, archive *tar.Reader) error {
	for name := ""; name != layout.BackupMetaName; {
		header, err := archive.Next()
		if err != nil {
			return badArchive(err, name)
		}
		if name = header.Name; header.Typeflag != tar.TypeReg || !belongsInArchive(name) {
			return fmt.Errorf("this is not a vowq backup: it holds %.100q", name)
		}
		err = d.WriteFile(name, func(w io.Writer) error {
			_, err := io.Copy(w, archive)
			return err
		})
		if err != nil {
			return badArchive(err, name)
		}
	}
	return nil
}

func belongsInArchive(name string) bool {
	return layout.IsSegmentName(name) || layout.IsHistoryName(name) || name == layout.WipingName ||
		name == layout.CheckpointName || name == layout.SyncedName || name == layout.BackupMetaName
}

func badArchive(err error, lastName string) error {
	cutShort := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	switch {
	case lastName == "" && (cutShort || errors.Is(err, tar.ErrHeader)):
		return errors.New("this is not a vowq backup, which is a tar file; if it is compressed, decompress it first")
	case cutShort:
		return fmt.Errorf("the backup is cut short, in or after %s", lastName)
	case errors.Is(err, tar.ErrHeader):
		return fmt.Errorf("the backup is damaged after %s", lastName)
	}
	return err
}
