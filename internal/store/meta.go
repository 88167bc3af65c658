package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"

	"github.com/vowq/vowq/internal/vfs"
)

// meta is laid out as
//
//	magic 8 | version 4 | salt 4 | store id 8 | node 8 | term 8 | vote 8 | newest 8 | checksum 4
//
// Every version keeps the magic and version in front and the checksum at the end, so
// that a newer format can be told from damage.
const (
	metaMagic   = "vowqmeta"
	metaSize    = 60
	maxMetaSize = 4096
)

// Format is the highest format that this release knows. A directory starts in format 1,
// since it may be about to join a cluster of older releases.
const Format = 2

type meta struct {
	format int // no file holds anything of a later one
	salt   salt
	id     uint64
	node   uint64 // this node's id in a cluster
	term   uint64
	vote   uint64 // the node voted for in term, or 0
	newest uint64 // the start of the newest segment, or 0 before the first
}

func newMeta() meta {
	var random [20]byte
	_, _ = rand.Read(random[:]) // never fails
	// Ids are never 0, and fit a signed integer.
	id := func(p []byte) uint64 { return max(le.Uint64(p)>>1, 1) }
	return meta{format: 1, id: id(random[:]), node: id(random[8:]), salt: salt(le.Uint32(random[16:])), term: origin.Term}
}

func (m meta) encode() []byte {
	p := le.AppendUint32([]byte(metaMagic), uint32(m.format))
	p = le.AppendUint32(p, uint32(m.salt))
	return noSalt.seal(0, appendUint64s(p, m.id, m.node, m.term, m.vote, m.newest))
}

func decodeMeta(d directory, p []byte) (meta, error) {
	if len(p) < 16 || string(p[:8]) != metaMagic || !noSalt.sealed(0, p) {
		return meta{}, d.damage(metaName, 0, reasonChecksum)
	}
	version := le.Uint32(p[8:])
	if version > Format {
		return meta{}, fmt.Errorf("data directory %s was written by a newer release: it has format %d, and this vowq knows up to %d; upgrade vowq",
			d.root, version, Format)
	}
	if version == 0 || len(p) != metaSize {
		return meta{}, d.damage(metaName, 0, "its size or version is impossible")
	}
	m := meta{format: int(version), salt: salt(le.Uint32(p[12:]))}
	decodeUint64s(p[16:], &m.id, &m.node, &m.term, &m.vote, &m.newest)
	return m, nil
}

func readMeta(d directory) (m meta, err error) {
	err = d.read(metaName, func(f vfs.File) error {
		p := make([]byte, maxMetaSize)
		n, err := f.ReadAt(p, 0)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		m, err = decodeMeta(d, p[:n])
		return err
	})
	return m, err
}

// writeMeta needs s.writing, or a store that is still being opened.
func (s *Store) writeMeta(m meta) error {
	err := s.replace(metaName, func(w io.Writer) error {
		_, err := w.Write(m.encode())
		return err
	})
	if err == nil {
		s.meta = m
		s.term.Store(m.term)
		s.format.Store(int64(m.format))
	}
	return err
}

// Format returns the format that a release has to know to open the directory.
func (s *Store) Format() int { return int(s.format.Load()) }

// RaiseFormat durably shuts out the releases that do not know format. It has to come
// before anything of that format is written. It never lowers the number.
func (s *Store) RaiseFormat(format int) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.raiseFormat(format)
}

// RaiseFormat is that of the [Store].
func (h *History) RaiseFormat(format int) error {
	defer h.beginWrite()()
	return h.store.raiseFormat(format)
}

func (s *Store) raiseFormat(format int) error {
	next := s.meta
	if next.format = format; s.failure != nil || format <= s.meta.format {
		return s.failure
	}
	if err := s.writeMeta(next); err != nil {
		return s.fail(err)
	}
	return nil
}
