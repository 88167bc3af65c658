package main

import (
	"flag"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

var scheduleCount = flag.Int("schedules", 100_000, "the most idle schedules to measure; a tenth as many are due together")

// schedules measures what idle schedules cost, and how soon those that are due together are sent.
func (b *bench) schedules() {
	idle := newTable("Schedules that are not due", "schedules\tCPU in 10 s\twritten in 10 s\tmemory\trestart")
	for _, count := range []int{0, *scheduleCount / 10, *scheduleCount} {
		b.idleSchedules(idle, count)
	}
	idle.print()
	due := newTable("Schedules that are due in the same minute", "schedules\tuntil all are sent and synced")
	for _, count := range []int{*scheduleCount / 100, *scheduleCount / 10} {
		b.dueSchedules(due, count)
	}
	due.print()
}

func (b *bench) withSchedules(count int, line string) (p *process, remove func()) {
	p, remove = b.start(b.lone())
	p.call("PUT", "/v1/queues/scheduled", "")
	plan := fmt.Sprintf(`{"cron": %q, "queue": "scheduled", "message": {"body": "report"}}`, line)
	const callers = 64
	var all errgroup.Group
	for first := range callers {
		all.Go(func() (err error) {
			defer catch(&err)
			c := dial(p.http)
			defer c.Close()
			for i := first; i < count; i += callers {
				must(c.Write(httpRequest("PUT", fmt.Sprint("/v1/schedules/s", i), "Content-Type: application/json\r\n", []byte(plan))))
				httpOK(c)
			}
			return nil
		})
	}
	check(all.Wait())
	return p, remove
}

func (b *bench) idleSchedules(t table, count int) {
	p, remove := b.withSchedules(count, dailyAt(time.Now().Add(12*time.Hour)))
	defer remove()
	p.kill()
	began := time.Now()
	p.launch()
	p.await(func() { p.call("GET", "/v1/queues/scheduled", "") })
	restart := time.Since(began)
	time.Sleep(5 * time.Second) // the schedules' times are read after the start
	written, cpu := p.metric("vowq_batch_size_bytes_sum"), p.cpu()
	time.Sleep(10 * time.Second)
	cpu, memory := p.cpu()-cpu, p.resident()
	t.row("%d\t%s\t%.0f B\t%d MiB\t%s", count, cpu, p.metric("vowq_batch_size_bytes_sum")-written, memory>>20, rounded(restart))
}

func (b *bench) dueSchedules(t table, count int) {
	due := time.Now().Add(70 * time.Second).Truncate(time.Minute)
	p, remove := b.withSchedules(count, dailyAt(due))
	defer remove()
	if time.Now().After(due) {
		check(fmt.Errorf("%d schedules were not all put before they were due", count))
	}
	time.Sleep(time.Until(due))
	for p.metric(`vowq_queue_messages{queue="scheduled",state="ready"}`) < float64(count) { // the answer waits for the sync
		if time.Sleep(20 * time.Millisecond); time.Since(due) > time.Minute {
			check(fmt.Errorf("%d schedules were not all sent within a minute", count))
		}
	}
	t.row("%d\t%s", count, rounded(time.Since(due)))
}

func dailyAt(t time.Time) string { return t.UTC().Format("4 15 * * *") }
