package main

import (
	"context"
	"time"
)

// sabotage kills the workers while they are calling the provider, and the
// broker once under way and once with most of the backlog in it. Each is started
// again at once, as a supervisor would.
func (s *sale) sabotage(ctx context.Context) error {
	script := []struct {
		at time.Duration
		do func(context.Context) error
	}{
		{3 * time.Second, s.killBroker},
		{outageStart, s.say("the provider goes down")},
		{outageEnd - 20*time.Second, s.killBroker},
		{outageEnd, s.say("the provider is back")},
		{outageEnd + 10*time.Second, s.killWorker},
		{outageEnd + 20*time.Second, s.killWorker},
		{outageEnd + 30*time.Second, s.killWorker},
	}
	for _, step := range script {
		if err := s.clock.waitUntil(ctx, step.at); err != nil {
			return err
		}
		if err := step.do(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *sale) killBroker(ctx context.Context) error {
	s.chart.note("kill -9 the broker")
	s.broker.kill()
	s.result.BrokerKills++
	return s.startBroker(ctx)
}

func (s *sale) killWorker(ctx context.Context) error {
	s.chart.note("kill -9 a worker")
	i := s.result.WorkerKills % workers
	s.workers[i].kill()
	s.result.WorkerKills++
	return s.startWorker(ctx, i)
}

func (s *sale) say(event string) func(context.Context) error {
	return func(context.Context) error {
		s.chart.note(event)
		return nil
	}
}
