package store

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
	maxMembershipSize = 64 << 10
	flagHasState      = 1
)

type manifest struct {
	id       uint64
	salt     salt
	at       Mark
	head     uint64 // the start of the segment in which replay begins
	hasState bool
	// membership belongs to the cluster. Empty means that this node is the only voter.
	membership []byte
	needs      []need // ascending, all before head
}

// need is a stretch of the log that holds live bodies. It was one file when the
// checkpoint was taken, and may have become part of a pack since.
type need struct {
	span
	live uint64 // counts a shared body several times
}

func (n need) mostlyDead() bool { return n.live < uint64(n.length())/2 }

func (m manifest) encode() []byte {
	var flags uint64
	if m.hasState {
		flags = flagHasState
	}
	p := appendUint64s([]byte(checkpointMagic), m.id, uint64(m.salt), m.at.Index, m.at.Term, m.at.End, m.head, flags,
		uint64(len(m.membership)), uint64(len(m.needs)))
	p = append(p, m.membership...)
	for _, n := range m.needs {
		p = appendUint64s(p, n.start, n.end, n.live)
	}
	return p
}

func decodeManifest(r *blockReader) (m manifest, err error) {
	impossible := func() (manifest, error) {
		return manifest{}, cmp.Or(r.failure(), r.dir.damage(checkpointName, 0, "its manifest is impossible"))
	}
	p := make([]byte, manifestFixedSize)
	if _, err := io.ReadFull(r, p); err != nil || string(p[:8]) != checkpointMagic {
		return impossible()
	}
	var secret, flags, membershipSize, needs uint64
	decodeUint64s(p[8:], &m.id, &secret, &m.at.Index, &m.at.Term, &m.at.End, &m.head, &flags, &membershipSize, &needs)
	m.salt, m.hasState = salt(secret), flags == flagHasState
	if secret != uint64(m.salt) || flags > flagHasState || membershipSize > maxMembershipSize || m.head > m.at.End {
		return impossible()
	}
	m.membership = make([]byte, membershipSize)
	if _, err := io.ReadFull(r, m.membership); err != nil {
		return impossible()
	}
	for previous := uint64(0); needs > 0; needs-- {
		var n need
		_, err := io.ReadFull(r, p[:needSize])
		decodeUint64s(p, &n.start, &n.end, &n.live)
		if err != nil || n.start < previous || n.end <= n.start || n.end > m.head {
			return impossible()
		}
		m.needs, previous = append(m.needs, n), n.end
	}
	return m, nil
}

// readCheckpoint hands the state, if there is one, to load. It verifies the whole file,
// however much load reads.
func readCheckpoint(d directory, load func(state io.Reader) error) (m manifest, err error) {
	err = d.read(checkpointName, func(f vfs.File) error {
		r := newBlockReader(d, f)
		if m, err = decodeManifest(r); err != nil {
			return err
		}
		if m.hasState && load != nil {
			if err := load(r); err != nil {
				return cmp.Or(r.failure(), err)
			}
		}
		_, err := io.Copy(io.Discard, r)
		return err
	})
	return m, err
}

// writeCheckpoint durably replaces the checkpoint, and returns its size.
func (s *Store) writeCheckpoint(m manifest, state func(io.Writer) error) (size int64, err error) {
	m.id, m.salt, m.membership, m.hasState = s.id, s.salt, s.Membership(m.at.Index).Payload, state != nil
	err = s.replace(checkpointName, func(file io.Writer) error {
		w := newBlockWriter(file, s.limits.buffer())
		_, err := w.Write(m.encode())
		if err == nil && m.hasState {
			err = state(w)
		}
		if err == nil {
			err = w.finish()
		}
		size = w.offset
		return err
	})
	return size, err
}
