package main

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
)

const (
	sampleEvery = 500 * time.Millisecond
	// calmBacklog is two seconds of orders. Even a shop that keeps up has 28
	// emails under way.
	calmBacklog = 2 * orderRate
	// stallTimeout, in real time, is far beyond any backoff at the lowest speed.
	stallTimeout = 5 * time.Minute
)

// watch draws and measures the backlog until the sale is over and none is left.
func (s *sale) watch(ctx context.Context, over *atomic.Bool) error {
	closed := false // before the sample was taken
	return s.follow(ctx, func(now time.Duration, backlog int) bool {
		s.result.PeakBacklog = max(s.result.PeakBacklog, backlog)
		if now >= outageEnd && backlog <= calmBacklog && !s.drained.Swap(true) {
			s.result.DrainSeconds = math.Round((now - outageEnd).Seconds())
			s.chart.note("no backlog is left")
		}
		s.chart.draw(now, backlog)
		done := closed && backlog == 0
		closed = over.Load()
		return done
	})
}

// follow samples the backlog until done says so.
func (s *sale) follow(ctx context.Context, done func(now time.Duration, backlog int) bool) error {
	last, changed := 0, time.Now()
	for {
		backlog, err := s.backlog(ctx)
		if err != nil {
			return fmt.Errorf("measuring the backlog: %w", err)
		}
		now := s.clock.now()
		switch {
		case done(now, backlog):
			return nil
		case backlog != last || backlog == 0:
			last, changed = backlog, time.Now()
		case time.Since(changed) > stallTimeout:
			return fmt.Errorf("the backlog has stood at %d for %s", backlog, stallTimeout)
		}
		if err := s.clock.waitUntil(ctx, now.Truncate(sampleEvery)+sampleEvery); err != nil {
			return err
		}
	}
}

// backlog asks the outbox before the queue, so that it misses no message that
// is on its way from one to the other.
func (s *sale) backlog(ctx context.Context) (int, error) {
	answer, err := call(ctx, http.MethodGet, s.checkout.url+"/outbox", nil)
	if err != nil {
		return 0, err
	}
	waiting, err := strconv.Atoi(string(answer))
	if err != nil {
		return 0, err
	}
	info, err := s.queue.Info(ctx)
	return waiting + info.Ready + info.InFlight + info.Delayed, err
}
