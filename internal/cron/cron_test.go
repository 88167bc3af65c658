package cron

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

var since = time.Date(2026, 1, 1, 0, 0, 10, 0, time.UTC)

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestOccurrences(t *testing.T) {
	for _, test := range []struct{ line, zone, after, want string }{
		{"0 9 * * Mon-FRI", "", "2026-01-02T09:00:00Z", "2026-01-05T09:00:00Z 2026-01-06T09:00:00Z"},
		{" 0\t0  ? JAN 7\r\n", "", "2026-01-20T00:00:00Z", "2026-01-25T00:00:00Z 2027-01-03T00:00:00Z"},
		{"0 0 13 * 5", "", "2026-01-08T00:00:00Z", "2026-01-09T00:00:00Z 2026-01-13T00:00:00Z 2026-01-16T00:00:00Z"},
		{"0 0 * * 6-7", "", "2026-01-01T00:00:00Z", "2026-01-03T00:00:00Z 2026-01-04T00:00:00Z 2026-01-10T00:00:00Z"},
		{"00 09 * * sat-sun", "", "2026-01-01T00:00:00Z", "2026-01-03T09:00:00Z 2026-01-04T09:00:00Z 2026-01-10T09:00:00Z"},
		{"0 0 1 * 0-7", "", "2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z 2026-01-03T00:00:00Z 2026-01-04T00:00:00Z"},
		{"0 0 * * 1-7/2", "", "2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z 2026-01-04T00:00:00Z 2026-01-05T00:00:00Z 2026-01-07T00:00:00Z"},
		{"0 22-1 * * *", "", "2026-01-01T22:00:00Z", "2026-01-01T23:00:00Z 2026-01-02T00:00:00Z 2026-01-02T01:00:00Z 2026-01-02T22:00:00Z"},
		{"0 0 29 2 *", "", "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z"},
		{"*/60 * * * *", "", "2026-01-01T00:00:00Z", "2026-01-01T01:00:00Z"},
		{"CRON_TZ=Asia/Tokyo @Daily", "", "2026-01-01T00:00:00Z", "2026-01-02T00:00:00+09:00"},
		{"@every 90s", "", "2026-01-01T00:01:40Z", "2026-01-01T00:03:10Z 2026-01-01T00:04:40Z"},
		{"@every 1d", "", "2025-12-30T12:00:00Z", "2025-12-31T00:00:10Z"},

		// A fixed hour that is skipped fires once, at the gap's end; one that comes twice fires the first time.
		{"15,45 2 * * *", "Europe/Berlin", "2026-03-28T12:00:00Z", "2026-03-29T03:00:00+02:00 2026-03-30T02:15:00+02:00"},
		{"30 2 * * *", "Europe/Berlin", "2026-10-24T12:00:00Z", "2026-10-25T02:30:00+02:00 2026-10-26T02:30:00+01:00"},
		{"30 * * * *", "Europe/Berlin", "2026-03-29T00:00:00Z", "2026-03-29T01:30:00+01:00 2026-03-29T03:30:00+02:00"},
		{"0,30 * * * *", "Europe/Berlin", "2026-10-25T00:15:00Z", "2026-10-25T02:30:00+02:00 2026-10-25T02:00:00+01:00 2026-10-25T02:30:00+01:00"},
		{"@daily", "Africa/Cairo", "2024-04-25T12:00:00Z", "2024-04-26T01:00:00+03:00 2024-04-27T00:00:00+03:00"},
		{"30 23 * * *", "Africa/Cairo", "2024-10-31T12:00:00Z", "2024-10-31T23:30:00+03:00 2024-11-01T23:30:00+02:00"},
		{"15 2 * * *", "Australia/Lord_Howe", "2024-10-05T00:00:00Z", "2024-10-06T02:30:00+11:00 2024-10-07T02:15:00+11:00"},
		{"45 1 * * *", "Australia/Lord_Howe", "2024-04-06T00:00:00Z", "2024-04-07T01:45:00+11:00 2024-04-08T01:45:00+10:30"},
		{"0 12 * * *", "Pacific/Apia", "2011-12-29T23:00:00Z", "2011-12-31T00:00:00+14:00 2011-12-31T12:00:00+14:00"},
		{"@daily", "Pacific/Apia", "2011-12-29T23:00:00Z", "2011-12-31T00:00:00+14:00 2012-01-01T00:00:00+14:00"},
		{"0 12 1 7 *", "America/New_York", "2100-01-01T00:00:00Z", "2100-07-01T12:00:00-04:00"},
		{"0 12 31 12 *", "America/New_York", "2104-01-01T00:00:00Z", "2104-12-31T12:00:00-05:00"},
	} {
		times, err := Parse(test.line, test.zone, since)
		if err != nil {
			t.Errorf("%q: %v", test.line, err)
			continue
		}
		start := at(t, test.after)
		last, want := start, strings.Fields(test.want)
		for _, text := range want {
			if last = times.Next(last); last.Format(time.RFC3339) != text {
				t.Errorf("%q in %q: got %s, want %s", test.line, test.zone, last.Format(time.RFC3339), text)
			}
		}
		if count, latest := times.Between(start, last, 1); int(count) != len(want) || len(latest) != 1 || !latest[0].Equal(last) {
			t.Errorf("%q in %q: counts %d, the latest being %v", test.line, test.zone, count, latest)
		}
	}
}

