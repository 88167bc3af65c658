// Package cron reads a schedule's times and says when they fall.
//
// A library parses the five fields. Stepping through them is done here, in civil
// time, because the rules for summer time are part of vowq's contract.
package cron

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a container may have no zones of its own

	library "github.com/netresearch/go-cron"

	"github.com/vowq/vowq/internal/settings"
)

// Limits of a line.
const (
	MaxLength   = 1024
	MinInterval = time.Second
	MaxInterval = 10 * 365 * 24 * time.Hour
)

// Times are the moments at which one schedule is due.
type Times struct {
	// Either the fields of a crontab line,
	fields *library.SpecSchedule
	zone   *time.Location
	// or every interval after since.
	interval time.Duration
	since    time.Time
}

var parser = library.MustNewParser(library.Minute | library.Hour | library.Dom | library.Month | library.Dow |
	library.Descriptor | library.DowOrDom | library.LenientSteps)

// Parse reads a line in a zone, which is UTC if it is empty. An "@every" counts from since.
func Parse(line, zone string, since time.Time) (*Times, error) {
	if len(line) > MaxLength || len(zone) > MaxLength {
		return nil, fmt.Errorf("cron and zone are at most %d bytes long", MaxLength)
	}
	words := strings.Fields(line)
	if len(words) > 0 {
		if variable, name, _ := strings.Cut(words[0], "="); strings.EqualFold(variable, "CRON_TZ") || strings.EqualFold(variable, "TZ") {
			if name = strings.Trim(name, `"'`); zone != "" && zone != name {
				return nil, fmt.Errorf("cron names the zone %.100q, and zone says %.100q: give one", name, zone)
			}
			zone, words = name, words[1:]
		}
	}
	location, err := loadZone(cmp.Or(zone, "UTC"))
	if err != nil {
		return nil, err
	}
	times := &Times{zone: location, since: since}
	if err := times.read(strings.Fields(strings.ToLower(strings.Join(words, " ")))); err != nil {
		return nil, fmt.Errorf("cron %.100q: %w", line, err)
	}
	return times, nil
}

func (t *Times) read(words []string) error {
	switch {
	case len(words) > 0 && words[0] == "@every":
		return t.readInterval(strings.Join(words[1:], ""))
	case len(words) == 5, len(words) == 1 && strings.HasPrefix(words[0], "@"):
	default:
		return fmt.Errorf("it has %d fields, and needs five: minute, hour, day of the month, month and day of the week; "+
			"for seconds write @every 30s", len(words))
	}
	parsed, err := parser.Parse(strings.Join(words, " "))
	if err != nil {
		return err
	}
	var isCrontab bool
	if t.fields, isCrontab = parsed.(*library.SpecSchedule); !isCrontab {
		return errors.New("it names no times")
	}
	if t.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return errors.New("it never fires, since none of its months has such a day")
	}
	return nil
}

func (t *Times) readInterval(text string) error {
	interval, err := settings.ParseDuration(text)
	t.interval = time.Duration(interval).Truncate(time.Millisecond)
	if err != nil || t.interval < MinInterval || t.interval > MaxInterval || strings.Trim(text, "0123456789.") == "" {
		return errors.New("@every takes a duration from a second to ten years, with its unit, as in @every 90s")
	}
	return nil
}

// zones spares each schedule a copy of its zone's rules. Only real names get in.
var zones sync.Map

func loadZone(name string) (*time.Location, error) {
	if zone, known := zones.Load(name); known {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	// "Local" would differ from node to node, and the others are files that only some systems have.
	if err != nil || name == "Local" || name == "localtime" || strings.HasPrefix(name, "posix") || strings.HasPrefix(name, "right/") ||
		strings.Contains(name, "//") || strings.Contains(name, "./") {
		return nil, fmt.Errorf("%.100q is not a time zone: use an IANA name, such as Europe/Berlin or UTC", name)
	}
	zones.Store(name, zone)
	return zone, nil
}
