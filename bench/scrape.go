package main

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
)

var queueCount = flag.Int("queues", 50_000, "the most empty queues to scrape; a tenth as many are measured too")

// scrape measures what a scrape of /metrics costs a broker with many empty queues.
func (b *bench) scrape() {
	t := newTable("A scrape of empty queues", "queues\ttext\tCPU\tmore memory at the peak\tlock held over 5 ms")
	for _, count := range []int{*queueCount / 10, *queueCount} {
		b.scrapeOf(t, count)
	}
	t.print()
}

func (b *bench) scrapeOf(t table, count int) {
	p, remove := b.start(b.lone())
	defer remove()
	const callers, scrapes = 64, 3
	var all errgroup.Group
	for first := range callers {
		all.Go(func() (err error) {
			defer catch(&err)
			c := dial(p.http)
			defer c.Close()
			for i := first; i < count; i += callers {
				must(c.Write(httpRequest("PUT", fmt.Sprint("/v1/queues/tenant-", i), "", nil)))
				httpOK(c)
			}
			return nil
		})
	}
	check(all.Wait())
	time.Sleep(2 * time.Second) // for a checkpoint, if one is due

	check(os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", p.cmd.Process.Pid), []byte("5"), 0)) // the peak starts afresh
	memory, cpu := p.peakResident(), p.cpu()
	// A scrape gives the lock's figures as of its start, so the last only shows the others'.
	var size int
	var longHolds [scrapes]int
	for i := range scrapes {
		size, longHolds[i] = p.scrapeAsPrometheus()
	}
	cpu, memory = (p.cpu()-cpu)/scrapes, p.peakResident()-memory
	t.row("%d\t%d MiB\t%s\t%d MiB\t%d times", count, size>>20, rounded(cpu), memory>>20, longHolds[scrapes-1]-longHolds[0])
}

// scrapeAsPrometheus asks for gzip, as Go's client does by itself. It returns the
// size of the text, and how often the lock has been held for over 5 ms.
func (p *process) scrapeAsPrometheus() (size, longHolds int) {
	answer, err := http.Get("http://" + p.http + "/metrics")
	check(err)
	defer answer.Body.Close()
	if !answer.Uncompressed {
		check(fmt.Errorf("a scrape got %s, and no compressed text", answer.Status))
	}
	lines := bufio.NewScanner(answer.Body)
	for lines.Scan() {
		switch line := lines.Bytes(); {
		case bytes.HasPrefix(line, []byte("vowq_lock_held_seconds_count ")):
			longHolds += lastNumber(line)
		case bytes.HasPrefix(line, []byte(`vowq_lock_held_seconds_bucket{le="0.005"} `)):
			longHolds -= lastNumber(line)
		}
		size += len(lines.Bytes()) + 1
	}
	check(lines.Err())
	return size, longHolds
}

// peakResident returns the most bytes of memory that the process has held.
func (p *process) peakResident() int {
	status := p.procFields("status")
	return must(strconv.Atoi(status[slices.Index(status, "VmHWM:")+1])) << 10
}
