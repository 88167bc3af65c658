package measure

import (
	"math"
	"time"
)

const (
	// A window has this many beats if it can, and more if they take under fullWindow.
	windowBeats = 16
	fullWindow  = 30 * time.Second
	// A gap is a break between two spells of traffic if it is longer than minBreak,
	// and breakFactor times any other.
	minBreak    = 5 * time.Second
	breakFactor = 4
	// A beat that is bulkFactor times any other is a single load, and no part of a rate.
	bulkFactor = 10
	// A burst is a faster pace of its own once it has this many marks and lasts this long.
	spellMarks  = 5
	spellLength = 10 * time.Second
)

// A Pace is how fast a flow went, up to its last event.
//
// It is measured from beat to beat, where a beat is a lone event or a burst of
// them. A window of fixed length would hold now two slow jobs and now three, and
// its rate would jump by half.
type Pace struct {
	Rate   float64       // events a second
	Spread float64       // how far Rate may be off, going by the window's two halves
	Window time.Duration // from the first beat to the last
	Gaps   int           // between the beats; with none, nothing is known
	Rhythm time.Duration // the longest gap that recurs
}

// Pace measures f.
func (f Flow) Pace(now time.Duration) Pace {
	marks, rhythm := latestSpell(f.marks)
	var room [keptMarks]beat
	beats := beatsOf(room[:0], marks, rhythm/breakFactor)
	if len(beats) < 2 {
		return Pace{}
	}
	last := beats[len(beats)-1]
	if outlasts(last, beats[1:len(beats)-1]) { // the first may be the rest of an earlier pace
		return Flow{marks[len(marks)-last.marks:]}.Pace(now)
	}
	if unfinished := beats[len(beats)-2].marks > 1 && now-last.end <= rhythm/breakFactor; unfinished && len(beats) > 3 {
		beats = beats[:len(beats)-1]
	}
	for len(beats) > windowBeats+1 && lengthOf(beats[1:]) >= fullWindow {
		beats = beats[1:]
	}
	levelBulk(beats[1:])
	pace := Pace{Rate: rateOf(beats), Window: lengthOf(beats), Gaps: len(beats) - 1, Rhythm: rhythm}
	if middle := pace.Gaps / 2; middle > 0 {
		pace.Spread = math.Abs(rateOf(beats[:middle+1])-rateOf(beats[middle:])) / 2
	}
	return pace
}

// latestSpell drops what came before a break, and returns the longest gap that recurs in the rest.
func latestSpell(marks []mark) (_ []mark, rhythm time.Duration) {
	var longest, second time.Duration
	after := 0
	for i := 1; i < len(marks); i++ {
		if gap := marks[i].time() - marks[i-1].time(); gap > longest {
			longest, second, after = gap, longest, i
		} else {
			second = max(second, gap)
		}
	}
	switch {
	case second == 0:
		return marks, longest
	case longest > minBreak && longest > breakFactor*second:
		return latestSpell(marks[after:])
	}
	return marks, second
}

type beat struct {
	start, end time.Duration
	n          float64
	marks      int
}

// beatsOf joins marks that are no further apart than within.
func beatsOf(beats []beat, marks []mark, within time.Duration) []beat {
	for _, m := range marks {
		if len(beats) == 0 || m.time()-beats[len(beats)-1].end > within {
			beats = append(beats, beat{start: m.time()})
		}
		b := &beats[len(beats)-1]
		b.end, b.n, b.marks = m.time(), b.n+float64(m.n), b.marks+1
	}
	return beats
}

// outlasts reports whether a burst has gone on for so long that the traffic must have sped up.
func outlasts(burst beat, earlier []beat) bool {
	length := burst.end - burst.start
	for _, b := range earlier {
		if length <= 2*(b.end-b.start) {
			return false
		}
	}
	return burst.marks >= spellMarks && length >= spellLength
}

func levelBulk(beats []beat) {
	largest, second := &beats[0], 0.0
	for i := 1; i < len(beats); i++ {
		if b := &beats[i]; b.n > largest.n {
			largest, second = b, largest.n
		} else {
			second = max(second, b.n)
		}
	}
	if second > 0 && largest.n > bulkFactor*second {
		largest.n = second
	}
}

func lengthOf(beats []beat) time.Duration { return beats[len(beats)-1].end - beats[0].end }

// rateOf leaves out the first beat's events, which came before the window.
func rateOf(beats []beat) float64 {
	n := 0.0
	for _, b := range beats[1:] {
		n += b.n
	}
	return n / lengthOf(beats).Seconds()
}
