package server

import (
	"fmt"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/api"
	"github.com/vowq/vowq/internal/queue"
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
	Settings    wire.Change
	Subscribers []string // queues, if it is a topic
}

func (d *Declaration) kind() queue.Kind {
	if d.Topic {
		return queue.Topic
	}
	return queue.Queue
}

// Check refuses what is wrong whatever the broker holds.
func (d *Declaration) Check() error {
	settings := queue.DefaultSettings()
	api.Apply(&d.Settings, &settings)
	if err := queue.CheckName(d.kind(), d.Name); err != nil {
		return err
	}
	return settings.Check()
}

func (s *Server) declare(b *broker.Broker) error {
	if len(s.config.Declared) == 0 {
		return nil
	}
	return b.AtStart(func(decider *queue.Decider) error {
		// Everything exists before anything refers to it.
		for _, step := range []func(*Declaration, *queue.Decider) error{(*Declaration).create, (*Declaration).configure} {
			for _, d := range s.config.Declared {
				if err := step(&d, decider); err != nil {
					return fmt.Errorf("%s: %w", d.Origin, err)
				}
			}
		}
		return nil
	})
}

func (d *Declaration) create(decider *queue.Decider) error {
	settings := queue.DefaultSettings()
	settings.FIFO = d.Settings.FIFO != nil && *d.Settings.FIFO
	_, err := decider.Create(d.kind(), d.Name, settings)
	return err
}

func (d *Declaration) configure(decider *queue.Decider) error {
	err := decider.Configure(d.kind(), d.Name, func(s *queue.Settings) error {
		api.Apply(&d.Settings, s)
		return nil
	})
	if err != nil {
		return err
	}
	info, err := decider.Info(d.kind(), d.Name)
	subscribed := map[string]bool{} // these keep their attributes
	for _, sub := range info.Subscriptions {
		subscribed[sub.Queue] = true
	}
	for _, name := range d.Subscribers {
		if err == nil && !subscribed[name] {
			err = decider.Subscribe(d.Name, queue.Subscription{Queue: name})
		}
	}
	return err
}
