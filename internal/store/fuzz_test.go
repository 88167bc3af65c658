package store

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"testing"

	"github.com/vowq/vowq/internal/vfs"
)

// Each target also seals its input, or the fuzzer would never get past the checksums.

func directoryWith(t testing.TB, name string, contents []byte) directory {
	d := directory{fs: vfs.NewMem(1).Process(), root: "/"}
	f, err := d.fs.Open(d.path(name), vfs.Overwrite)
	must(t, err)
	_, err = f.WriteAt(contents, 0)
	must(t, err)
	return d
}

func reseal(s salt, place uint64, record []byte) {
	s.seal(place, record[:len(record)-checksumSize])
}

func FuzzFrames(f *testing.F) {
	const secret salt = 7
	header := frameHeader{kind: kindFacts, length: 2, index: 2, term: 1, synced: 1, checksum: secret.checksum(origin.End, []byte("hi"))}
	f.Add(append(header.encode(new([FrameHeaderSize]byte), secret, origin.End), "hi"...), false)
	f.Fuzz(func(t *testing.T, log []byte, seal bool) {
		if log = bytes.Clone(log); seal && len(log) >= FrameHeaderSize {
			reseal(secret, origin.End, log[:FrameHeaderSize])
		}
		r := &frameReader{salt: secret, last: origin, source: bufio.NewReaderSize(nil, 64)}
		r.enter(bytes.NewReader(log), origin.End, origin.End+uint64(len(log)))
		for start := origin.End; r.next() == nil; start = r.last.End {
			frame := append(r.header.encode(new([FrameHeaderSize]byte), secret, start), r.payload...)
			if !bytes.HasPrefix(log[start-origin.End:], frame) {
				t.Fatalf("frame %+v is not what the log holds", r.last)
			}
		}
		if _, err := r.laterFrameVouches(bytes.NewReader(log), origin.End); err != nil || len(r.payload) > len(log) {
			t.Fatalf("%v, with a buffer of %d bytes", err, len(r.payload))
		}
	})
}

func FuzzMeta(f *testing.F) {
	f.Add(meta{format: Format, salt: 1, id: 2, node: 3, term: 4, vote: 5, newest: 6}.encode(), false)
	f.Fuzz(func(t *testing.T, p []byte, seal bool) {
		if p = bytes.Clone(p); seal && len(p) >= checksumSize {
			reseal(noSalt, 0, p)
		}
		if m, err := decodeMeta(directory{}, p); err == nil && !bytes.Equal(m.encode(), p) {
			t.Fatalf("%+v is not what the file holds", m)
		}
	})
}

func inBlocks(t testing.TB, stream []byte) []byte {
	var file bytes.Buffer
	w := newBlockWriter(&file, 50)
	_, err := w.Write(stream)
	must(t, errors.Join(err, w.finish()))
	return file.Bytes()
}

func FuzzCheckpoint(f *testing.F) {
	m := manifest{at: Mark{9, 2, 900}, head: 800, hasState: true, membership: []byte("abc"), needs: []need{{span{40, 700}, 30}}}
	f.Add(append(m.encode(), "state"...), true)
	f.Add(inBlocks(f, m.encode()), false)
	f.Fuzz(func(t *testing.T, p []byte, seal bool) {
		file := p
		if seal {
			file = inBlocks(t, p)
		}
		var state []byte
		m, err := readCheckpoint(directoryWith(t, checkpointName, file), func(r io.Reader) (err error) {
			state, err = io.ReadAll(r)
			return err
		})
		if err != nil && !isDamage(err) {
			t.Fatal(err)
		}
		if err == nil && seal && !bytes.HasPrefix(p, append(m.encode(), state...)) {
			t.Fatalf("%+v is not what the file holds", m)
		}
	})
}

func FuzzPack(f *testing.F) {
	disk := vfs.NewMem(1)
	b := mustStartOn(f, disk, tinySegment)
	must(f, errors.Join(b.send(30, 30), b.keepOneIn(10), b.checkpoint()))
	name := positionName(origin.End, packSuffix)
	f.Add(disk.Contents(filepath.Join(testDir, name)), b.ledger.positions()[1], uint8(30), true)
	f.Fuzz(func(t *testing.T, file []byte, position uint64, size uint8, seal bool) {
		s := &Store{salt: 7}
		if file = bytes.Clone(file); seal && len(file) >= packHeaderSize {
			reseal(s.salt, origin.End, file[:packHeaderSize])
			for at := packHeaderSize; at+packEntrySize <= len(file); at += packEntrySize {
				reseal(s.salt, origin.End+uint64(at), file[at:at+packEntrySize])
			}
		}
		s.dir = directoryWith(t, name, file)
		s.cache = newCache(s.dir, 64)
		p := make([]byte, size)
		g, err := s.openPack(origin.End, int64(len(file)))
		if err == nil {
			err = s.readSegment(g, p, min(position, 1<<63))
		}
		if err == nil && !bytes.Contains(file, p) || err != nil && !isDamage(err) && !errors.Is(err, ErrReclaimed) {
			t.Fatalf("read %x: %v", p, err)
		}
	})
}
