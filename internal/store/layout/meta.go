package layout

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
	MetaMagic   = "vowqmeta"
	MetaSize    = 60
	maxMetaSize = 4096
)

// Format is the highest format that this release knows. A directory starts in format 1,
// since it may be about to join a cluster of older releases.
const Format = 2

// Meta is the contents of the file meta.
type Meta struct {
	Format        int // no file in the directory holds anything of a later format
	Salt          Salt
	ID            uint64
	Node          uint64 // this node's id in a cluster
	Term          uint64
	Vote          uint64 // the node voted for in term, or 0
	NewestSegment uint64 // the start of the newest segment, or 0 before the first
}

// NewMeta returns the meta of a new store, with random ids and a random salt.
func NewMeta() Meta {
	var random [20]byte
	_, _ = rand.Read(random[:]) // never fails
	// Ids are never 0, and fit a signed integer.
	id := func(p []byte) uint64 { return max(le.Uint64(p)>>1, 1) }
	return Meta{Format: 1, ID: id(random[:]), Node: id(random[8:]), Salt: Salt(le.Uint32(random[16:])), Term: Origin.Term}
}

// Encode returns the file's bytes.
func (m Meta) Encode() []byte {
	p := le.AppendUint32([]byte(MetaMagic), uint32(m.Format))
	p = le.AppendUint32(p, uint32(m.Salt))
	return NoSalt.Seal(0, AppendUint64s(p, m.ID, m.Node, m.Term, m.Vote, m.NewestSegment))
}

// DecodeMeta tells damage from a newer release's format. d is for naming the file in errors.
func DecodeMeta(d Dir, p []byte) (Meta, error) {
	if len(p) < 16 || string(p[:8]) != MetaMagic || !NoSalt.Sealed(0, p) {
		return Meta{}, d.Damage(MetaName, 0, reasonChecksum)
	}
	version := le.Uint32(p[8:])
	if version > Format {
		return Meta{}, fmt.Errorf("data directory %s was written by a newer release: it has format %d, and this vowq knows up to %d; upgrade vowq",
			d.Root, version, Format)
	}
	if version == 0 || len(p) != MetaSize {
		return Meta{}, d.Damage(MetaName, 0, "its size or version is impossible")
	}
	m := Meta{Format: int(version), Salt: Salt(le.Uint32(p[12:]))}
	DecodeUint64s(p[16:], &m.ID, &m.Node, &m.Term, &m.Vote, &m.NewestSegment)
	return m, nil
}

// ReadMeta reads and decodes the file.
func ReadMeta(d Dir) (m Meta, err error) {
	err = d.WithFile(MetaName, func(f vfs.File) error {
		p := make([]byte, maxMetaSize)
		n, err := f.ReadAt(p, 0)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		m, err = DecodeMeta(d, p[:n])
		return err
	})
	return m, err
}
