package queue

import (
	"slices"
	"time"
)

// State is every queue and topic of one store. It is not safe for concurrent use.
type State struct {
	totals
	store    uint64
	byID     map[uint64]*queue
	byName   [kinds]map[string]*queue
	roster   roster
	names    [kinds][]string     // sorted
	sources  map[string][]string // by dead-letter queue: those that name it, sorted
	orphans  map[string][]*queue // by missing queue: the topics that wait for it
	released int64
	effort   time.Duration

	size       int64 // the sum of what the queues have measured
	unmeasured []*queue
	loading    bool // names and sources are sorted only at the end

	schedules    []*Schedule                 // by name
	scheduleText int                         // about how many bytes they take in a checkpoint
	refused      map[scheduleTarget][]string // the schedules whose send was refused, sorted

	touched func(*queue) // tells the Decider, if there is one
	now     Time         // the Decider's, if there is one; it only spares the lineup work

	historian Historian // or nil

	// For the fact that is being applied.
	reader        reader
	targets       []target
	finish        Finish
	changedGroups []changedGroup
}

// totals is what a checkpoint keeps beside the queues.
type totals struct {
	Clock  Moment `json:"clock"` // of the latest batch
	NextID uint64 `json:"next_id"`
	// Discarded counts the messages that went with their queue or topic.
	Discarded  uint64 `json:"discarded,omitzero"`
	Format     int    `json:"format,omitzero"`
	SigningKey string `json:"signing_key,omitzero"`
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
		refused: map[scheduleTarget][]string{},
	}
}

// Clock returns when the latest batch was sealed.
func (s *State) Clock() Moment { return s.totals.Clock }

// Released is a running total of the bytes of messages that left a queue. It
// tells when reclaiming is worth a try.
func (s *State) Released() int64 { return s.released }

func (s *State) lookup(kind Kind, name string) (*queue, error) {
	if q := s.byName[kind][name]; q != nil {
		return q, nil
	}
	return nil, refuse(ErrNotFound, "%s %.300q does not exist", kind, name)
}

func (s *State) addSource(q *queue) {
	if to := q.Settings.DeadLetter; to != "" {
		s.sources[to] = s.withName(s.sources[to], q.Name)
	}
}

func (s *State) removeSource(q *queue) {
	to := q.Settings.DeadLetter
	if s.sources[to] = withoutName(s.sources[to], q.Name); len(s.sources[to]) == 0 {
		delete(s.sources, to)
	}
}

func (s *State) withName(names []string, name string) []string {
	if s.loading {
		return append(names, name)
	}
	i, _ := slices.BinarySearch(names, name)
	return slices.Insert(names, i, name)
}

func withoutName(names []string, name string) []string {
	if i, found := slices.BinarySearch(names, name); found {
		return slices.Delete(names, i, i+1)
	}
	return names
}

// touch has to go with every change of a queue.
func (s *State) touch(q *queue) {
	if s.roster.thaw(q); !q.unmeasured {
		q.unmeasured, s.unmeasured = true, append(s.unmeasured, q)
	}
	if s.touched != nil {
		s.touched(q)
	}
}

func (s *State) idAt(position uint64) ID { return ID(s.store + position) }
