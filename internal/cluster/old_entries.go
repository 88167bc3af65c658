package cluster

import (
	"errors"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"github.com/vowq/vowq/internal/store"
)

const (
	// excerptBytes is how much of the log one read fetches for a follower that lags.
	excerptBytes = 8 << 20
	// excerptLife is how long an excerpt that nobody asks for stays in memory.
	excerptLife = 5 * time.Second
)

// An excerpt is committed frames that have left the cache, read from the disk again.
type excerpt struct {
	first  uint64
	frames []store.Frame // nil until the read is done, and after a failure
	err    error
	usedAt time.Time // zero until the read is done
}

func (e *excerpt) end() uint64 { return e.first + uint64(len(e.frames)) }

// Entries is [raft.Storage]'s. It runs under the lock, where a read from the disk would hold up heartbeats
// and votes. So if the frames are not in memory it starts a read, and returns none. Raft asks for such
// frames only to send them to a follower. It sends an empty append instead, as it does when too much is in
// flight, and asks again at that follower's next answer.
//
// Frames that cannot be read are reported as compacted, so that Raft offers a snapshot.
func (m *member) Entries(lo, hi, maxSize uint64) ([]*raftpb.Entry, error) {
	frames, cached := m.cachedFrames(lo, hi-1, maxSize)
	if !cached {
		e := m.excerptWith(lo)
		if e.err != nil {
			return nil, raft.ErrCompacted
		}
		if e.frames == nil {
			return nil, nil
		}
		frames, e.usedAt = firstFrames(e.frames[lo-e.first:], hi-1, maxSize), time.Now()
		m.excerpts = slices.DeleteFunc(m.excerpts, func(passed *excerpt) bool { return passed.frames != nil && passed.end() == lo })
		if _, cached := m.cachedFrames(e.end(), e.end(), 0); !cached && e.end() <= m.committed.Index {
			m.excerptWith(e.end())
		}
	}
	entries := make([]*raftpb.Entry, len(frames))
	for i, f := range frames {
		entries[i] = entryOf(f)
	}
	return entries, nil
}

// excerptWith returns the excerpt that has the frame, or is being read for it.
func (m *member) excerptWith(index uint64) *excerpt {
	for _, e := range m.excerpts {
		if e.first == index || e.first < index && index < e.end() {
			return e
		}
	}
	// It reaches into the cache, whose start moves on meanwhile.
	e, last := &excerpt{first: index}, m.committed.Index
	m.excerpts = append(m.excerpts, e)
	m.tasks.Go(func() {
		frames, err := m.history.Read(index, last, excerptBytes)
		if err != nil && !errors.Is(err, store.ErrReclaimed) {
			m.checkpointPast(index, err)
		}
		m.locked(func() {
			if e.frames, e.err, e.usedAt = frames, err, time.Now(); m.log != nil {
				m.raft.ReadIndex(nil) // for the heartbeats that it sends at once
			}
		})
	})
	return e
}

func (m *member) dropUnusedExcerpts() {
	m.excerpts = slices.DeleteFunc(m.excerpts, func(e *excerpt) bool { return !e.usedAt.IsZero() && time.Since(e.usedAt) > excerptLife })
}
