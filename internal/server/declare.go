package server

import (
	"fmt"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/api"
	"github.com/vowq/vowq/internal/queue"
)

// declare brings the broker in line with the config file's queues, topics and schedules.
func (s *Server) declare(b *broker.Broker) error {
	var list []broker.Declaration
	for _, d := range s.config.Declared {
		change := func(settings *queue.Settings) error {
			d.Settings.Apply(settings)
			return nil
		}
		var groups []broker.DeclaredGroup
		for _, g := range d.Groups {
			groups = append(groups, broker.DeclaredGroup{Name: g.Name, Change: g.Change()})
		}
		list = append(list, broker.Declaration{
			Origin: d.Origin, Kind: d.Kind(), Name: d.Name, Change: change, Subscribers: d.Subscribers, Groups: groups,
		})
	}
	if err := b.Declare(list); err != nil {
		return err
	}
	return s.declareSchedules(b)
}

func (s *Server) declareSchedules(b *broker.Broker) error {
	var last broker.Commit
	for _, declared := range s.config.Schedules {
		plan, err := api.PlanOf(declared.Plan)
		if err == nil {
			last, err = b.DeclareSchedule(declared.Name, &plan)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", declared.Origin, err)
		}
	}
	return last.Wait()
}
