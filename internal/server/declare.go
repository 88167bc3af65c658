package server

import (
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// declare brings the broker in line with the config file's queues and topics.
func (s *Server) declare(b *broker.Broker) error {
	var list []broker.Declaration
	for _, d := range s.config.Declared {
		change := func(settings *queue.Settings) error {
			d.Settings.Apply(settings)
			return nil
		}
		var groups []broker.DeclaredGroup
		for _, g := range d.Groups {
			groups = append(groups, broker.DeclaredGroup{Name: g.Name, Change: g.Apply})
		}
		list = append(list, broker.Declaration{
			Origin: d.Origin, Kind: d.Kind(), Name: d.Name, Change: change, Subscribers: d.Subscribers, Groups: groups,
		})
	}
	return b.Declare(list)
}
