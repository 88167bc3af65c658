package config

import (
	"encoding/json"

	"github.com/vowq/vowq/internal/declare"
)

// addGroup reads a table such as [queues.emails.groups.acme].
func addGroup(table place, d *declare.Declaration) error {
	g := declare.Group{Name: table.name()}
	if err := g.Check(); err != nil {
		return table.errorf("%w", err)
	}
	err := table.each(func(p place) error {
		if _, isTable := p.value.(map[string]any); isTable {
			return p.errorf("a name that holds a dot goes in quotes, as in [queues.emails.groups.\"acme.com\"]")
		}
		var field any
		takes := "a whole number"
		switch p.word() {
		case "rate":
			field, takes = &g.Rate, "a number"
		case "max_in_flight":
			field = &g.MaxInFlight
		case "max_messages":
			field = &g.MaxMessages
		case "paused":
			field, takes = &g.Paused, "true or false"
		case "push_url":
			field, takes = &g.PushURL, "text in quotes"
		case "push_secret":
			field, takes = &g.PushSecret, "text in quotes"
		default:
			return p.errorf("unknown key; a group has rate, max_in_flight, max_messages, paused, push_url and push_secret")
		}
		if encoded, err := json.Marshal(p.value); err != nil || json.Unmarshal(encoded, field) != nil {
			return p.errorf("this takes %s", takes)
		}
		if err := g.Check(); err != nil {
			return p.errorf("%w", err)
		}
		return nil
	})
	d.Groups = append(d.Groups, g)
	return err
}
