package cron

import (
	"iter"
	"math/bits"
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
			empty = 0
			if offset, change := t.zoneOn(date.Unix()); change.IsZero() && date.Unix()-offset+secondsInDay <= last {
				continue
			}
			seconds = t.onDay(seconds[:0], date.Unix())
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
	count = t.Count(after, upTo)
	// After a long downtime or a leap of the clock, start shortly before the end.
	for span := int64(60); count > uint64(n); span *= 2 {
		if start := time.Unix(upTo.Unix()-span, 0); !start.After(after) {
			break
		} else if t.Count(start, upTo) >= uint64(n) {
			after = start
			break
		}
	}
	if count == 0 {
		return 0, nil
	}
	for next := range t.After(after) {
		if next.After(upTo) {
			break
		}
		latest = append(latest, next)
	}
	return count, latest[max(0, len(latest)-n):]
}

// Count counts the occurrences after one time and up to another. It takes a step for each day, not for each of them.
func (t *Times) Count(after, upTo time.Time) (count uint64) {
	if t.fields == nil {
		return uint64(max(0, (t.lastBy(upTo).UnixMilli()-t.lastBy(after).UnixMilli())/t.interval.Milliseconds()))
	}
	hours, minutes := t.fields.Hour&everyHour, t.fields.Minute&^wildcardBit
	year, month, day := after.In(t.zone).Date()
	last, end := after.Unix(), upTo.Unix()
	var seconds []int64
	for date := time.Date(year, month, day-2, 0, 0, 0, 0, time.UTC); date.Unix() < end+secondsInDay; date = date.AddDate(0, 0, 1) {
		if !t.firesOn(date) {
			continue
		}
		offset, change := t.zoneOn(date.Unix())
		switch start := date.Unix() - offset; {
		case change.IsZero() && (start > end || start+secondsInDay <= last):
		case change.IsZero() && start > last && start+secondsInDay <= end:
			count += uint64(bits.OnesCount64(hours) * bits.OnesCount64(minutes))
		default:
			seconds = t.onDay(seconds[:0], date.Unix())
			for _, second := range seconds {
				if second > last && second <= end {
					count, last = count+1, second
				}
			}
		}
	}
	return count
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

// zoneOn returns the zone's offset before a civil day, and when it changes if that is near the day.
func (t *Times) zoneOn(midnight int64) (offset int64, change time.Time) {
	// No zone is a day away from UTC, and none changes twice in three days.
	early := time.Unix(midnight-secondsInDay, 0).In(t.zone)
	_, before := early.Zone()
	if _, change = early.ZoneBounds(); change.Unix() >= midnight+2*secondsInDay {
		change = time.Time{}
	}
	return int64(before), change
}

// onDay appends, in order, the Unix times of one civil day's occurrences. Civil
// times are written as if they were UTC.
func (t *Times) onDay(seconds []int64, midnight int64) []int64 {
	before, change := t.zoneOn(midnight)
	changes := !change.IsZero()
	for hour := range 24 {
		for minute := 0; minute < 60 && has(t.fields.Hour, hour); minute++ {
			switch civil := midnight + int64(hour*3600+minute*60); {
			case !has(t.fields.Minute, minute):
			case changes:
				seconds = t.nearChange(seconds, civil, before, change)
			default:
				seconds = append(seconds, civil-before)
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
