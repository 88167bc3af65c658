// Package diagnosis says what is wrong with a queue or topic, and where its
// backlog is heading. It works from [queue.Signs] alone, so every reader gets the
// same answer, and none of it happens under the broker's lock.
//
// A finding rests on the present state wherever it can, so that it is there after
// a restart and gone once its cause is.
package diagnosis

import (
	"cmp"
	"slices"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

// A Reader is who asks. A diagnosis names nothing that its reader may not see.
type Reader interface {
	Sees(name string) bool        // a queue or topic
	Administers(name string) bool // and so may see its schedules
}

// Anyone is a Reader with every right.
type Anyone struct{}

// Sees is always true.
func (Anyone) Sees(string) bool { return true }

// Administers is always true.
func (Anyone) Administers(string) bool { return true }

const (
	ok       = "ok"
	note     = "note"
	warning  = "warning"
	critical = "critical"
)

func severity(level string) int { return slices.Index([]string{ok, note, warning, critical}, level) }

// titles has every code of a finding.
var titles = map[string]string{
	"disk_full":           "Disk full",
	"paused":              "Paused",
	"ungrouped_paused":    "Ungrouped messages paused",
	"push_failing":        "Push is failing",
	"work_failing":        "Work is failing",
	"waiting_to_retry":    "Waiting to retry",
	"timeout_too_short":   "Timeout shorter than the work",
	"timing_out":          "Deliveries time out",
	"workers_hang":        "Workers seem to hang",
	"no_receivers":        "No receivers",
	"falling_behind":      "Receivers fall behind",
	"has_grown":           "Backlog has grown",
	"at_rate":             "Held back by its rate",
	"at_max_in_flight":    "Held back by its cap",
	"group_paused":        "Group paused",
	"group_at_limit":      "Group at its limit",
	"waiting_in_order":    "Waiting in order",
	"full":                "Full",
	"group_full":          "Group full",
	"subscriber_full":     "Blocked by a full subscriber",
	"schedule_refused":    "Schedule refused",
	"cannot_dead_letter":  "Cannot dead-letter",
	"dead_letter_missing": "No dead-letter queue",
	"giving_up":           "Giving up on messages",
	"holds_dead_letters":  "Holds dead letters",
	"will_expire":         "Messages will expire",
	"losing_messages":     "Messages leave unworked",
	"redrive_running":     "Redrive running",
	"redrive_incomplete":  "Redrive left messages",
	"no_subscriptions":    "No subscriptions",
	"missing_queue":       "Subscribed queue is missing",
}

// An exam is one diagnosis in the making.
type exam struct {
	*queue.Signs
	reader   Reader
	outlook  wire.Outlook
	findings []wire.Finding
}

// Of works out a diagnosis.
func Of(signs *queue.Signs, reader Reader) wire.Diagnosis {
	e := exam{Signs: signs, reader: reader, findings: []wire.Finding{}}
	// Causes come before their effects, and stay so among findings of one level.
	e.diskFull()
	e.pushFailing()
	e.paused()
	if e.Kind == queue.Queue {
		e.failing()
		e.timingOut()
		e.hanging()
		e.unclaimed()
		e.outlook = e.lookAhead()
		e.heldGroups()
		e.heldBack()
		e.full()
		e.deadLetters()
		e.redrive()
	} else {
		e.outlook = e.lookAhead()
		e.subscribers()
		e.full()
	}
	e.refusedSchedules()
	e.losing()
	e.qualify(&e.outlook)
	slices.SortStableFunc(e.findings, func(a, b wire.Finding) int { return cmp.Compare(severity(b.Level), severity(a.Level)) })
	d := wire.Diagnosis{Level: ok, Summary: "OK", Findings: e.findings, Outlook: e.outlook}
	if len(d.Findings) > 0 {
		d.Level, d.Summary = d.Findings[0].Level, d.Findings[0].Title
	}
	return d
}

func (e *exam) add(f wire.Finding) {
	f.Title = titles[f.Code]
	e.findings = append(e.findings, f)
}

// found reports whether there is a finding of at least that level with one of the codes.
func (e *exam) found(level string, codes ...string) bool {
	return slices.ContainsFunc(e.findings, func(f wire.Finding) bool {
		return severity(f.Level) >= severity(level) && slices.Contains(codes, f.Code)
	})
}

func (e *exam) backlog() int { return e.Ready + e.InFlight + e.Delayed }

func either[T any](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}
