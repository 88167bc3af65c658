package store

import (
	"bytes"
	"compress/flate"
	"testing"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

func TestAStartKeepsTheReserve(t *testing.T) {
	options := Options{FS: vfs.NewMem(1).Process(), SegmentSize: 4096}
	s, err := Open("/data", options)
	must(t, err)
	s.CheckpointDue(Activity{StateSize: 1 << 20})
	want := s.Usage().Reserve
	must(t, s.Close())

	s, err = Open("/data", options)
	must(t, err)
	defer s.Close()
	if got := s.Usage().Reserve; got != want {
		t.Errorf("the reserve went from %d to %d bytes, and another program can take the rest", want, got)
	}
}

func TestAReserveOfHolesIsFilledWithWhatCannotBeCompressed(t *testing.T) {
	disk := vfs.NewMem(1)
	options := Options{FS: disk.Process(), SegmentSize: 4096}
	s, err := Open("/data", options)
	must(t, err)
	must(t, s.Close())

	disk.SetSparse(true) // what was allocated and never written takes no space
	s, err = Open("/data", options)
	must(t, err)
	defer s.Close()
	var compressed bytes.Buffer
	w, err := flate.NewWriter(&compressed, flate.BestSpeed)
	must(t, err)
	_, err = w.Write(disk.Contents("/data/" + layout.ReserveName))
	must(t, err)
	must(t, w.Close())
	if counted := s.Usage().Reserve; counted < s.space.kept(ForSends) || disk.Used() < counted || int64(compressed.Len()) < counted {
		t.Errorf("a reserve of %d bytes compresses to %d, on a disk that holds %d", counted, compressed.Len(), disk.Used())
	}
}
