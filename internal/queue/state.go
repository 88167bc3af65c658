package queue

import (
	"fmt"
	"slices"
)

// State is every queue and topic of one store. It is not safe for concurrent use.
type State struct {
	totals
	store    uint64
	byID     map[uint64]*queue
	byName   [kinds]map[string]*queue
	names    [kinds][]string     // sorted
	sources  map[string][]string // by dead-letter queue: those that name it, sorted
	orphans  map[string][]*queue // by missing queue: the topics that wait for it
	released int64

	salvaging bool
	touched   func(*queue) // tells the Decider, if there is one
	targets   []target     // scratch
}

// totals is what a checkpoint keeps beside the queues.
type totals struct {
	Clock  Moment `json:"clock"` // of the latest batch
	NextID uint64 `json:"next_id"`
	// Discarded counts the messages that went with their queue or topic.
	Discarded uint64 `json:"discarded,omitzero"`
	Format    int    `json:"format,omitzero"`
}

// NewState returns the state of an empty store with the given id.
func NewState(store uint64) *State {
	return &State{
		totals:  totals{NextID: 1},
		store:   store,
		byID:    map[uint64]*queue{},
		byName:  [kinds]map[string]*queue{{}, {}},
		sources: map[string][]string{},
		orphans: map[string][]*queue{},
	}
}

// Clock returns when the latest batch was sealed.
func (s *State) Clock() Moment { return s.totals.Clock }

// Released is a running total of the bytes of messages that left a queue. It
// tells when reclaiming is worth a try.
func (s *State) Released() int64 { return s.released }

// Size estimates a checkpoint's bytes, for the disk's reserve.
func (s *State) Size() (size int64) {
	const forQueue, forMessage, forKey = 1024, 80, 48
	for _, q := range s.byID {
		size += int64(forQueue + q.backlog.size*8 + q.messages.size*forMessage + q.keys.size*forKey + q.headerText + q.detailText)
	}
	return size
}

func (s *State) lookup(kind Kind, name string) (*queue, error) {
	if q := s.byName[kind][name]; q != nil {
		return q, nil
	}
	return nil, refuse(ErrNotFound, "%s %.300q does not exist", kind, name)
}

func (s *State) insert(h header) (*queue, error) {
	if h.Kind >= kinds || s.byID[h.ID] != nil || s.byName[h.Kind][h.Name] != nil {
		return nil, fmt.Errorf("%w: %s %q (number %d) is there twice", ErrCorrupt, h.Kind, h.Name, h.ID)
	}
	q := &queue{stored: stored{header: h}, headerText: h.Settings.textSize()}
	s.byID[h.ID], s.byName[h.Kind][h.Name] = q, q
	s.names[h.Kind] = withName(s.names[h.Kind], h.Name)
	s.addSource(q)
	q.Orphans = nil
	for _, sub := range h.Orphans {
		s.addOrphan(q, sub)
	}
	s.NextID = max(s.NextID, h.ID+1)
	return q, nil
}

func (s *State) drop(q *queue) {
	s.Discarded += uint64(q.size())
	s.empty(q)
	s.endSubscriptions(q)
	q.Redrives, q.keyAges = nil, sorted[uint64]{} // nothing is due any more
	delete(s.byID, q.ID)
	delete(s.byName[q.Kind], q.Name)
	s.names[q.Kind] = withoutName(s.names[q.Kind], q.Name)
	s.removeSource(q)
}

func (s *State) addSource(q *queue) {
	if to := q.Settings.DeadLetter; to != "" {
		s.sources[to] = withName(s.sources[to], q.Name)
	}
}

func (s *State) removeSource(q *queue) {
	to := q.Settings.DeadLetter
	if s.sources[to] = withoutName(s.sources[to], q.Name); len(s.sources[to]) == 0 {
		delete(s.sources, to)
	}
}

func withName(names []string, name string) []string {
	i, _ := slices.BinarySearch(names, name)
	return slices.Insert(names, i, name)
}

func withoutName(names []string, name string) []string {
	if i, found := slices.BinarySearch(names, name); found {
		return slices.Delete(names, i, i+1)
	}
	return names
}

func (s *State) empty(q *queue) {
	s.released += q.bytes + int64(q.size())*recordOverhead
	q.backlog, q.messages, q.indexes = backlog{}, sorted[message]{}, indexes{}
}

func (s *State) touch(q *queue) {
	if s.touched != nil {
		s.touched(q)
	}
}

func (s *State) idAt(position uint64) ID { return ID(s.store + position) }
