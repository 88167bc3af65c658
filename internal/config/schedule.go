package config

import (
	"encoding/json"
	"time"

	"github.com/vowq/vowq/internal/cron"
	"github.com/vowq/vowq/internal/declare"
	"github.com/vowq/vowq/internal/wire"
)

// addSchedule reads a table such as [schedules.nightly].
func (f *File) addSchedule(table place) error {
	s := declare.Schedule{Origin: table.origin(), Name: table.name()}
	plan := &s.Plan
	texts := map[string]*string{"cron": &plan.Cron, "zone": &plan.Zone, "catch_up": &plan.CatchUp, "queue": &plan.Queue, "topic": &plan.Topic}
	err := table.each(func(p place) (err error) {
		switch _, isTable := p.value.(map[string]any); {
		case p.word() == "message":
			return p.each(func(p place) error { return setMessageField(p, &plan.Message) })
		case texts[p.word()] != nil:
			*texts[p.word()], err = p.text()
			return err
		case isTable:
			return p.errorf("a name that holds a dot goes in quotes, as in [schedules.\"reports.nightly\"]")
		}
		return p.errorf("unknown key; a schedule has cron, zone, catch_up, queue or topic, and message, as in message.body = \"text\"")
	})
	if err != nil {
		return err
	}
	if (plan.Queue == "") == (plan.Topic == "") {
		return table.errorf("a schedule sends to either a queue or a topic")
	}
	if _, err = cron.Parse(plan.Cron, plan.Zone, time.Time{}); err == nil {
		err = plan.Message.Check()
	}
	if err != nil {
		return table.errorf("%w", err)
	}
	f.Schedules = append(f.Schedules, s)
	return nil
}

// setMessageField goes through JSON, so that a value means what it does in /v1.
func setMessageField(p place, m *wire.Message) error {
	const text, duration = "text in quotes", `a duration, such as "90s"`
	field, known := map[string]struct {
		into  any
		takes string
	}{
		"body": {&m.Body, text}, "body_base64": {&m.BodyBase64, "base64 in quotes"}, "attributes": {&m.Attributes, "a table of texts"},
		"group": {&m.Group, text}, "priority": {&m.Priority, "a whole number"}, "delay": {&m.Delay, duration},
		"unique": {&m.Unique, text}, "if_pending": {&m.IfPending, text}, "max_wait": {&m.MaxWait, duration},
	}[p.word()]
	if !known {
		return p.errorf("unknown key; a schedule's message has body or body_base64, attributes, group, priority, delay, unique, if_pending and max_wait")
	}
	if encoded, err := json.Marshal(p.value); err != nil || json.Unmarshal(encoded, field.into) != nil {
		return p.errorf("this takes %s", field.takes)
	}
	return nil
}
