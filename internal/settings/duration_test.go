package settings

import (
	"testing"
	"time"
)

func TestDurationsAreReadAndWritten(t *testing.T) {
	for _, c := range []struct {
		text  string
		want  time.Duration
		shown string
	}{
		{"0", 0, "0s"},
		{"30", 30 * time.Second, "30s"},
		{"0.25", 250 * time.Millisecond, "250ms"},
		{"1e3", 1000 * time.Second, "16m40s"},
		{"600s", 10 * time.Minute, "10m"},
		{"90m", 90 * time.Minute, "1h30m"},
		{"48h", 2 * day, "2d"},
		{"1d12h", 36 * time.Hour, "1d12h"},
		{"-25h", -25 * time.Hour, "-25h"},
	} {
		if got, err := ParseDuration(c.text); err != nil || time.Duration(got) != c.want || got.String() != c.shown {
			t.Errorf("%q: got %v, %v; want %s", c.text, got, err, c.shown)
		}
	}
	for _, text := range []string{"", "d", "1.5d", "1d-1h", "1d5", "1,5s", "1.2.3", "NaN", "1e300", "99999d", "0x10", "5 s"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q was taken for %v", text, got)
		}
	}
}

func FuzzParseDuration(f *testing.F) {
	f.Add("1d2h3m4.5s")
	f.Add("1.5e3")
	f.Fuzz(func(t *testing.T, text string) {
		d, err := ParseDuration(text)
		if err != nil {
			return
		}
		if again, err := ParseDuration(d.String()); err != nil || again != d {
			t.Fatalf("%q is %d, but its text %q is %d, %v", text, d, d, again, err)
		}
	})
}
