package store

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// A countedConn counts what is written to it.
type countedConn struct {
	net.Conn
	written int
}

func (c *countedConn) Write(p []byte) (int, error) {
	c.written += len(p)
	return c.Conn.Write(p)
}

// transfer joins the two ends, and returns how many bytes the sender wrote.
func transfer(send, receive func(io.ReadWriter) error) (int, error) {
	near, far := net.Pipe()
	sender, sent := &countedConn{Conn: far}, make(chan error)
	go func() { sent <- errors.Join(send(sender), far.Close()) }()
	err := errors.Join(receive(near), near.Close(), <-sent)
	return sender.written, err
}

func TestOnlyWhatTheReceiverLacksOfAFileIsSent(t *testing.T) {
	file := make([]byte, 2*pieceSize+1000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(file)
	spoilt := slices.Clone(file)
	spoilt[pieceSize+5] ^= 1
	for name, c := range map[string]struct {
		held  []byte
		lacks int
	}{
		"nothing":         {nil, len(file)},
		"a part":          {file[:pieceSize+7], len(file) - pieceSize - 7},
		"all":             {file, 0},
		"more":            {slices.Concat(file, []byte("more")), 0},
		"a piece differs": {spoilt, len(file) - pieceSize},
	} {
		disk := vfs.NewMem(1)
		d := layout.Dir{FS: disk.Process(), Root: testDir}
		write := func(from *link, size int) error {
			return writeIncoming(d, layout.CheckpointName, from, int64(size), make([]byte, paceBytes))
		}
		must(t, errors.Join(d.FS.MkdirAll(testDir), write(&link{from: bytes.NewReader(c.held)}, len(c.held))))
		sent, err := transfer(func(receiver io.ReadWriter) error {
			s, err := newSkipper(receiver, int64(len(file)))
			if err == nil {
				_, err = io.CopyBuffer(s, io.LimitReader(bytes.NewReader(file), int64(len(file))), make([]byte, 100_003))
			}
			return err
		}, func(sender io.ReadWriter) error { return write(&link{from: sender, to: sender}, len(file)) })
		const verdicts = 3
		if err != nil || sent > c.lacks+verdicts || !bytes.Equal(disk.Contents(d.Path(layout.CheckpointName+layout.IncomingSuffix)), file) {
			t.Errorf("holding %s: %d bytes were sent for %d, or the file differs (%v)", name, sent, c.lacks, err)
		}
	}
}

// The leftovers are of the same store's earlier snapshot, or of another's, whose files have the same names.
func TestAResumedSnapshotIsWholeWhateverWasLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := mustStartOn(t, vfs.NewMem(1), tinySegment)
		for range 12 {
			must(t, b.send(4, 50))
		}
		must(t, b.checkpoint())
		h, err := b.History()
		var earlier bytes.Buffer
		must(t, errors.Join(err, h.Export(&earlier), b.send(4, 50), b.checkpoint()))
		foreign, _ := exported(t)
		for _, stream := range [][]byte{earlier.Bytes(), foreign} {
			for cut := 0; cut < len(stream); cut += 97 {
				disk := vfs.NewMem(uint64(cut))
				d := layout.Dir{FS: disk.Process(), Root: testDir}
				must(t, errors.Join(d.FS.MkdirAll(testDir), d.SyncAncestors()))
				if _, err := Receive(testDir, tinyOptions(disk), bytes.NewReader(stream[:cut])); err == nil {
					t.Fatal("a part passes for the whole")
				}
				disk.Kill()
				_, err := transfer(h.ExportRest, func(sender io.ReadWriter) error {
					snapshot, err := ReceiveRest(testDir, tinyOptions(disk), sender)
					if err != nil {
						return err
					}
					return snapshot.Install(Vote{Node: 1}, Format)
				})
				must(t, err)
				disk.Cut()
				got := mustStartOn(t, disk, tinySegment)
				if must(t, got.ledger.readAll(got.Store)); !reflect.DeepEqual(got.ledger, b.ledger) {
					t.Fatalf("cut at %d: it holds %d bodies of %d", cut, len(got.ledger), len(b.ledger))
				}
			}
		}
	})
}

// Whatever the other end says, the receiver ends with a store that opens or with an error, and the sender
// writes no more than its file and its verdicts.
func FuzzResume(f *testing.F) {
	stream, _ := exported(f)
	f.Add(stream)
	f.Add(slices.Insert(slices.Clone(stream), snapshotHeaderSize+fileHeaderSize, 0))
	f.Add(append(layout.AppendUint64s(nil, 5), make([]byte, 32)...))
	f.Fuzz(func(t *testing.T, input []byte) {
		var written bytes.Buffer
		otherEnd := func() io.ReadWriter {
			return struct {
				io.Reader
				io.Writer
			}{bytes.NewReader(input), &written}
		}
		if s, err := newSkipper(otherEnd(), int64(len(stream))); err == nil {
			if _, _ = s.Write(stream); written.Len() > len(stream)+1 {
				t.Fatalf("%d bytes were sent of %d", written.Len(), len(stream))
			}
		}
		disk := vfs.NewMem(1)
		must(t, disk.Process().MkdirAll(testDir))
		_, _ = Receive(testDir, tinyOptions(disk), bytes.NewReader(stream[:len(stream)/2])) // for its leftovers
		if snapshot, err := ReceiveRest(testDir, tinyOptions(disk), otherEnd()); err == nil {
			must(t, snapshot.Install(Vote{Node: 1}, Format))
			mustStartOn(t, disk, tinySegment)
		}
	})
}

func TestASnapshotIsResumedOnARealDisk(t *testing.T) {
	b := mustStartOn(t, vfs.NewMem(1), tinySegment)
	for range 12 {
		must(t, b.send(4, 50))
	}
	h, err := b.History()
	var whole bytes.Buffer
	must(t, errors.Join(err, b.checkpoint(), h.Export(&whole)))
	dir, options := t.TempDir(), Options{SegmentSize: tinySegment}
	if _, err := Receive(dir, options, bytes.NewReader(whole.Bytes()[:whole.Len()*3/4])); err == nil {
		t.Fatal("a part passes for the whole")
	}
	sent, err := transfer(h.ExportRest, func(sender io.ReadWriter) error {
		snapshot, err := ReceiveRest(dir, options, sender)
		if err != nil {
			return err
		}
		return snapshot.Install(Vote{Node: 1}, Format)
	})
	must(t, err)
	got := mustStart(t, dir, options)
	defer got.Close()
	if must(t, got.ledger.readAll(got.Store)); !reflect.DeepEqual(got.ledger, b.ledger) || sent > whole.Len()*2/3 {
		t.Errorf("it holds %d bodies of %d, after %d bytes of %d", len(got.ledger), len(b.ledger), sent, whole.Len())
	}
}
