package cluster

import (
	"context"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/vowq/vowq/internal/vfs"
)

var newFormat = flag.String("write-format", "", "name of a new directory under testdata, for TestOldFormats to write")

const formatMessages = 30

// TestOldFormats starts each majority of the members' directories that a release has
// written. The third member comes back with an empty disk.
func TestOldFormats(t *testing.T) {
	if *newFormat != "" {
		synctest.Test(t, func(t *testing.T) { writeFormat(t, filepath.Join("testdata", *newFormat)) })
	}
	formats, err := filepath.Glob("testdata/format-*")
	if len(formats) == 0 {
		t.Fatal("testdata holds no format:", err)
	}
	for _, format := range formats {
		for empty := range 3 {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, 1, "a", "b", "c")
				late := r.all()[empty]
				for _, h := range r.others(late) {
					h.load(filepath.Join(format, h.name))
					h.start()
				}
				r.leader()
				late.start()
				r.awaitWhole()
				r.transfer(late)
				r.drain(0, formatMessages)
			})
		}
	}
}

func (h *host) load(from string) {
	entries, err := os.ReadDir(from)
	h.rig.must(err)
	files := h.disk.Process()
	h.rig.must(files.MkdirAll(dataDir))
	for _, entry := range entries {
		contents, err := os.ReadFile(filepath.Join(from, entry.Name()))
		h.rig.must(err)
		f, err := files.Open(filepath.Join(dataDir, entry.Name()), vfs.Overwrite)
		h.rig.must(err)
		_, err = f.WriteAt(contents, 0)
		h.rig.must(errors.Join(err, f.Close()))
	}
}

// writeFormat leaves rosters in the checkpoints and in the logs after them, frames of
// several terms, and one directory that was made from a snapshot.
func writeFormat(t *testing.T, to string) {
	r := startRig(t, "a", "b", "c")
	a, b, c := r.all()[0], r.all()[1], r.all()[2]
	r.transfer(a)
	r.fill(0, formatMessages/3)
	r.must(r.leader().Checkpoint(context.Background()))
	r.must(c.kill())
	c.wipe()
	c.start()
	r.awaitWhole()
	r.transfer(b)
	r.fill(formatMessages/3, formatMessages)
	for _, h := range r.all() {
		h.disk.Kill()
	}
	r.must(os.MkdirAll(filepath.Dir(to), 0o755))
	r.must(os.Mkdir(to, 0o755)) // what a release wrote is never written again
	for _, h := range r.all() {
		r.must(os.Mkdir(filepath.Join(to, h.name), 0o755))
		for _, name := range h.files("/meta", "/checkpoint", "/synced", "/committed", ".pack", ".log") {
			r.must(os.WriteFile(filepath.Join(to, h.name, filepath.Base(name)), h.disk.Contents(name), 0o644))
		}
	}
}
