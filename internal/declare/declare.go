// Package declare describes the queues, topics and schedules that a config file asks for.
// Package config reads them, and package server has the broker create them.
package declare

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/settings"
	"github.com/vowq/vowq/internal/wire"
)

// Declarations are queues and topics that every start creates or brings in
// line. Messages, settings that they do not name, and everything that they do
// not declare stay as they are.
type Declarations []Declaration

// A Declaration is one queue or topic.
type Declaration struct {
	Origin      string // file and line, for errors
	Topic       bool
	Name        string
	Settings    settings.Change
	Subscribers []string // queues, if it is a topic
	Groups      []Group  // if it is a queue
}

// A Schedule is put at every start. That leaves its position and a pause as they are.
type Schedule struct {
	Origin string // file and line, for errors
	Name   string
	Plan   wire.Plan
}

// A Group is a part of one group's override. What is nil stays as it is, so
// that a restart does not end a pause that an operator began.
type Group struct {
	Name        string
	Rate        *float64
	MaxInFlight *int
	MaxMessages *int64
	Paused      *bool
	PushURL     *string
	PushSecret  *string
}

// Change is what every start does to the group's override.
func (g *Group) Change() queue.GroupChange {
	return queue.GroupChange{
		Rate: g.Rate, MaxInFlight: g.MaxInFlight, MaxMessages: g.MaxMessages, Paused: g.Paused, PushURL: g.PushURL, PushSecret: g.PushSecret,
	}
}

// Check refuses what is wrong whatever the broker holds.
func (g *Group) Check() error {
	change := g.Change()
	return queue.CheckOverride(g.Name, change.Apply(queue.GroupOverride{}))
}

// HoldsSecrets reports whether it has something that the broker never shows.
func (d *Declaration) HoldsSecrets() bool {
	var v settings.Values
	d.Settings.Apply(&v)
	if v.PushSecret != "" || len(v.PushHeaders) > 0 || settings.ShowURL(v.PushURL) != v.PushURL {
		return true
	}
	return slices.ContainsFunc(d.Groups, func(g Group) bool {
		change := g.Change()
		o := change.Apply(queue.GroupOverride{})
		return o.Shown() != o
	})
}

// Kind says whether it is a queue or a topic.
func (d *Declaration) Kind() queue.Kind {
	if d.Topic {
		return queue.Topic
	}
	return queue.Queue
}

// Check refuses what is wrong whatever the broker holds.
func (d *Declaration) Check() error {
	err := cmp.Or(queue.CheckName(d.Kind(), d.Name), d.Settings.Check(d.Kind().Scope()))
	if err == nil && len(d.Settings.PushHeaders) > 0 && d.Settings.PushURL == nil {
		return errors.New("push_headers needs push_url beside it, or each start would send them to whatever URL the queue has been given")
	}
	return err
}

// Apply is what every start does to the settings. A file has no way to remove one
// header, so its push_headers are the only ones that a URL of another origin gets.
func (d *Declaration) Apply(s *queue.Settings) error {
	if d.Settings.PushHeaders != nil && len(d.Settings.HeadersTakenAlong(s)) > 0 {
		s.PushHeaders = map[string]string{}
	}
	if err := queue.ApplyChange(s, &d.Settings); err != nil {
		return fmt.Errorf("%w (push_headers = {} removes all)", err)
	}
	return nil
}
