package repair_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"testing"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/repair"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

func TestWhatANewerReleaseWroteIsNoDamage(t *testing.T) {
	const unknownKind = 120 // of fact, and of section
	for name, write := range map[string]func(*store.Store, *queue.State){
		"fact": func(s *store.Store, _ *queue.State) {
			batch := []byte{unknownKind, 1}
			ok(s.Commit(s.Tail().Next(s.Term(), len(batch)), batch))
		},
		"section": func(s *store.Store, state *queue.State) {
			snapshot := state.Snapshot()
			ok(s.Checkpoint(background, store.Checkpoint{At: s.Tail(), Live: snapshot.Records, State: func(w io.Writer) error {
				var encoded bytes.Buffer
				ok(snapshot.Encode(&encoded))
				size, n := binary.Uvarint(encoded.Bytes()[1:])
				first := encoded.Next(1 + n + int(size))
				_, err := w.Write(bytes.Join([][]byte{first, {unknownKind, 1, 0}, encoded.Bytes()}, nil))
				return err
			}}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			disk := vfs.NewMem(1)
			r := must(start(disk))
			_, _, err := r.Create(queue.Queue, "q", queue.DefaultSettings())
			ok(errors.Join(err, r.Close()))
			s := must(store.Open(dir, store.Options{FS: disk.Process(), SegmentSize: segmentSize}))
			write(s, must(broker.Recover(s)))
			ok(s.Close())

			files := func() map[string]string {
				all := map[string]string{}
				for _, name := range disk.Files() {
					all[name] = string(disk.Contents(name))
				}
				return all
			}
			before := files()
			_, checked := repair.Check(background, dir, repair.Options{FS: disk.Process()})
			_, repaired := repair.Repair(background, dir, repair.Options{FS: disk.Process(), Alone: true})
			if !maps.Equal(before, files()) {
				t.Error("the directory was changed")
			}
			_, started := start(disk)
			for _, err := range []error{checked, repaired, started} {
				if _, damage := errors.AsType[*store.DamageError](err); damage || !errors.Is(err, queue.ErrNewer) {
					t.Errorf("got %v", err)
				}
			}
		})
	}
}
