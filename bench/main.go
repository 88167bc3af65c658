// Command bench measures vowq beside its peers, on loopback and on one disk.
// docs/performance.md gives the method and the figures.
//
//	go run ./bench [flags] [section ...]
//
// -h lists the sections.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"
)

var (
	duration = flag.Duration("duration", 2*time.Second, "of each timed run")
	rounds   = flag.Int("rounds", 3, "runs of each contender, taken in turns")
	parent   = flag.String("dir", "", "directory on the disk to measure (default: the temporary one)")
	only     = flag.String("only", "", "regular expression for the shapes to run")
	without  = flag.String("without", "^$", "regular expression for the peers to leave out")
	backlogs = flag.String("backlogs", "200000,2000000,20000000", "waiting messages at which to measure")
	sizes    = flag.String("sizes", "100000,1000000", "waiting messages at which to measure tenants and searches")
	finished = flag.String("finished", "1000000,10000000", "finished messages at which to measure the history")
	against  = flag.String("against", "", "another vowq binary, such as a release, to take turns with in speed, http, scale and links")
)

type section struct {
	name string
	run  func(*bench)
}

var sections = []section{
	{"speed", (*bench).speed}, {"http", (*bench).http}, {"cluster", (*bench).cluster}, {"links", (*bench).links}, {"tail", (*bench).tail},
	{"backlog", (*bench).backlog}, {"reclaim", (*bench).reclaim}, {"scale", (*bench).scale}, {"tenants", (*bench).tenants},
	{"history", (*bench).history}, {"push", (*bench).push},
	{"lock", (*bench).lock}, {"state", (*bench).state},
	{"schedules", (*bench).schedules}, {"scrape", (*bench).scrape}, {"search", (*bench).search},
}

// A bench is one run of the program.
type bench struct {
	ctx   context.Context // its end kills every server
	dir   string
	vowq  string // the binary
	other string // the binary that -against names, or empty
}

func main() {
	if role := os.Getenv(roleVariable); role != "" {
		doNothing(role, os.Args[1])
	}
	flag.Usage = usage
	flag.Parse()
	if err := run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func usage() {
	fmt.Fprint(os.Stderr, "usage: bench [flags] [section ...]\nsections:")
	for _, s := range sections {
		fmt.Fprint(os.Stderr, " ", s.name)
	}
	fmt.Fprintln(os.Stderr)
	flag.PrintDefaults()
}

// A failure ends the run. It travels by panic, which keeps the measurements readable.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// catch is deferred, and turns a failure back into an error.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.error
	default:
		panic(cause)
	}
}

func run(names []string) (err error) {
	defer catch(&err)
	if len(names) == 0 {
		names = []string{"speed"}
	}
	var chosen []section
	for _, name := range names {
		i := slices.IndexFunc(sections, func(s section) bool { return s.name == name })
		if i < 0 {
			return fmt.Errorf("there is no section %q; -h lists them", name)
		}
		chosen = append(chosen, sections[i])
	}
	if *rounds < 1 || *duration <= 0 {
		return fmt.Errorf("-rounds and -duration must be above zero")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b := &bench{ctx: ctx, dir: must(os.MkdirTemp(*parent, "vowq-bench-"))}
	defer os.RemoveAll(b.dir)
	if *against != "" {
		b.other = must(filepath.Abs(must(exec.LookPath(*against))))
	}
	b.vowq = filepath.Join(b.dir, "vowq")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", b.vowq, "github.com/vowq/vowq/cmd/vowq").CombinedOutput(); err != nil {
		return fmt.Errorf("building vowq: %w\n%s", err, output)
	}
	for _, s := range chosen {
		stolen()
		s.run(b)
	}
	return nil
}

func matches(pattern, text string) bool { return must(regexp.MatchString(pattern, text)) }
