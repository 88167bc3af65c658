package store

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/vowq/vowq/internal/vfs"
)

// An archive is a tar file of the checkpoint, the segments, synced and, last of all, meta.
// That one goes by another name, so that no broker starts on an unpacked archive and
// hands out the ids that the original went on to use. Every byte that matters is under
// one of the store's checksums.
const (
	archivedMetaName = "meta.backup"
	tarBlockSize     = 512
)

// Unpacked reports whether the directory is an archive's files, which only a rebuild
// makes a store.
func (r *Remains) Unpacked() bool { return !r.found.has(metaName) && r.found.has(archivedMetaName) }

// ArchiveSize is how many bytes WriteArchive writes.
func (p *Pinned) ArchiveSize() int64 {
	size := int64(6 * tarBlockSize) // synced and meta with their headers, and the end
	for _, file := range p.Files {
		size += tarBlockSize + (file.Size+tarBlockSize-1)/tarBlockSize*tarBlockSize
	}
	return size
}

// WriteArchive writes the pinned files as an archive.
func (p *Pinned) WriteArchive(to io.Writer) error {
	w, now := tar.NewWriter(to), time.Now()
	add := func(name string, size int64, write func(io.Writer) error) error {
		if err := w.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: now, Format: tar.FormatGNU}); err != nil {
			return err
		}
		return write(w)
	}
	for _, file := range p.Files {
		if err := add(file.Name, file.Size, func(w io.Writer) error { return p.Copy(w, file) }); err != nil {
			return err
		}
	}
	if err := p.confirmTail(); err != nil {
		return err
	}
	s, m := p.store, newMeta()
	m.format, m.id, m.salt, m.term = s.Format(), s.id, s.salt, s.Term()
	if n := len(p.segments); n > 0 {
		m.newest = p.segments[n-1].start
	}
	synced := s.salt.seal(0, appendUint64s(nil, p.Tail.Index, p.Tail.Term, p.Tail.End))
	if err := add(syncedName, int64(len(synced)), contents(synced)); err != nil {
		return err
	}
	if err := add(archivedMetaName, int64(len(m.encode())), contents(m.encode())); err != nil {
		return err
	}
	return w.Close()
}

// confirmTail reads the frames after the checkpoint again. In a cluster, a new leader may
// have replaced the last of them while they were being copied.
func (p *Pinned) confirmTail() error {
	s := p.store
	r := s.newFrameReader(p.At)
	for _, g := range p.segments {
		end := min(g.end.Load(), p.Tail.End)
		if end <= r.last.End || g.start > r.last.End {
			continue
		}
		err := s.dir.read(g.name, func(f vfs.File) error {
			r.enter(f, g.start, end)
			return s.replaySegment(g, r, func([]byte, uint64) error { return nil })
		})
		if err != nil {
			return err
		}
	}
	if r.last != p.Tail {
		return errors.New("the end of the log was replaced during the backup")
	}
	return nil
}

// Unpack writes an archive's files to dir, which must be empty or missing, and locks it.
// After a failure it leaves none of them.
func Unpack(files vfs.FS, dir string, archive io.Reader) (*Remains, error) {
	d := directory{fs: files, root: dir}
	if err := files.MkdirAll(dir); err != nil {
		return nil, err
	}
	if entries, err := files.List(dir); err != nil {
		return nil, err
	} else if len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty: it holds %s", dir, entries[0].Name)
	}
	lock, err := files.Lock(d.path(lockName))
	if err != nil {
		return nil, err
	}
	r := &Remains{dir: d, lock: lock}
	if err = d.syncAncestors(); err == nil {
		err = d.unpack(tar.NewReader(archive))
	}
	if err != nil {
		return nil, errors.Join(err, r.DiscardUnpacked(), r.Close())
	}
	return r, nil
}

// DiscardUnpacked empties the directory that Unpack filled.
func (r *Remains) DiscardUnpacked() error { return r.removeAll(func(string) bool { return true }) }

func (d directory) unpack(archive *tar.Reader) error {
	for name := ""; name != archivedMetaName; {
		header, err := archive.Next()
		if err != nil {
			return badArchive(err, name)
		}
		name = header.Name
		_, suffix, numbered := parsePositionName(name)
		isSegment := numbered && (suffix == logSuffix || suffix == packSuffix)
		if header.Typeflag != tar.TypeReg || !isSegment && name != checkpointName && name != syncedName && name != archivedMetaName {
			return fmt.Errorf("this is not a vowq backup: it holds %.100q", name)
		}
		err = d.create(name, func(w io.Writer) error {
			_, err := io.Copy(w, archive)
			return err
		})
		if err != nil {
			return badArchive(err, name)
		}
	}
	return nil
}

func badArchive(err error, lastName string) error {
	cutShort := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	switch {
	case lastName == "" && (cutShort || errors.Is(err, tar.ErrHeader)):
		return errors.New("this is not a vowq backup, which is a tar file; if it is compressed, decompress it first")
	case cutShort:
		return fmt.Errorf("the backup is cut short, in or after %s", lastName)
	case errors.Is(err, tar.ErrHeader):
		return fmt.Errorf("the backup is damaged after %s", lastName)
	}
	return err
}
