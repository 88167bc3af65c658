package repair_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/formatsample"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/repair"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

var writeFormat = flag.Bool("write-format", false, "make TestOldFormats write the samples of this release's format anew")

// TestOldFormats opens a copy of each directory that a release has written. The clock of
// synctest always starts at the same time, so deadlines and key windows are still running.
func TestOldFormats(t *testing.T) {
	if *writeFormat {
		synctest.Test(t, func(*testing.T) { writeSample() })
		synctest.Test(t, writeRaisedSample)
	}
	samples := must(filepath.Glob("testdata/format-*"))
	if len(samples) == 0 {
		t.Fatal("testdata holds no format")
	}
	for _, sample := range samples {
		t.Run(filepath.Base(sample), func(t *testing.T) {
			data := copyOf(t, sample)
			if report := must(repair.Check(background, data, repair.Options{})); !report.Sound() {
				t.Fatal(report.Text(5))
			}
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(formatsample.Downtime)
				b := must(broker.Alone(must(store.Open(data, store.Options{SegmentSize: segmentSize})), broker.Options{}))
				defer b.Close()
				formatsample.Check(t, sample, b)
			})
		})
	}
}

func copyOf(t *testing.T, sample string) (data string) {
	data = t.TempDir()
	ok(os.CopyFS(data, os.DirFS(filepath.Join(sample, "data"))))
	return data
}

func writeSample() {
	to, disk := fmt.Sprint("testdata/format-", queue.Format), vfs.NewMem(1)
	s := must(store.Open(dir, store.Options{FS: disk.Process(), SegmentSize: 32 << 10}))
	replica := broker.NewReplica(s)
	ok(s.Replay(replica.Load, replica.Apply))
	ok(s.RaiseTerm())
	ok(s.RaiseFormat(queue.Format))
	w := formatsample.NewWriter(replica, s)
	w.SigningKey()
	first, second := w.FirstEra(), w.SecondEra()
	time.Sleep(time.Second) // for the file "synced"
	ok(os.RemoveAll(to))
	formatsample.Save(filepath.Join(to, "data"), disk.Files(), disk.Contents)

	b := broker.New(replica.State, s, broker.Options{})
	formatsample.Describe(to, b, first, second)
	ok(b.Abandon())
	ok(s.Close())
}

// writeRaisedSample is the last format's sample a moment after this release has opened it.
// Its log has the facts that only an upgrade writes.
func writeRaisedSample(t *testing.T) {
	from := fmt.Sprint("testdata/format-", queue.Format-1)
	to, data := fmt.Sprint(from, "-raised"), copyOf(t, from)
	b := must(broker.Alone(must(store.Open(data, store.Options{SegmentSize: 32 << 10})), broker.Options{}))
	time.Sleep(time.Second)
	ok(b.Abandon())
	read := func(name string) []byte { return must(os.ReadFile(name)) }
	ok(os.RemoveAll(to))
	formatsample.Save(filepath.Join(to, "data"), must(filepath.Glob(filepath.Join(data, "*"))), read)
	for _, name := range []string{"inventory.txt", "receipts.txt"} {
		ok(os.WriteFile(filepath.Join(to, name), read(filepath.Join(from, name)), 0o644))
	}
}
