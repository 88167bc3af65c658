package server

import (
	"fmt"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/declare"
	"github.com/vowq/vowq/internal/front/api"
)

// declarations are the config file's queues, topics and schedules, as one start or reload read them.
type declarations struct {
	list  []broker.Declaration
	index *declare.Index
}

func newDeclarations(config *Config) (*declarations, error) {
	var list []broker.Declaration
	for _, d := range config.Declared {
		var groups []broker.DeclaredGroup
		for _, g := range d.Groups {
			groups = append(groups, broker.DeclaredGroup{Name: g.Name, Change: g.Change()})
		}
		list = append(list, broker.Declaration{
			Origin: d.Origin, Kind: d.Kind(), Name: d.Name, Change: d.Apply, Subscribers: d.Subscribers, Groups: groups,
		})
	}
	for _, s := range config.Schedules {
		plan, err := api.PlanOf(s.Plan)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Origin, err)
		}
		list = append(list, broker.Declaration{Origin: s.Origin, Name: s.Name, Plan: &plan})
	}
	return &declarations{list, declare.NewIndex(config.Declared, config.Schedules)}, nil
}

func (s *Server) declaredIndex() *declare.Index { return s.declared.Load().index }

// declare brings the broker in line with the config file, up to the first refusal.
func (s *Server) declare(b *broker.Broker) error { return b.Declare(s.declared.Load().list) }

// declareAllOrNothing is for a start that a refusal ends.
func (s *Server) declareAllOrNothing(b *broker.Broker) error {
	if err := b.Rehearse(s.declared.Load().list); err != nil {
		return err
	}
	return s.declare(b)
}
