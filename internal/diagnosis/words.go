package diagnosis

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

func number[N int | int64 | uint64](n N) string {
	digits := fmt.Sprint(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func counted[N int | int64 | uint64](n N, noun string) string {
	return number(n) + " " + noun + either(n == 1, "", "s")
}

// span gives a duration in its two largest units.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	two := func(large time.Duration, largeName string, small time.Duration, smallName string) string {
		d = d.Round(small)
		if rest := int64(d % large / small); rest > 0 {
			return fmt.Sprintf("%d%s %d%s", int64(d/large), largeName, rest, smallName)
		}
		return fmt.Sprintf("%d%s", int64(d/large), largeName)
	}
	switch {
	case d >= day:
		return two(day, "d", time.Hour, "h")
	case d >= time.Hour:
		return two(time.Hour, "h", time.Minute, "m")
	case d >= time.Minute:
		return two(time.Minute, "m", time.Second, "s")
	case d >= time.Second:
		return d.Round(time.Second).String()
	}
	return max(d, time.Millisecond).Round(time.Millisecond).String()
}

// pace gives a rate in the unit in which it is at least one.
func pace(perSecond float64) string {
	n, unit := perSecond, "/s"
	for _, larger := range []string{"/min", "/h"} {
		if n < 0.95 {
			n, unit = n*60, larger
		}
	}
	if n >= 100 {
		return number(int64(math.Round(n))) + unit
	}
	return strconv.FormatFloat(math.Round(n*10)/10, 'f', -1, 64) + unit
}

// among names one of the culprits that the reader may see, and says how many more there are.
func (e *exam) among(c queue.Culprits) (text, name string) {
	i := slices.IndexFunc(c.Names, e.reader.Sees)
	if i < 0 {
		return counted(c.Count, "queue"), ""
	}
	return c.Names[i] + andOthers(c.Count, "queue"), c.Names[i]
}

func andOthers(all int, noun string) string {
	if all == 1 {
		return ""
	}
	return " and " + counted(all-1, "other "+noun)
}
