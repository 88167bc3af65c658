package config

import (
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

const nightly = "[schedules.nightly]\ncron = '0 3 * * *'\nqueue = 'reports'\n"

func TestAScheduleIsRead(t *testing.T) {
	text := nightly + "Catch-Up = 'none'\nzone = 'Europe/Berlin'\nmessage = {body = 'go', delay = '1m', priority = -1, attributes = {Kind = 'Sales'}}"
	f, err := new(Reader).parse("f", []byte(text), new(pflag.FlagSet))
	if err != nil {
		t.Fatal(err)
	}
	s := f.Schedules[0]
	if m := s.Plan.Message; s.Name != "nightly" || s.Plan.CatchUp != "none" || s.Plan.Zone != "Europe/Berlin" || s.Plan.Queue != "reports" ||
		*m.Body != "go" || time.Duration(*m.Delay) != time.Minute || m.Priority != -1 || string(m.Attributes["Kind"].Value) != "Sales" {
		t.Errorf("got %+v", s)
	}
}

func TestABadScheduleNamesItsLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		nightly + "zone = 'Berlin'":                       `f:1: schedules.nightly: "Berlin" is not a time zone`,
		nightly + "topic = 't'":                           "either a queue or a topic",
		nightly + "body = 'go'":                           "f:4: schedules.nightly.body: unknown key",
		nightly + "message.key = 'k'":                     "f:4: schedules.nightly.message.key: unknown key",
		nightly + "message.body = {a = 1}":                "takes text in quotes",
		nightly + "message.priority = 7":                  "priority is -2 to 2",
		"[schedules.a.b]\ncron = '@daily'":                "goes in quotes",
		"[schedules.a]\nqueue = 'q'\ncron = '0 0 30 2 *'": "never fires",
	} {
		if _, err := new(Reader).parse("f", []byte(text), new(pflag.FlagSet)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %s", text, err, want)
		}
	}
}
