package store

import (
	"testing"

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
