package layout

import (
	"cmp"
	"io"

	"github.com/vowq/vowq/internal/vfs"
)

// The checkpoint's stream is a manifest and then the state. The manifest is laid out as
//
//	magic 8 | store id 8 | salt 8 | index 8 | term 8 | end 8 | head 8 | flags 8 |
//	membership length 8 | needs 8 | membership | for each need: start 8 | end 8 | live bytes 8
const (
	checkpointMagic   = "vowqckpt"
	manifestFixedSize = 80
	needSize          = 24
	MaxMembershipSize = 64 << 10
	flagHasState      = 1
)

// A Manifest says which frame a checkpoint's state includes last, and which files it needs.
type Manifest struct {
	ID       uint64
	Salt     Salt
	At       Mark
	Head     uint64 // the start of the segment in which replay begins
	HasState bool
	// Membership belongs to the cluster. Empty means that this node is the only voter.
	Membership []byte
	Needs      []Need // ascending, all before head
}

// Need is a stretch of the log that holds live bodies. It was one file when the
// checkpoint was taken, and may have become part of a pack since.
type Need struct {
	Span
	Live uint64 // counts a shared body several times
}

// MostlyDead reports whether less than half of the stretch is live.
func (n Need) MostlyDead() bool { return n.Live < uint64(n.Length())/2 }

// Encode returns the start of the checkpoint's stream.
func (m Manifest) Encode() []byte {
	var flags uint64
	if m.HasState {
		flags = flagHasState
	}
	p := AppendUint64s([]byte(checkpointMagic), m.ID, uint64(m.Salt), m.At.Index, m.At.Term, m.At.End, m.Head, flags,
		uint64(len(m.Membership)), uint64(len(m.Needs)))
	p = append(p, m.Membership...)
	for _, n := range m.Needs {
		p = AppendUint64s(p, n.Start, n.End, n.Live)
	}
	return p
}

// DecodeManifest leaves r at the start of the state.
func DecodeManifest(r *BlockReader) (m Manifest, err error) {
	impossible := func() (Manifest, error) {
		return Manifest{}, cmp.Or(r.Failure(), r.dir.Damage(CheckpointName, 0, "its manifest is impossible"))
	}
	p := make([]byte, manifestFixedSize)
	if _, err := io.ReadFull(r, p); err != nil || string(p[:8]) != checkpointMagic {
		return impossible()
	}
	var secret, flags, membershipSize, needs uint64
	DecodeUint64s(p[8:], &m.ID, &secret, &m.At.Index, &m.At.Term, &m.At.End, &m.Head, &flags, &membershipSize, &needs)
	m.Salt, m.HasState = Salt(secret), flags == flagHasState
	if secret != uint64(m.Salt) || flags > flagHasState || membershipSize > MaxMembershipSize || m.Head > m.At.End {
		return impossible()
	}
	m.Membership = make([]byte, membershipSize)
	if _, err := io.ReadFull(r, m.Membership); err != nil {
		return impossible()
	}
	for previous := uint64(0); needs > 0; needs-- {
		var n Need
		_, err := io.ReadFull(r, p[:needSize])
		DecodeUint64s(p, &n.Start, &n.End, &n.Live)
		if err != nil || n.Start < previous || n.End <= n.Start || n.End > m.Head {
			return impossible()
		}
		m.Needs, previous = append(m.Needs, n), n.End
	}
	return m, nil
}

// ReadCheckpoint hands the state, if there is one, to load. It verifies the whole file,
// however much load reads.
func ReadCheckpoint(d Dir, load func(state io.Reader) error) (m Manifest, err error) {
	err = d.WithFile(CheckpointName, func(f vfs.File) error {
		r := NewBlockReader(d, f)
		if m, err = DecodeManifest(r); err != nil {
			return err
		}
		if m.HasState && load != nil {
			if err := load(r); err != nil {
				return cmp.Or(r.Failure(), err)
			}
		}
		_, err := io.Copy(io.Discard, r)
		return err
	})
	return m, err
}
