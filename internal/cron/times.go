package cron

import (
	"iter"
	"slices"
	"time"
)

const (
	secondsInDay = 24 * 60 * 60
	// A line that fires at all does so within this many days: 29 February can be eight years away.
	longestWait = 9 * 366

	everyHour   = 1<<24 - 1
	wildcardBit = 1 << 63 // the library's mark on a field that is * or ?
)

// Next returns the first occurrence after a time.
func (t *Times) Next(after time.Time) time.Time {
	for next := range t.After(after) {
		return next
	}
	return time.Time{}
}

// After is an iterator over the occurrences after a time, in the schedule's zone.
func (t *Times) After(after time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		if t.fields == nil {
			for next := t.lastBy(after).Add(t.interval); yield(next.In(t.zone)); {
				next = next.Add(t.interval)
			}
			return
		}
		// A day's last occurrence can fall on the next, when the clocks skip midnight.
		year, month, day := after.In(t.zone).Date()
		date, last := time.Date(year, month, day-2, 0, 0, 0, 0, time.UTC), after.Unix()
		var seconds []int64
		for empty := 0; empty < longestWait; empty, date = empty+1, date.AddDate(0, 0, 1) {
			if !t.firesOn(date) {
				continue
			}
			empty, seconds = 0, t.onDay(seconds[:0], date.Unix())
			for _, second := range seconds {
				if second > last && !yield(time.Unix(second, 0).In(t.zone)) {
					return
				}
				last = max(last, second)
			}
		}
	}
}

// lastBy returns the latest step of an interval that is not after at. It counts in
// milliseconds, since a Duration spans only three centuries.
func (t *Times) lastBy(at time.Time) time.Time {
	step := t.interval.Milliseconds()
	past := ((at.UnixMilli()-t.since.UnixMilli())%step + step) % step
	return time.UnixMilli(at.UnixMilli() - past)
}

// Between counts the occurrences after one time and up to another, and returns the latest n of them.
func (t *Times) Between(after, upTo time.Time, n int) (count uint64, latest []time.Time) {
	if t.fields == nil {
		all := max(0, (t.lastBy(upTo).UnixMilli()-t.lastBy(after).UnixMilli())/t.interval.Milliseconds())
		if passed := all - int64(n); passed > 0 {
			count, after = uint64(passed), time.UnixMilli(t.lastBy(after).UnixMilli()+passed*t.interval.Milliseconds())
		}
	}
	for next := range t.After(after) {
		if next.After(upTo) {
			break
		}
		count, latest = count+1, append(latest, next)
		latest = latest[max(0, len(latest)-n):]
	}
	return count, latest
}

func has(field uint64, value int) bool { return field>>value&1 != 0 }

// firesOn takes a civil date as that date in UTC. Two restricted day fields mean either.
func (t *Times) firesOn(date time.Time) bool {
	f := t.fields
	_, month, day := date.Date()
	inMonth, inWeek := has(f.Dom, day), has(f.Dow, int(date.Weekday()))
	if (f.Dom|f.Dow)&wildcardBit != 0 {
		return has(f.Month, int(month)) && inMonth && inWeek
	}
	return has(f.Month, int(month)) && (inMonth || inWeek)
}

// onDay appends, in order, the Unix times of one civil day's occurrences. Civil
// times are written as if they were UTC.
func (t *Times) onDay(seconds []int64, midnight int64) []int64 {
	// No zone is a day away from UTC, and none changes twice in three days.
	early := time.Unix(midnight-secondsInDay, 0).In(t.zone)
	_, change := early.ZoneBounds()
	_, before := early.Zone()
	changes := !change.IsZero() && change.Unix() < midnight+2*secondsInDay
	for hour := range 24 {
		for minute := 0; minute < 60 && has(t.fields.Hour, hour); minute++ {
			switch civil := midnight + int64(hour*3600+minute*60); {
			case !has(t.fields.Minute, minute):
			case changes:
				seconds = t.nearChange(seconds, civil, int64(before), change)
			default:
				seconds = append(seconds, civil-int64(before))
			}
		}
	}
	if changes {
		slices.Sort(seconds)
	}
	return seconds
}

// nearChange appends when a civil time fires if the clocks change that day. A
// fixed hour fires once: the first time if it comes twice, and at the end of the
// gap if it is skipped. Every hour follows elapsed time instead.
func (t *Times) nearChange(seconds []int64, civil, offsetBefore int64, change time.Time) []int64 {
	_, offsetAfter := change.Zone()
	first, second := civil-offsetBefore, civil-int64(offsetAfter)
	comesBefore, comesAfter, fixed := first < change.Unix(), second >= change.Unix(), t.fields.Hour&everyHour != everyHour
	if comesBefore {
		seconds = append(seconds, first)
	}
	if comesAfter && (!comesBefore || !fixed) {
		seconds = append(seconds, second)
	}
	if !comesBefore && !comesAfter && fixed {
		seconds = append(seconds, change.Unix())
	}
	return seconds
}
