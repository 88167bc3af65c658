package api

import (
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/vowq/vowq/internal/wire"
)

func TestAScheduleShowsItsTimesAndRunsOnDemand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCaller(t)
		s := get[wire.Schedule](c, "PUT /v1/schedules/s", `{"cron": "30 2 * * *", "zone": "Europe/Berlin", "queue": "q", "message": {"body": "report", "priority": 1}}`)
		equal(t, "next", fmt.Sprint(len(s.Next), " ", s.Next[0].UTC()), "5 2000-01-01 01:30:00 +0000 UTC")
		s = get[wire.Schedule](c, "GET /v1/schedules/s?after=2026-03-28T12:00:00Z", "")
		equal(t, "after a time", s.Next[0].UTC().String(), "2026-03-29 01:00:00 +0000 UTC")

		c.ok("POST /v1/schedules/s/run", "")
		got := c.receive("")
		equal(t, "message", fmt.Sprintf("%s %d %s", *got.Body, got.Priority, got.Attributes["vowq.scheduled_for"].Value), "report 1 2000-01-01T00:00:00Z")
	})
}

func TestBadSchedulesNameTheirCause(t *testing.T) {
	c := newCaller(t)
	c.ok("PUT /v1/queues/ordered", `{"fifo": true}`)
	for body, text := range map[string]string{
		`{"cron": "@daily"}`:                                                 "either a queue or a topic",
		`{"cron": "0 0 30 2 *", "queue": "q"}`:                               "never fires",
		`{"cron": "@daily", "queue": "q", "catch_up": "some"}`:               "latest, all or none",
		`{"cron": "@daily", "queue": "q", "message": {"key": "k"}}`:          "no key",
		`{"cron": "@daily", "queue": "ordered", "message": {"priority": 1}}`: "FIFO",
	} {
		c.refused("PUT /v1/schedules/s", body, wire.Invalid, text)
	}
	c.refused("PUT /v1/schedules/s", `{"cron": "@daily", "queue": "none"}`, wire.NotFound, `"none"`)
	equal(t, "schedules", len(get[wire.ScheduleListing](c, "GET /v1/schedules", "").Schedules), 0)
}

func TestAScheduleBelongsToThoseWhoAdministerItsTarget(t *testing.T) {
	_, as := guarded(t, "admin=mine")
	root, mine := as("admin=*"), as("admin=mine")
	root.ok("PUT /v1/queues/mine", "")
	root.ok("PUT /v1/schedules/theirs", `{"cron": "@daily", "queue": "q"}`)
	mine.refused("PUT /v1/schedules/theirs", `{"cron": "@daily", "queue": "mine"}`, wire.Denied, "admin right")
	mine.ok("PUT /v1/schedules/own", `{"cron": "@daily", "queue": "mine"}`)
	equal(t, "listed", len(get[wire.ScheduleListing](mine, "GET /v1/schedules", "").Schedules), 1)
}
