package server

import (
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/declare"
	"github.com/vowq/vowq/internal/wire"
)

func TestACallerLearnsItsRightsAndWhatTheFilePutsBack(t *testing.T) {
	s := started(t, Config{
		Keys: []auth.Key{{ID: "shop", Secret: "hush", Grants: []auth.Grant{{Right: auth.Admin, Pattern: "q*"}, {Right: auth.Admin, Pattern: "t"}}}},
		Declared: declare.Declarations{
			{Name: "q", Settings: wire.Change{Rate: new(0.0), Tags: map[string]*string{"team": new("a")}}, Groups: []declare.Group{{Name: "acme", Rate: new(1.0)}}},
			{Name: "q-plain"}, {Name: "hidden"}, {Topic: true, Name: "t", Subscribers: []string{"q", "hidden"}},
		},
		Schedules: []declare.Schedule{{Name: "s", Plan: wire.Plan{Cron: "@daily", Queue: "q"}}},
	})
	for path, want := range map[string]string{
		"whoami":               `{"id":"shop","rights":{"admin":["q*","t"]}}`,
		"queues/q":             `"declared":["rate","tags.team"]`,
		"queues/q-plain":       `"declared":[]`,
		"queues/q/groups/acme": `"declared":["rate"]`,
		"topics":               `"declared":["subscribers.q"]`,
		"schedules/s":          `"declared":["cron","zone","catch_up","queue","message"]`,
	} {
		if _, got := fetch(t, "GET", s.URL()+"/v1/"+path, "", "Authorization", "Bearer shop:hush"); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
	if _, got := fetch(t, "PUT", s.URL()+"/v1/queues/q-other", "", "Authorization", "Bearer shop:hush"); strings.Contains(got, "declared") {
		t.Errorf("got %s", got)
	}
	if _, got := fetch(t, "GET", started(t, Config{}).URL()+"/v1/whoami", ""); !strings.Contains(got, `{"id":"","rights":{"admin":["*"]}}`) {
		t.Errorf("with no keys: %s", got)
	}
}
