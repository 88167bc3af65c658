package cli

import (
	"io"
	"testing"

	"github.com/vowq/vowq/internal/vfs"
)

func writeExample(file io.Writer) error {
	_, err := io.WriteString(file, "whole")
	return err
}

func TestANewFileOutlastsAPowerCut(t *testing.T) {
	for seed := range uint64(50) {
		disk := vfs.NewMem(seed)
		if err := writeNewFile(disk.Process(), "/export", writeExample); err != nil {
			t.Fatal(err)
		}
		if disk.Cut(); string(disk.Contents("/export")) != "whole" {
			t.Fatalf("seed %d: the disk holds %q", seed, disk.Files())
		}
	}
}

func TestANewFileThatFailsIsNotLeft(t *testing.T) {
	for _, failing := range []vfs.OpKind{vfs.OpWrite, vfs.OpSync, vfs.OpSyncDir} {
		disk := vfs.NewMem(1)
		disk.SetHook(func(op vfs.Op) vfs.Fault {
			if op.Kind == failing {
				return vfs.Fail
			}
			return vfs.None
		})
		if err := writeNewFile(disk.Process(), "/export", writeExample); err == nil || len(disk.Files()) > 0 {
			t.Errorf("a failed %s gives %v and leaves %q", failing, err, disk.Files())
		}
	}
}
