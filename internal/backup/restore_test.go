package backup_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/backup"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/repair"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

// The tests that restore a broker's whole history share its helpers with package repair, and are there.

const dir = "/data"

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// backUp runs a broker with one message on disk, and returns its archive.
func backUp(t *testing.T, disk *vfs.Mem, body string) []byte {
	s, err := store.Open(dir, store.Options{FS: disk.Process(), SegmentSize: 2048})
	ok(t, err)
	b, err := broker.Alone(s, broker.Options{})
	ok(t, err)
	_, _, err = b.Create(queue.Queue, "orders", queue.DefaultSettings())
	ok(t, err)
	_, err = b.Send(queue.Queue, "orders", queue.Message{Body: []byte(body)})
	ok(t, err)
	archive, err := backup.Begin(s)
	ok(t, err)
	var file bytes.Buffer
	ok(t, errors.Join(archive.Stream(&file), archive.Close(), b.Close()))
	return file.Bytes()
}

func TestRestoreNamesWhatIsWrong(t *testing.T) {
	used := vfs.NewMem(1)
	tarFile := backUp(t, used, "apple")
	var escaping bytes.Buffer
	w := tar.NewWriter(&escaping)
	ok(t, errors.Join(w.WriteHeader(&tar.Header{Name: "../checkpoint"}), w.Close()))

	for _, c := range []struct {
		disk    *vfs.Mem
		tarFile []byte
		want    string
	}{
		{used, tarFile, "is not empty"},
		{vfs.NewMem(1), nil, "not a vowq backup"},
		{vfs.NewMem(1), bytes.Repeat([]byte("\x1f\x8b"), 1000), "decompress it first"},
		{vfs.NewMem(1), escaping.Bytes(), `it holds "../checkpoint"`},
		{vfs.NewMem(1), tarFile[:len(tarFile)/2], "cut short"},
		{vfs.NewMem(1), bytes.Replace(tarFile, []byte("apple"), []byte("Apple"), 1), "the backup is damaged"},
	} {
		before := len(c.disk.Files())
		_, err := backup.Restore(t.Context(), dir, bytes.NewReader(c.tarFile), repair.Options{FS: c.disk.Process()})
		if err == nil || !strings.Contains(err.Error(), c.want) || len(c.disk.Files()) != before {
			t.Errorf("want %q and no new file, got %v and %v", c.want, err, c.disk.Files())
		}
	}
}