func TestCountingByDaysAgreesWithStepping(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, zone := range []string{"UTC", "Africa/Cairo", "Australia/Lord_Howe", "Pacific/Apia", "America/New_York"} {
		for _, line := range []string{"*/20 * * * *", "0,30 0-2,23 * * *", "@daily", "15 2 1 * sun", "@every 7h"} {
			times, err := Parse(line, zone, since)
			if err != nil {
				t.Fatal(err)
			}
			for range 10 {
				after := time.Date(2010, 1, 1, 0, 0, random.IntN(2*365*secondsInDay), 0, time.UTC)
				upTo, n := after.Add(time.Duration(random.Int64N(int64(400*24*time.Hour)))>>random.IntN(12)), random.IntN(50)
				var all []time.Time
				for next := range times.After(after) {
					if next.After(upTo) {
						break
					}
					all = append(all, next)
				}
				count, latest := times.Between(after, upTo, n)
				if int(count) != len(all) || !slices.EqualFunc(latest, all[max(0, len(all)-n):], time.Time.Equal) {
					t.Fatalf("%q in %s from %s to %s: counts %d of %d, the latest %d being %v", line, zone, after, upTo, count, len(all), n, latest)
				}
			}
		}
	}
}

func TestBadLinesNameTheirCause(t *testing.T) {
	for _, test := range [][3]string{
		{"0 0 0 * * *", "", "6 fields"}, {"", "", "0 fields"}, {"0 0 30 2 *", "", "never fires"}, {"61 * * * *", "", "61"},
		{"@daily", "Mars/Olympus", "not a time zone"}, {"@daily", "Local", "not a time zone"}, {"@reboot", "", "@reboot"}, {"@manual", "", "no times"},
		{"@daily", "right/Europe/Berlin", "not a time zone"}, {"0 0 * * * /bin/backup", "", "6 fields"},
		{"@every 90", "", "unit"}, {"@every 10ms", "", "a second"}, {"TZ=UTC @daily", "Europe/Paris", "give one"},
	} {
		if _, err := Parse(test[0], test[1], since); err == nil || !strings.Contains(err.Error(), test[2]) {
			t.Errorf("%q in %q: got %v, want %q", test[0], test[1], err, test[2])
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("*/5 1-3 ? jan,dec 7", int64(0))
	f.Add("CRON_TZ=Pacific/Apia @every 1h", int64(1325239200))
	f.Fuzz(func(t *testing.T, line string, second int64) {
		after := time.Unix(second%(1<<33), 0)
		if times, err := Parse(line, "", since); err == nil && !times.Next(after).After(after) {
			t.Fatalf("%q has nothing after %s", line, after)
		}
	})
}
