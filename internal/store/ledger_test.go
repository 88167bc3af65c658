package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vowq/vowq/internal/vfs"
)

const (
	testDir     = "/var/lib/data"
	tinySegment = 600
)

// body is what a ledger knows of a live body.
type body struct{ size, checksum uint32 }

// ledger is the smallest broker: a set of bodies by position. A batch is a list of
// facts: 'd' and a position deletes a body, and 's', a size and bytes add one.
type ledger map[uint64]body

func sendFact(batch, p []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(append(batch, 's'), uint32(len(p))), p...)
}

func deleteFact(batch []byte, position uint64) []byte {
	return binary.LittleEndian.AppendUint64(append(batch, 'd'), position)
}

func (l ledger) apply(batch []byte, at uint64) error {
	for i := 0; i < len(batch); {
		if batch[i] == 'd' {
			delete(l, binary.LittleEndian.Uint64(batch[i+1:]))
			i += 9
			continue
		}
		p := batch[i+5:][:binary.LittleEndian.Uint32(batch[i+1:])]
		l[at+uint64(i+5)] = body{uint32(len(p)), crc32.ChecksumIEEE(p)}
		i += 5 + len(p)
	}
	return nil
}

func (l ledger) positions() []uint64 { return slices.Sorted(maps.Keys(l)) }

func (l ledger) load(state io.Reader) error {
	p, err := io.ReadAll(state)
	for ; err == nil && len(p) > 0; p = p[16:] {
		l[binary.LittleEndian.Uint64(p)] = body{binary.LittleEndian.Uint32(p[8:]), binary.LittleEndian.Uint32(p[12:])}
	}
	return err
}

// checkpoint yields every third body twice, as a fan-out would.
func (l ledger) checkpoint(at Mark) Checkpoint {
	l = maps.Clone(l)
	positions := l.positions()
	return Checkpoint{
		At: at,
		State: func(w io.Writer) error {
			var p []byte
			for _, position := range positions {
				p = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(p, position), l[position].size), l[position].checksum)
			}
			_, err := w.Write(p)
			return err
		},
		Live: func(yield func(uint64, uint32) bool) {
			for _, position := range slices.Backward(positions) {
				if position%3 == 0 && !yield(position, l[position].size) {
					return
				}
			}
			for _, position := range positions {
				if !yield(position, l[position].size) {
					return
				}
			}
		},
	}
}

// read verifies one body as a broker would, and words a bad one as damage.
func (l ledger) read(s *Store, position uint64) error {
	p := make([]byte, l[position].size)
	if err := s.ReadAt(p, position); err != nil {
		return fmt.Errorf("body at %d: %w", position, err)
	}
	if crc32.ChecksumIEEE(p) != l[position].checksum {
		file, offset := s.Locate(position)
		return &DamageError{File: file, Offset: offset, Reason: "bad body"}
	}
	return nil
}

func (l ledger) readAll(s *Store) error {
	for _, position := range l.positions() {
		if err := l.read(s, position); err != nil {
			return err
		}
	}
	return nil
}

// broker is a store with its ledger.
type broker struct {
	*Store
	ledger ledger
}

func startBroker(dir string, o Options) (*broker, error) {
	s, err := Open(dir, o)
	if err != nil {
		return nil, err
	}
	b := &broker{s, ledger{}}
	if err := s.Replay(b.ledger.load, b.ledger.apply); err != nil {
		_ = s.Close()
		return nil, err
	}
	return b, nil
}

func startTiny(disk *vfs.Mem) (*broker, error) {
	return startBroker(testDir, Options{FS: disk.Process(), SegmentSize: tinySegment})
}

func mustStart(t testing.TB, dir string, o Options) *broker {
	t.Helper()
	b, err := startBroker(dir, o)
	must(t, err)
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func mustStartOn(t testing.TB, disk *vfs.Mem, segmentSize int64) *broker {
	t.Helper()
	return mustStart(t, testDir, Options{FS: disk.Process(), SegmentSize: segmentSize})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b *broker) commit(batch []byte) error {
	tail := b.Tail()
	if err := b.Commit(tail.Next(b.Term(), len(batch)), batch); err != nil {
		return err
	}
	return b.ledger.apply(batch, tail.End+FrameHeaderSize)
}

// send commits count bodies of that size in one batch.
func (b *broker) send(count, size int) error {
	var batch []byte
	for i := range count {
		pattern := binary.LittleEndian.AppendUint64(nil, scramble(b.Tail().End+uint64(i)))
		batch = sendFact(batch, bytes.Repeat(pattern, size/8+1)[:size])
	}
	return b.commit(batch)
}

// keepOneIn deletes all other bodies in one batch; 0 keeps none.
func (b *broker) keepOneIn(n int) error {
	var batch []byte
	for i, position := range b.ledger.positions() {
		if n == 0 || i%n != 0 {
			batch = deleteFact(batch, position)
		}
	}
	return b.commit(batch)
}

func (b *broker) checkpoint() error {
	return b.Checkpoint(context.Background(), b.ledger.checkpoint(b.Tail()))
}

// randomBatch sends and deletes, and lets a few old bodies stay, so that segments die,
// get rewritten and merge.
func (l ledger) randomBatch(random *rand.Rand) (batch []byte) {
	for _, position := range l.positions() {
		if odds := []int{40, 2, 2, 2, 2}[position%5]; random.IntN(odds) == 0 {
			batch = deleteFact(batch, position)
		}
	}
	for range random.IntN(4) {
		p := make([]byte, 1+random.IntN([]int{20, 60, 60, 400}[random.IntN(4)]))
		for i := range p {
			p[i] = byte(random.Uint32())
		}
		batch = sendFact(batch, p)
	}
	return batch
}
