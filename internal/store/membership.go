package store

import (
	"fmt"
	"math"
	"slices"

	"github.com/vowq/vowq/internal/store/layout"
)

// Membership returns the last membership frame at or before index, which must not lie
// before the checkpoint. The checkpoint's own counts as a frame at its mark. The
// payload is empty for a lone broker.
func (s *Store) Membership(index uint64) Frame {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range slices.Backward(s.memberships) {
		if f.Index <= index {
			return f
		}
	}
	return Frame{}
}

// InCluster reports whether the directory is a cluster member's. Served alone, it would
// part from the others.
func (s *Store) InCluster() bool { return len(s.Membership(math.MaxUint64).Payload) > 0 }

// CheckAlone refuses a directory that only its cluster may write to.
func (s *Store) CheckAlone() error {
	if !s.InCluster() {
		return nil
	}
	return fmt.Errorf("data directory %s belongs to a cluster, and only that may write to it: serve it with --node, --peers and "+
		"--peer-secret-file, or, if the other nodes are lost for good, run `vowq repair --alone %[1]s`", s.dir.Root)
}

// Unused reports whether nothing was ever written to the log.
func (s *Store) Unused() bool { return s.Tail() == layout.Origin }

func (s *Store) addMembership(at Mark, payload []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.memberships) > 1 && s.memberships[1].Index <= s.progress.at.Index {
		s.memberships = s.memberships[1:]
	}
	s.memberships = append(s.memberships, Frame{Mark: at, Membership: true, Payload: slices.Clone(payload)})
}
