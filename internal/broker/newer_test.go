package broker_test

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"testing"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

// newerLog gives every record a part that this release does not know, and a right checksum.
type newerLog struct {
	*store.Store
	t *testing.T
}

func (l newerLog) ReadAt(record []byte, position uint64) error {
	const checksumSize, partsAt, unknownPart = 4, 12, 1 << 6
	err := l.Store.ReadAt(record, position)
	record[partsAt] |= unknownPart
	checksum := crc32.Checksum(record[checksumSize:], crc32.MakeTable(crc32.Castagnoli))
	binary.LittleEndian.PutUint32(record, checksum^uint32(position))
	if !(broker.Replica{}).Sound(record, position) {
		l.t.Error("a follower would take the record for damaged")
	}
	return err
}

func (l newerLog) Mend([]byte, uint64, func() bool) (bool, error) {
	l.t.Error("the record was to be mended")
	return false, nil
}

func TestAMessageOfANewerReleaseIsNeitherMendedNorSetAside(t *testing.T) {
	s := must(store.Open("/data", store.Options{FS: vfs.NewMem(1).Process(), SegmentSize: 64 << 10}))
	defer s.Close()
	b := broker.New(must(broker.Recover(s)), newerLog{s, t}, broker.Options{})
	defer b.Close()
	_, _, err := b.Create(queue.Queue, "q", queue.DefaultSettings())
	must(0, err)
	must(b.Send(queue.Queue, "q", queue.Message{Body: []byte("from the future")}))
	_, received := b.Receive(context.Background(), "q", queue.Want{Max: 1}, 0)
	_, peeked := b.Peek(queue.Queue, "q", queue.AnyStatus, 0, 1) // which finds it only if it is still there
	if !errors.Is(received, queue.ErrNewer) || !errors.Is(peeked, queue.ErrNewer) {
		t.Fatalf("the receive got %v, and the peek %v", received, peeked)
	}
}
