package measure

import (
	"math"
	"slices"
	"time"
)

const (
	tick           = 100 * time.Millisecond
	ticksPerSecond = uint32(time.Second / tick)
	// keptMarks bounds a flow's memory, at 8 bytes each.
	keptMarks = 48
)

// A mark is the events of one second, and the tick of the last of them.
type mark struct{ at, n uint32 }

func (m mark) time() time.Duration { return time.Duration(m.at) * tick }

// A Flow remembers the latest seconds in which one kind of event happened. So it
// reaches back under a minute when they are frequent, and hours when they are
// rare, and costs nothing in between. Its times count from any fixed moment.
type Flow struct{ marks []mark }

// Add counts n events. now never goes back.
func (f *Flow) Add(now time.Duration, n uint32) {
	at := uint32(now / tick)
	if last := len(f.marks) - 1; last >= 0 && f.marks[last].at/ticksPerSecond == at/ticksPerSecond {
		f.marks[last] = mark{at, f.marks[last].n + n}
		return
	}
	if len(f.marks) == keptMarks {
		f.marks = slices.Delete(f.marks, 0, 1)
	}
	f.marks = append(f.marks, mark{at, n})
}

// Clone returns a copy that later events leave alone.
func (f Flow) Clone() Flow { return Flow{slices.Clone(f.marks)} }

// Since returns the part of f from a time on.
func (f Flow) Since(from time.Duration) Flow {
	i := len(f.marks)
	for i > 0 && f.marks[i-1].time() >= from.Truncate(tick) {
		i--
	}
	return Flow{f.marks[i:]}
}

// Count is the number of events.
func (f Flow) Count() (n int) {
	for _, m := range f.marks {
		n += int(m.n)
	}
	return n
}

// Silence is the time since the last event, or the longest Duration if there was none.
func (f Flow) Silence(now time.Duration) time.Duration {
	if len(f.marks) == 0 {
		return math.MaxInt64
	}
	return now - f.marks[len(f.marks)-1].time()
}

// Reach is the time from which f has forgotten nothing.
func (f Flow) Reach() time.Duration {
	if len(f.marks) < keptMarks {
		return 0
	}
	return f.marks[0].time().Truncate(time.Second)
}
