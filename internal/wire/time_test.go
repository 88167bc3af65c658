package wire

import (
	"strings"
	"testing"
	"time"
)

func TestTimesAsPeopleTypeThem(t *testing.T) {
	want := time.Date(2030, 12, 24, 18, 30, 0, 0, time.UTC)
	for _, text := range []string{
		"2030-12-24T18:30:00Z", "2030-12-24t18:30:00z", "2030-12-24 18:30:00Z", "2030-12-24T18:30:00+0000",
		"2030-12-24 19:30:00 +0100", "2030-12-24 19:30:00+01", "2030-12-24T13:00:00.000-05:30", " 2030-12-24T18:30:00,0+00:00 ",
	} {
		var c Content
		if err := Decode([]byte(`{"sent_at": "`+text+`"}`), &c); err != nil || !c.SentAt.Equal(want) {
			t.Errorf("%q: got %v, %v", text, c.SentAt, err)
		}
	}
	if err := Decode([]byte(`{"sent_at": null}`), new(Content)); err != nil {
		t.Error(err)
	}
}

func TestABadTimeGetsAnExample(t *testing.T) {
	for _, value := range []string{`""`, `"tomorrow"`, `"2030-12-24"`, `"2030-12-24 18:30:00"`, `"2030-02-30T18:30:00Z"`, `"2030-12-24T18:30:00+1"`, `1924367400`, `{}`} {
		err := Decode([]byte(`{"ready_at": `+value+`}`), new(Delivery))
		if err == nil || !strings.Contains(err.Error(), "such as 2030-12-24T18:30:00Z") || strings.Contains(err.Error(), "2006") {
			t.Errorf("%s: %v", value, err)
		}
	}
}

func FuzzTime(f *testing.F) {
	f.Add("2030-12-24T18:30:00.5+01:00")
	f.Add("2030-12-24 18:30:00 -0000")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParseTime(text)
		if want, strictErr := time.Parse(time.RFC3339, text); strictErr == nil && (err != nil || !got.Equal(want)) {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	})
}
