// Package brokertest gives the tests of a front a real broker.
package brokertest

import (
	"testing"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

// New returns a broker on a disk of its own, in memory. It works inside
// testing/synctest, and is closed when the test ends.
func New(t testing.TB) *broker.Broker {
	t.Helper()
	return Open(t, vfs.NewMem(1))
}

// Open is New on a disk that the test can crash, fill or open again.
func Open(t testing.TB, disk *vfs.Mem) *broker.Broker {
	t.Helper()
	s, err := store.Open("/data", store.Options{FS: disk.Process(), SegmentSize: 256 << 10})
	if err != nil {
		t.Fatal(err)
	}
	b, err := broker.Alone(s, broker.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Abandon() }) // its disk may have crashed
	return b
}
