package cli

import (
	"cmp"
	"io"
	"os"
	"path/filepath"

	"github.com/vowq/vowq/internal/vfs"
)

// writeNewFile makes a file whose bytes and name outlast a power cut, or leaves none.
func writeNewFile(files vfs.FS, name string, write func(io.Writer) error) error {
	file, err := files.Open(name, vfs.Create)
	if err != nil {
		return err
	}
	err = cmp.Or(write(io.NewOffsetWriter(file, 0)), file.Sync(), file.Close(), files.SyncDir(filepath.Dir(name)))
	if err != nil {
		_ = files.Remove(name) // a part must not pass for the whole; err is the cause to report
	}
	return err
}

// syncIfFile puts output on disk if the shell has sent it to a file.
func syncIfFile(out io.Writer) error {
	file, ok := out.(*os.File)
	if !ok {
		return nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	return file.Sync()
}
