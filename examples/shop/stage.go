package main

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
)

const workers = 3

// A stage is the shop's processes.
type stage struct {
	options
	fail func(error) // hears of a process that ends by itself

	broker, checkout *process
	workers          [workers]*process
	balancer         balancer // with --push
}

// startBroker also restarts it, with the same directory and address.
func (s *stage) startBroker(ctx context.Context) (err error) {
	address := cmp.Or(strings.TrimPrefix(s.BrokerURL, "http://"), anyPort)
	s.broker, err = start(ctx, s.fail, "broker", s.options,
		"serve", "--data", filepath.Join(s.Dir, "broker"), "--http", address, "--nsq-tcp", "off", "--nsq-http", "off",
		"--push-allow", "127.0.0.1")
	return err
}

// startWorker gives the worker its share of the sends.
func (s *stage) startWorker(ctx context.Context, i int) (err error) {
	o := s.options
	o.Sends = (s.Sends + i) / workers
	if s.workers[i], err = start(ctx, s.fail, "worker", o); err != nil || !s.Push {
		return err
	}
	return s.balancer.setWorker(i, s.workers[i].url)
}

func (s *stage) startShop(ctx context.Context) (err error) {
	for i := range s.workers {
		if err := s.startWorker(ctx, i); err != nil {
			return err
		}
	}
	s.checkout, err = start(ctx, s.fail, "checkout", s.options)
	return err
}

func (s *stage) killAll() {
	for _, p := range append(s.workers[:], s.checkout, s.broker) {
		p.kill()
	}
}
