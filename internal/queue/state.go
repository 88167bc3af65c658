package queue

import "slices"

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

// Size estimates a checkpoint's bytes, for the disk's reserve.
func (s *State) Size() (size int64) {
	const forQueue, forPlain, forPacked, forTracked, forKey = 1024, 8, 12, 80, 48
	for _, q := range s.byID {
		size += int64(forQueue + q.packedSize()*forPlain + (q.packedSize()-q.packed[plainBacklog].size)*forPacked + q.messages.size*forTracked +
			(q.keys.size+q.groupTimes.size)*forKey + len(q.Overheard)*forKey + q.groups.size + q.headerText + q.taskText() + q.detailText)
	}
	return size + int64(s.scheduleText)
}

func (s *State) lookup(kind Kind, name string) (*queue, error) {
	if q := s.byName[kind][name]; q != nil {
		return q, nil
	}
	return nil, refuse(ErrNotFound, "%s %.300q does not exist", kind, name)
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

func (s *State) touch(q *queue) {
	if s.touched != nil {
		s.touched(q)
	}
}

func (s *State) idAt(position uint64) ID { return ID(s.store + position) }
