package main

import (
	"context"
	"sync/atomic"
	"time"
)

// A clock tells the shop's time since the sale began.
type clock struct {
	speed   float64
	began   time.Time
	skipped atomic.Int64
}

func startClock(speed float64) *clock { return &clock{speed: speed, began: time.Now()} }

func (c *clock) now() time.Duration {
	return time.Duration(float64(time.Since(c.began))*c.speed) + time.Duration(c.skipped.Load())
}

func (c *clock) skip(d time.Duration) { c.skipped.Add(int64(d)) }

func (c *clock) waitUntil(ctx context.Context, t time.Duration) error {
	select {
	case <-time.After(time.Duration(float64(t-c.now()) / c.speed)):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
