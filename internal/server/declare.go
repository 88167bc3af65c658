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
		list = append(list, broker.Declaration{
			Origin: d.Origin, Kind: d.Kind(), Name: d.Name, Change: change, Subscribers: d.Subscribers,
		})
	}
	return b.Declare(list)
}
