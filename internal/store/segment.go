package store

import (
	"errors"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/vowq/vowq/internal/store/layout"
)

// errRetired means that a segment left the list after a reader found it there.
var errRetired = errors.New("the segment was retired")

// segment is a file that holds the positions from start to end: all of them in a log
// file, and only those of live bodies in a pack.
type segment struct {
	name  string
	start uint64
	end   atomic.Uint64 // grows while this is the newest segment
	size  atomic.Int64  // of the file
	runs  int64         // entries in a pack's table; 0 for a log file

	// The outcome of the last survey, which holds while the same bodies are live.
	// Store.checkpointing guards both.
	fingerprint uint64
	packedSize  int64

	mu      sync.RWMutex // held while the file is read, so that it is not recycled meanwhile
	retired bool
}

func newSegment(suffix string, start, end uint64, size int64) *segment {
	g := &segment{name: layout.PositionName(start, suffix), start: start}
	g.end.Store(end)
	g.size.Store(size)
	return g
}

func (g *segment) isPack() bool { return g.runs > 0 }

// length is how many of the file's bytes mean something.
func (g *segment) length() int64 {
	if g.isPack() {
		return g.size.Load()
	}
	return int64(g.end.Load() - g.start)
}

// readAt opens the file for each read. Reads are large, and a backlog of any size then
// needs no file descriptors.
func (g *segment) readAt(d layout.Dir, p []byte, offset int64) (int, error) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	if g.retired {
		return 0, errRetired
	}
	return d.ReadAt(g.name, p, offset)
}

// retire waits for reads in progress, and turns later ones away.
func (g *segment) retire() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.retired = true
}

// segmentList holds the segments in log order. It is copied on write, so readers take no lock.
type segmentList struct {
	mu      sync.Mutex
	current atomic.Pointer[[]*segment]
}

func (l *segmentList) all() []*segment {
	if current := l.current.Load(); current != nil {
		return *current
	}
	return nil
}

// swap takes out one ascending set of segments and puts in another, as one step.
func (l *segmentList) swap(out []*segment, in ...*segment) {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := slices.DeleteFunc(slices.Clone(l.all()), func(g *segment) bool {
		// By its start, since an empty segment holds no position.
		i := sort.Search(len(out), func(i int) bool { return out[i].start >= g.start })
		return i < len(out) && out[i] == g
	})
	for _, g := range in {
		at := sort.Search(len(next), func(i int) bool { return next[i].start > g.start })
		next = slices.Insert(next, at, g)
	}
	l.current.Store(&next)
}

// find returns the segment that holds position, or nil.
func (l *segmentList) find(position uint64) *segment {
	all := l.all()
	if i := findSegment(all, position); i >= 0 {
		return all[i]
	}
	return nil
}

// findSegment returns the index of the segment that holds position, or -1.
func findSegment(segments []*segment, position uint64) int {
	i := sort.Search(len(segments), func(i int) bool { return segments[i].start > position }) - 1
	if i < 0 || position >= segments[i].end.Load() {
		return -1
	}
	return i
}
