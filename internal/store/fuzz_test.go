package store

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"testing"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// Each target also seals its input, or the fuzzer would never get past the checksums.

func directoryWith(t testing.TB, name string, contents []byte) layout.Dir {
	d := layout.Dir{FS: vfs.NewMem(1).Process(), Root: "/"}
	f, err := d.FS.Open(d.Path(name), vfs.Overwrite)
	must(t, err)
	_, err = f.WriteAt(contents, 0)
	must(t, err)
	return d
}

func reseal(s layout.Salt, place uint64, record []byte) {
	s.Seal(place, record[:len(record)-layout.ChecksumSize])
}

func FuzzFrames(f *testing.F) {
	const secret layout.Salt = 7
	header := layout.FrameHeader{Kind: layout.KindFacts, Length: 2, Index: 2, Term: 1, Synced: 1, Checksum: secret.Checksum(layout.Origin.End, []byte("hi"))}
	f.Add(append(header.Encode(new([FrameHeaderSize]byte), secret, layout.Origin.End), "hi"...), false)
	f.Fuzz(func(t *testing.T, log []byte, seal bool) {
		if log = bytes.Clone(log); seal && len(log) >= FrameHeaderSize {
			reseal(secret, layout.Origin.End, log[:FrameHeaderSize])
		}
		r := &frameReader{salt: secret, last: layout.Origin, source: bufio.NewReaderSize(nil, 64)}
		r.enter(bytes.NewReader(log), layout.Origin.End, layout.Origin.End+uint64(len(log)))
		for start := layout.Origin.End; r.next() == nil; start = r.last.End {
			frame := append(r.header.Encode(new([FrameHeaderSize]byte), secret, start), r.payload...)
			if !bytes.HasPrefix(log[start-layout.Origin.End:], frame) {
				t.Fatalf("frame %+v is not what the log holds", r.last)
			}
		}
		if _, err := r.laterFrameProvesSync(bytes.NewReader(log), layout.Origin.End); err != nil || len(r.payload) > len(log) {
			t.Fatalf("%v, with a buffer of %d bytes", err, len(r.payload))
		}
	})
}

func FuzzMeta(f *testing.F) {
	f.Add(layout.Meta{Format: Format, Salt: 1, ID: 2, Node: 3, Term: 4, Vote: 5, NewestSegment: 6}.Encode(), false)
	f.Fuzz(func(t *testing.T, p []byte, seal bool) {
		if p = bytes.Clone(p); seal && len(p) >= layout.ChecksumSize {
			reseal(layout.NoSalt, 0, p)
		}
		if m, err := layout.DecodeMeta(layout.Dir{}, p); err == nil && !bytes.Equal(m.Encode(), p) {
			t.Fatalf("%+v is not what the file holds", m)
		}
	})
}

func inBlocks(t testing.TB, stream []byte) []byte {
	var file bytes.Buffer
	w := layout.NewBlockWriter(&file, 50)
	_, err := w.Write(stream)
	must(t, errors.Join(err, w.Finish()))
	return file.Bytes()
}

func FuzzCheckpoint(f *testing.F) {
	m := layout.Manifest{At: Mark{Index: 9, Term: 2, End: 900}, Head: 800, HasState: true, Membership: []byte("abc")}
	m.Needs = []layout.Need{{Span: layout.Span{Start: 40, End: 700}, Live: 30}}
	f.Add(append(m.Encode(), "state"...), true)
	f.Add(inBlocks(f, m.Encode()), false)
	f.Fuzz(func(t *testing.T, p []byte, seal bool) {
		file := p
		if seal {
			file = inBlocks(t, p)
		}
		var state []byte
		m, err := layout.ReadCheckpoint(directoryWith(t, layout.CheckpointName, file), func(r io.Reader) (err error) {
			state, err = io.ReadAll(r)
			return err
		})
		if err != nil && !layout.IsDamage(err) {
			t.Fatal(err)
		}
		if err == nil && seal && !bytes.HasPrefix(p, append(m.Encode(), state...)) {
			t.Fatalf("%+v is not what the file holds", m)
		}
	})
}

func FuzzPack(f *testing.F) {
	disk := vfs.NewMem(1)
	b := mustStartOn(f, disk, tinySegment)
	must(f, errors.Join(b.send(30, 30), b.keepOneIn(10), b.checkpoint()))
	name := layout.PositionName(layout.Origin.End, layout.PackSuffix)
	f.Add(disk.Contents(filepath.Join(testDir, name)), b.ledger.positions()[1], uint8(30), true)
	f.Fuzz(func(t *testing.T, file []byte, position uint64, size uint8, seal bool) {
		s := &Store{salt: 7}
		if file = bytes.Clone(file); seal && len(file) >= layout.PackHeaderSize {
			reseal(s.salt, layout.Origin.End, file[:layout.PackHeaderSize])
			for at := layout.PackHeaderSize; at+layout.PackEntrySize <= len(file); at += layout.PackEntrySize {
				reseal(s.salt, layout.Origin.End+uint64(at), file[at:at+layout.PackEntrySize])
			}
		}
		s.dir = directoryWith(t, name, file)
		s.cache = newCache(s.dir, 64)
		p := make([]byte, size)
		g, err := s.openPack(layout.Origin.End, int64(len(file)))
		if err == nil {
			err = s.readSegment(g, p, min(position, 1<<63))
		}
		if err == nil && !bytes.Contains(file, p) || err != nil && !layout.IsDamage(err) && !errors.Is(err, ErrReclaimed) {
			t.Fatalf("read %x: %v", p, err)
		}
	})
}
