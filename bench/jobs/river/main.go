// Command river does with River what command load does with vowq, and reports once, in the same way.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

var (
	url      = flag.String("url", "", "of the database")
	duration = flag.Duration("duration", time.Second, "of the run")
)

const senders, handlers = 64, 500

type job struct{ Body string }

func (job) Kind() string { return "job" }

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	flag.Parse()
	if *url == "" {
		log.Fatal("-url is needed")
	}
	ctx := context.Background()
	config := must(pgxpool.ParseConfig(*url))
	config.MaxConns = 80 // one for each sender, and some for the worker
	pool := must(pgxpool.NewWithConfig(ctx, config))
	driver, quiet := riverpgxv5.New(pool), slog.New(slog.DiscardHandler)
	must(must(rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})).Migrate(ctx, rivermigrate.DirectionUp, nil))
	connectAll(ctx, pool)

	var sent, handled atomic.Int64
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[job]) error {
		handled.Add(1)
		return nil
	}))
	client := must(river.NewClient(driver, &river.Config{
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: handlers}}, Workers: workers,
		// With the defaults, River would fetch at most ten times a second.
		FetchCooldown: 2 * time.Millisecond, FetchPollInterval: 20 * time.Millisecond,
	}))
	must(0, client.Start(ctx))

	began := time.Now()
	for range senders {
		go func() {
			for args := (job{strings.Repeat("x", 256)}); ; sent.Add(1) {
				must(client.Insert(ctx, args, nil))
			}
		}()
	}
	time.Sleep(*duration)
	fmt.Println(time.Since(began).Seconds(), handled.Load(), sent.Load())
}

// connectAll keeps the start of PostgreSQL's processes out of the measured time.
func connectAll(ctx context.Context, pool *pgxpool.Pool) {
	for range pool.Config().MaxConns {
		defer must(pool.Acquire(ctx)).Release()
	}
}
