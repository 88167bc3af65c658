// Command jobs measures what a program gets from the Go library, beside River on
// PostgreSQL and raw Redis. It is a module of its own, so that users of the
// library do not inherit River. docs/performance.md gives the method.
//
//	go -C bench/jobs run . [flags] [peers|lone|fifo|history|before|long ...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

var (
	duration = flag.Duration("duration", 5*time.Second, "of each timed run")
	rounds   = flag.Int("rounds", 3, "runs of each contender, taken in turns")
	long     = flag.Duration("long", 6*time.Minute, "of the run in the section \"long\"")
	groups   = flag.Int("groups", 10_000, "of the FIFO queue")
	parent   = flag.String("dir", "", "directory on the disk to measure (default: the temporary one)")
	release  = flag.String("release", "919259d08db6d7b49e397231005335dde915d437", "commit to compare with")
	postgres = flag.String("postgres", "", "directory of PostgreSQL's programs (default: Debian's newest)")
)

var sections = map[string]func(*bench) error{
	"peers": (*bench).peers, "lone": (*bench).lone, "fifo": (*bench).fifo, "history": (*bench).history, "before": (*bench).before, "long": (*bench).long,
}

// A bench is one run of the program.
type bench struct {
	ctx   context.Context // its end stops every process
	dir   string
	built map[string]string // the programs' paths
}

func main() {
	flag.Parse()
	if err := run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "jobs:", err)
		os.Exit(1)
	}
}

func run(names []string) error {
	if len(names) == 0 {
		names = []string{"peers"}
	}
	for _, name := range names {
		if sections[name] == nil {
			return fmt.Errorf("there is no section %q; there are peers, lone, fifo, history, before and long", name)
		}
	}
	if *rounds < 1 || *duration <= 0 || *long <= 0 || *groups < 1 {
		return errors.New("-rounds, -duration, -long and -groups must be above zero")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp(*parent, "vowq-jobs-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := &bench{ctx: ctx, dir: dir, built: map[string]string{}}
	for _, name := range names {
		if err := sections[name](b); err != nil {
			return err
		}
	}
	return nil
}
