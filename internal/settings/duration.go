package settings

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	day = 24 * time.Hour
	// maxDays keeps a sum of days and smaller units far from overflowing.
	maxDays = 36_500
)

// A Duration is written as a number of seconds, which every language can read.
// It is read from that, or from text with units such as "90s", "1h30m" or "7d".
type Duration time.Duration

var (
	bareSeconds = regexp.MustCompile(`^-?[0-9.]+([eE][-+]?[0-9]+)?$`)
	leadingDays = regexp.MustCompile(`^([0-9]{1,5})d([0-9].*)?$`)
)

// ParseDuration reads seconds, or text with units.
func ParseDuration(text string) (Duration, error) {
	days, rest := 0, text
	if bareSeconds.MatchString(text) {
		if seconds, err := strconv.ParseFloat(text, 64); err == nil {
			rest = strconv.FormatFloat(seconds, 'f', 9, 64) + "s"
		}
	} else if parts := leadingDays.FindStringSubmatch(text); parts != nil {
		days, _ = strconv.Atoi(parts[1]) // five digits at most
		if rest = parts[2]; rest == "" {
			rest = "0s"
		}
	}
	d, err := time.ParseDuration(rest)
	if err != nil || days > maxDays || d > time.Duration(maxDays-days)*day {
		return 0, fmt.Errorf("%.40q is not a duration of up to %d days, such as 30s, 1h30m or 7d", text, maxDays)
	}
	return Duration(time.Duration(days)*day + d), nil
}

// CheckUnit refuses a bare number that a person typed for a setting that needs a unit.
func (s *Setting) CheckUnit(text string) error {
	if number, _ := strconv.ParseFloat(text, 64); s.NeedsUnit && number != 0 && bareSeconds.MatchString(text) {
		return fmt.Errorf(`%s needs its unit, as in "%.20[2]sd" for days or "%.20[2]ss" for seconds`, s.Name, text)
	}
	return nil
}

// String gives the shortest text with units: "7d", "1h30m", "1.5s".
func (d Duration) String() string {
	days, rest := time.Duration(d)/day, time.Duration(d)%day
	if days <= 0 {
		rest = time.Duration(d)
	}
	text := rest.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	switch {
	case days <= 0:
		return text
	case rest == 0:
		return fmt.Sprintf("%dd", days)
	}
	return fmt.Sprintf("%dd%s", days, text)
}

// Set and Type make a Duration a command-line flag.
func (d *Duration) Set(text string) (err error) {
	*d, err = ParseDuration(text)
	return err
}

// Type names the flag's value in help texts.
func (*Duration) Type() string { return "duration" }

// MarshalJSON writes seconds.
func (d Duration) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, time.Duration(d).Seconds(), 'f', -1, 64), nil
}

// UnmarshalJSON reads a number or a string.
func (d *Duration) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		text = string(data)
	}
	return d.Set(text)
}
