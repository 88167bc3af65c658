package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"
)

const measure = "64 goroutines send 256 bytes while 500 empty handlers work"

// A contender makes one timed run on an empty directory.
type contender struct {
	name string
	run  func() (result, error)
}

type result struct {
	rate           float64       // finished jobs a second
	client, server time.Duration // CPU time for a job; zero if it is not known
}

func (b *bench) peers() error {
	return compare(measure, b.vowq("vowq", thisCheckout), contender{"River on PostgreSQL", b.river}, contender{"raw Redis, 64 senders and 4 consumers", b.redis})
}

func (b *bench) lone() error {
	alone := []string{"-senders", "1", "-handlers", "0"}
	return compare("One goroutine sends 256 bytes", b.vowq("vowq", thisCheckout, alone...), b.vowq("the release", *release, alone...))
}

func (b *bench) fifo() error {
	n := strconv.Itoa(*groups)
	return compare(measure, b.vowq("FIFO, "+n+" groups", thisCheckout, "-groups", n), b.vowq("a standard queue", thisCheckout))
}

func (b *bench) history() error {
	return compare(measure, b.vowq("the default history", thisCheckout), b.vowq("no history", thisCheckout, "-set", `{"history":0}`))
}

func (b *bench) before() error {
	mixed := contender{"this client, the release's broker", func() (result, error) {
		return b.runVowq(*release, thisCheckout, *duration, nil)
	}}
	return compare(measure, b.vowq("vowq", thisCheckout), b.vowq("the release", *release), mixed)
}

func (b *bench) vowq(name, commit string, flags ...string) contender {
	return contender{name, func() (result, error) { return b.runVowq(commit, commit, *duration, nil, flags...) }}
}

// compare lets contenders take turns. Ratios are taken round by round.
func compare(title string, contenders ...contender) error {
	results := make([][]result, len(contenders))
	for range *rounds {
		for _, i := range rand.Perm(len(contenders)) { // a fixed order would favour some
			c := contenders[i]
			r, err := c.run()
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			results[i] = append(results[i], r)
		}
	}
	fmt.Printf("\n%s\n", title)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  \tjobs/s\tleast to most\tthe first is\tCPU for a job: client\tserver")
	for i, runs := range results {
		var rates, ratios []float64
		var client, server []time.Duration
		for round, r := range runs {
			rates, ratios = append(rates, r.rate), append(ratios, results[0][round].rate/r.rate)
			client, server = append(client, r.client), append(server, r.server)
		}
		fmt.Fprintf(table, "  %s\t%.0f\t%.0f to %.0f\t%.2f times\t%s\t%s\n", contenders[i].name,
			median(rates), slices.Min(rates), slices.Max(rates), median(ratios), showCPU(median(client)), showCPU(median(server)))
	}
	return table.Flush()
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func showCPU(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return d.Round(100 * time.Nanosecond).String()
}

// long outlasts the default key window, after which the broker forgets keys as fast as it learns them.
func (b *bench) long() error {
	const lines = 24
	fmt.Printf("\n%s, for %s\n%8s %10s %10s %12s %12s\n", measure, *long, "seconds", "jobs/s", "backlog", "broker, MiB", "client, MiB")
	var before report
	r, err := b.runVowq(thisCheckout, thisCheckout, *long, func(now report, broker, client *os.Process) {
		fmt.Printf("%8.0f %10.0f %10d %12s %12s\n", now.seconds, float64(now.finished-before.finished)/(now.seconds-before.seconds),
			now.sent-now.finished, resident(broker), resident(client))
		before = now
	}, "-interval", ((*long + lines - 1) / lines).String())
	if err == nil {
		fmt.Printf("In all, %.0f jobs a second, each with %s of the client's CPU time and %s of the broker's.\n", r.rate, showCPU(r.client), showCPU(r.server))
	}
	return err
}

// resident is a process's memory in MiB without its mapped files, or nothing if it has ended.
func resident(p *os.Process) string {
	var size, pages, mapped int
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", p.Pid))
	if _, err := fmt.Sscan(string(text), &size, &pages, &mapped); err != nil || pages == 0 {
		return ""
	}
	return strconv.Itoa((pages - mapped) * os.Getpagesize() >> 20)
}
