package wire

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// A Time is written in RFC 3339, and read by [ParseTime].
type Time struct{ time.Time }

// UTC returns t as the API shows it.
func UTC(t time.Time) Time { return Time{t.UTC()} }

// typedTime captures the date, the time of day and the zone.
var typedTime = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[T ]([\d:.,]+) ?(Z|[-+][\d:]+)$`)

// ParseTime reads every time that a person types. It takes RFC 3339, and the
// variants that date and SQL print: a space for the T, and +0000 or +00 for the
// zone. It never guesses a missing zone.
func ParseTime(text string) (Time, error) {
	if parts := typedTime.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(text))); parts != nil {
		for _, zone := range []string{"Z07:00", "Z0700", "Z07"} {
			if t, err := time.Parse("2006-01-02T15:04:05"+zone, parts[1]+"T"+parts[2]+parts[3]); err == nil {
				if t.IsZero() { // the first instant of year 1, which would pass for no time at all
					t = t.Add(time.Nanosecond)
				}
				return Time{t}, nil
			}
		}
	}
	return Time{}, fmt.Errorf("%.40q is not a date and time with a zone, such as 2030-12-24T18:30:00Z or 2030-12-24 18:30:00+0100", text)
}

// UnmarshalJSON reads a string, and takes null for no time.
func (t *Time) UnmarshalJSON(data []byte) (err error) {
	text := string(data)
	if text == "null" {
		return nil
	}
	_ = json.Unmarshal(data, &text) // what is no string stays as it is, for the error to show
	*t, err = ParseTime(text)
	return err
}
