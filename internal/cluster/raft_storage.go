package cluster

import (
	"slices"
	"sync"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/vowq/vowq/internal/store"
)

const (
	// recentBytes is how much of the log stays in memory once it is committed,
	// so that a node that keeps up is served with no file read.
	recentBytes = 8 << 20
	// frameOverhead is about what a frame costs in memory beside its payload.
	frameOverhead = 128
)

// raftStorage is the store's history as Raft's log. Raft panics if it cannot read
// an entry that it has yet to report committed, so those are always in memory.
type raftStorage struct {
	store   *store.Store
	history *store.History
	hard    *raftpb.HardState // at the start
	conf    *raftpb.ConfState // at the start

	mu     sync.Mutex
	recent []store.Frame // up to the tail
	bytes  int
}

func entryOf(f store.Frame) *raftpb.Entry {
	e := &raftpb.Entry{Index: new(f.Index), Term: new(f.Term), Data: f.Payload}
	if f.Membership {
		e.Type = raftpb.EntryConfChange.Enum()
		e.Data, _ = proto.Marshal(&raftpb.ConfChange{Context: f.Payload}) // bytes always encode
	}
	return e
}

func frameOf(e *raftpb.Entry) (store.Frame, error) {
	f := store.Frame{Mark: store.Mark{Index: e.GetIndex(), Term: e.GetTerm()}, Payload: e.GetData()}
	if e.GetType() == raftpb.EntryNormal {
		return f, nil
	}
	var change raftpb.ConfChange
	err := proto.Unmarshal(e.GetData(), &change)
	f.Membership, f.Payload = true, change.GetContext()
	return f, err
}

// provenCommit returns the last index that the log itself shows to be
// committed: the last one that is followed by an entry of its own term.
func (s *raftStorage) provenCommit() uint64 {
	floor := s.history.Checkpointed().Index
	for i := s.store.Tail().Index; i > floor+1; i-- {
		this, _ := s.history.Before(i)
		if previous, _ := s.history.Before(i - 1); previous.Term == this.Term {
			return i - 1
		}
	}
	return floor
}

// loadUncommitted reads the frames after committed into memory, and returns its mark.
func (s *raftStorage) loadUncommitted(committed uint64) (store.Mark, error) {
	tail := s.store.Tail()
	for next := committed + 1; next <= tail.Index; next = committed + 1 + uint64(len(s.recent)) {
		frames, err := s.history.Read(next, tail.Index, recentBytes)
		if err != nil {
			return tail, err
		}
		s.add(frames)
	}
	if len(s.recent) == 0 {
		return tail, nil
	}
	at, _ := s.history.Before(committed)
	return store.Mark{Index: committed, Term: at.Term, End: s.recent[0].Position() - store.FrameHeaderSize}, nil
}

// append returns once the frames are durable.
func (s *raftStorage) append(frames []store.Frame) error {
	if len(frames) == 0 {
		return nil
	}
	err := s.history.Append(frames)
	if err == nil {
		s.add(frames)
	}
	return err
}

func (s *raftStorage) add(frames []store.Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for n := len(s.recent); n > 0 && s.recent[n-1].Index >= frames[0].Index; n-- {
		s.bytes -= frameOverhead + len(s.recent[n-1].Payload)
		s.recent = s.recent[:n-1]
	}
	for _, f := range frames {
		s.bytes += frameOverhead + len(f.Payload)
	}
	s.recent = append(s.recent, frames...)
}

// trimCache frees memory from frames before committed.
func (s *raftStorage) trimCache(committed uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.bytes > int(min(recentBytes, s.history.SegmentSize())) && s.recent[0].Index < committed {
		s.bytes -= frameOverhead + len(s.recent[0].Payload)
		s.recent[0], s.recent = store.Frame{}, s.recent[1:]
	}
}

// frames is [store.History.Read].
func (s *raftStorage) frames(first, last, maxBytes uint64) ([]store.Frame, error) {
	if frames, cached := s.cachedFrames(first, last, maxBytes); cached {
		return frames, nil
	}
	return s.history.Read(first, last, maxBytes)
}

// cachedFrames is frames, if first is in memory.
func (s *raftStorage) cachedFrames(first, last, maxBytes uint64) (frames []store.Frame, cached bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.recent) == 0 || first < s.recent[0].Index || first > s.recent[len(s.recent)-1].Index {
		return nil, false
	}
	return slices.Clone(firstFrames(s.recent[first-s.recent[0].Index:], last, maxBytes)), true
}

// firstFrames returns the frames up to index last, or as many as make up maxBytes, but at least one.
func firstFrames(frames []store.Frame, last, maxBytes uint64) []store.Frame {
	n := 0
	for size := uint64(0); n < len(frames) && frames[n].Index <= last && (n == 0 || size < maxBytes); n++ {
		size += store.FrameHeaderSize + uint64(len(frames[n].Payload))
	}
	return frames[:n]
}

// holds reports whether the log has the frame with that index and term, or the checkpoint includes
// that index.
func (s *raftStorage) holds(index, term uint64) bool {
	at, _ := s.history.Before(index)
	return index <= s.history.Checkpointed().Index || index <= s.store.Tail().Index && at.Term == term
}

func (s *raftStorage) InitialState() (*raftpb.HardState, *raftpb.ConfState, error) {
	return s.hard, s.conf, nil
}

func (s *raftStorage) Term(index uint64) (uint64, error) {
	at, kept := s.history.Before(index)
	switch {
	case !kept:
		return 0, raft.ErrCompacted
	case index > s.store.Tail().Index:
		return 0, raft.ErrUnavailable
	}
	return at.Term, nil
}

func (s *raftStorage) LastIndex() (uint64, error)  { return s.store.Tail().Index, nil }
func (s *raftStorage) FirstIndex() (uint64, error) { return s.history.First().Index + 1, nil }

// Snapshot names the checkpoint and no more: its receiver fetches the rest.
func (s *raftStorage) Snapshot() (*raftpb.Snapshot, error) {
	at := s.history.Checkpointed()
	return &raftpb.Snapshot{Metadata: &raftpb.SnapshotMetadata{Index: new(at.Index), Term: new(at.Term)}}, nil
}
