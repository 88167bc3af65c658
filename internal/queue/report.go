package queue

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vowq/vowq/internal/settings"
)

// A Report tells of one administrative change, for the log. The Decider method
// that makes the change also makes its report, so no caller can forget to. A call
// that changes nothing has none. It never holds a secret or any part of a message.
type Report struct {
	Action  string
	Subject string   // what Name is the name of, such as "queue"
	Name    string   // may be empty, with Subject
	Details []string // names and values in turn
	// Messages is how many it has touched. CountMessages, if set, tells that in its place: it is
	// slow, and needs no lock.
	Messages      int
	CountMessages func() int
	Ephemeral     bool // it is about something that comes and goes with its consumers
}

// TakeReports returns the reports since it was last called.
func (d *Decider) TakeReports() []Report {
	reports := d.reports
	d.reports = nil
	return reports
}

// report returns the new report, for the caller to add to at once.
func (d *Decider) report(action string, q *queue, messages int, details ...string) *Report {
	d.reports = append(d.reports, Report{
		Action: action, Subject: q.Kind.String(), Name: q.Name, Details: details, Messages: messages, Ephemeral: q.Settings.Ephemeral,
	})
	return &d.reports[len(d.reports)-1]
}

// reportSettings comes before the change.
func (d *Decider) reportSettings(q *queue, next *Settings) {
	var count func() int
	if was := q.Settings.Retention; next.Retention > 0 && (was == 0 || next.Retention < was) {
		count = d.counterOfExpired(q, next.Retention)
	}
	d.report("set", q, 0, "changed", changedSettings(&q.Settings, next)).CountMessages = count
}

// reportOverride comes before the change.
func (d *Decider) reportOverride(q *queue, group string, next GroupOverride) {
	var before GroupOverride
	if old, found := q.overrides.get(groupHash(group), 0); found {
		before = old.GroupOverride
	}
	if changed := difference(before, next, showPlain); changed != "" {
		d.report("set group", q, 0, "group", group, "changed", changed)
	}
}

// reportResume adds nothing to a call that has also changed the group's override.
func (d *Decider) reportResume(q *queue, hash uint64) {
	if len(d.reports) == 0 {
		d.report("resume group", q, 0, "group", q.labelOf(valueOr(q.byHash[hash], group{}).number).name)
	}
}

func (d *Decider) reportSubscription(action string, topic *queue, name string) {
	r := d.report(action, topic, 0, "queue", name)
	if q := d.state.byName[Queue][name]; q != nil {
		r.Ephemeral = r.Ephemeral || q.Settings.Ephemeral
	}
}

// reportTask counts what a new task has to move, and what a cancelled one has moved.
func (d *Decider) reportTask(q *queue, replay bool, task *Redrive) {
	action, messages := "redrive", task.Total
	if replay {
		action = "replay"
	}
	if task.Status == RedriveCancelled {
		action, messages = "cancel "+action, task.Moved
	}
	d.report(action, q, int(messages), "to", task.To, "filtered", strconv.FormatBool(task.Filtered))
}

// reportSchedule comes before the change.
func (d *Decider) reportSchedule(next *Schedule) {
	action, details := "create", []string{next.Kind.String(), next.Target, "cron", next.Cron}
	switch old, err := d.Schedule(next.Name); {
	case err != nil:
	case old.Paused == next.Paused:
		action, details = "set", append(details, "changed", difference(&old.Plan, &next.Plan, func(string, json.RawMessage) string { return "" }))
	case next.Paused:
		action = "pause"
	default:
		action = "resume"
	}
	d.reports = append(d.reports, Report{Action: action, Subject: "schedule", Name: next.Name, Details: details})
}

// changedSettings gives values only for the types that cannot hold a secret.
func changedSettings(before, after *Settings) string {
	return difference(before, after, func(name string, value json.RawMessage) string {
		i := slices.IndexFunc(settings.All, func(s settings.Setting) bool { return s.Name == name })
		if i < 0 {
			return ""
		}
		switch settings.All[i].Type {
		case settings.Period:
			nanoseconds, _ := strconv.ParseInt(string(value), 10, 64) // an absent one is zero
			return settings.Duration(nanoseconds).String()
		case settings.Count, settings.Size, settings.Rate:
			return cmp.Or(string(value), "0")
		case settings.Switch:
			return cmp.Or(string(value), "false")
		case settings.QueueName:
			return cmp.Or(strings.Trim(string(value), `"`), "none")
		}
		return ""
	})
}

// showPlain shows numbers and switches.
func showPlain(name string, value json.RawMessage) string {
	switch {
	case value == nil && name == "paused":
		return "false"
	case value == nil:
		return "unset"
	case strings.ContainsAny(string(value[:1]), `"{[`):
		return ""
	}
	return string(value)
}

// difference lists the JSON fields in which two structs differ, as in "rate 5 -> 10, tags".
// A field gets its values only if show gives both. An absent field's value is nil.
func difference(before, after any, show func(name string, value json.RawMessage) string) string {
	fieldsOf := func(v any) (fields map[string]json.RawMessage) {
		encoded, _ := json.Marshal(v) // these are stored as JSON, so neither call fails
		_ = json.Unmarshal(encoded, &fields)
		return fields
	}
	old, next := fieldsOf(before), fieldsOf(after)
	either := maps.Clone(old)
	maps.Copy(either, next)
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(either)) {
		if bytes.Equal(old[name], next[name]) {
			continue
		}
		if was, is := show(name, old[name]), show(name, next[name]); was != "" && is != "" {
			name += " " + was + " -> " + is
		}
		changed = append(changed, name)
	}
	return strings.Join(changed, ", ")
}
