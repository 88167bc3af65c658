package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const fanPath = "/v1/topics/fan"

// A largeTask is something that one caller can ask for, or leave for the timers.
type largeTask struct {
	name  string
	size  int
	setUp func(p *process, size int) (work func())
}

var largeTasks = []largeTask{
	{"1,000 messages in 10 groups to a topic with so many queues", 10_000, groupedFanOut(10)},
	{"the same, each in a group of its own", 1000, groupedFanOut(jobBatch)},
	{"an MPUB of 50,000 to so many channels", 1000, func(p *process, size int) func() {
		p.subscribeMany(size)
		return func() {
			c := dial(p.address)
			defer c.Close()
			nsqDriver{}.sender(c, "fan", make([]byte, 64), 50_000)()
			p.awaitCounts(fanPath, func(c counts) bool { return c.Ready == 0 })
		}
	}},
	{"a new delay on a FIFO queue with so many delayed", 500_000, func(p *process, size int) func() {
		p.call("PUT", jobsPath, `{"fifo": true, "delay": "1h"}`)
		p.sendJobs(jobsPath, size, inGroups("tenant", freeGroups))
		return func() {
			p.call("PATCH", jobsPath, `{"delay": 0}`)
			p.awaitReady(size)
		}
	}},
	{"so many delays end at once", 1_000_000, func(p *process, size int) func() {
		p.call("PUT", jobsPath, "")
		end := inTimeFor(size)
		p.sendJobs(jobsPath, size, func(int) string { return fmt.Sprintf(`,"at":%q`, end.Format(time.RFC3339Nano)) })
		time.Sleep(time.Until(end))
		return func() { p.awaitReady(size) }
	}},
	{"so many holds end at once", 1_000_000, func(p *process, size int) func() {
		p.call("PUT", jobsPath, "")
		p.sendJobs(jobsPath, size, noFields)
		end := inTimeFor(size)
		for range size / jobBatch {
			p.call("POST", fmt.Sprintf("%s/receive?max=%d&visibility=%dms", jobsPath, jobBatch, max(1, time.Until(end).Milliseconds())), "")
		}
		time.Sleep(time.Until(end))
		return func() { p.awaitReady(size) }
	}},
	{"so many keys end at once", 1_000_000, func(p *process, size int) func() {
		p.call("PUT", jobsPath, `{"key_window": "1h"}`)
		p.sendJobs(jobsPath, size, withKeys)
		return func() {
			p.call("PATCH", jobsPath, `{"key_window": "1s"}`)
			time.Sleep(3 * time.Second) // nothing shows when they have gone
		}
	}},
	{"retention takes so many at once", 1_000_000, func(p *process, size int) func() {
		p.call("PUT", jobsPath, "")
		p.sendJobs(jobsPath, size, inGroups("tenant", freeGroups))
		return func() {
			p.call("PATCH", jobsPath, `{"retention": "1s"}`)
			p.awaitReady(0)
		}
	}},
	{"checkpoints beside so many queues", 50_000, func(p *process, size int) func() {
		p.putMany(size, func(n int) []string { return []string{fmt.Sprint("/v1/queues/idle", n)} })
		return func() { p.passThrough(1_000_000) }
	}},
}

// lock shows how long other calls wait beside each large task. -only chooses among them.
func (b *bench) lock() {
	t := newTable("Beside a large task, at a tenth of its size and at its size",
		"task\tso many\tbroker\ttook\tanother queue's longest send\tturns at the lock over 5 ms\tover 10 ms\tover 20 ms\tmemory it added")
	defer t.print()
	for _, task := range largeTasks {
		for _, size := range []int{task.size / 10, task.size} {
			for _, vowq := range append([]contender{b.lone()}, b.otherLike(b.lone())...) {
				if matches(*only, task.name) {
					b.besideLargeTask(t, vowq, task, size)
				}
			}
		}
	}
}

func (b *bench) besideLargeTask(t table, vowq contender, task largeTask, size int) {
	p, remove := b.start(vowq)
	defer remove()
	p.call("PUT", "/v1/queues/beside", "")
	before := p.longTurns()
	work := task.setUp(p, size) // its own turns count too
	memory := p.resident()
	took, waits := p.sendDuring(work)
	memory = p.resident() - memory
	turns := []string{"-", "-", "-"}
	for i, n := range p.longTurns() {
		turns[i] = strconv.Itoa(n - before[i])
	}
	t.row("%s\t%d\t%s\t%s\t%s\t%s\t%d MiB", task.name, size, vowq.name, rounded(took), rounded(waits[len(waits)-1]), strings.Join(turns, "\t"), memory>>20)
}

var lockBucket = regexp.MustCompile(`vowq_lock_held_seconds_bucket\{le="(?:0\.005|0\.01|0\.02|\+Inf)"\} (\S+)`)

// longTurns counts the times that the lock was held for over 5, 10 and 20 ms, if the broker says.
func (p *process) longTurns() (over []int) {
	buckets := lockBucket.FindAllSubmatch(p.call("GET", "/metrics", ""), -1)
	upTo := func(i int) int { return int(must(strconv.ParseFloat(string(buckets[i][1]), 64))) }
	for i := range len(buckets) - 1 {
		over = append(over, upTo(len(buckets)-1)-upTo(i))
	}
	return over
}

func groupedFanOut(groups int) func(*process, int) func() {
	return func(p *process, size int) func() {
		p.subscribeMany(size)
		return func() {
			p.sendJobs(fanPath, jobBatch, inGroups("tenant", groups))
			p.awaitCounts(fanPath, func(c counts) bool { return c.Ready == 0 })
		}
	}
}

func withKeys(n int) string { return fmt.Sprintf(`,"key":"order-%d"`, n) }

// inTimeFor returns a time by which so many messages can be sent or received.
func inTimeFor(count int) time.Time {
	return time.Now().Add(time.Second + time.Duration(count)*8*time.Microsecond)
}

func (p *process) subscribeMany(count int) {
	p.call("PUT", fanPath, "")
	p.putMany(count, func(n int) []string {
		return []string{fmt.Sprint("/v1/queues/copy", n), fmt.Sprint(fanPath, "/subscriptions/copy", n)}
	})
}

// putMany makes its calls from several goroutines, which share syncs.
func (p *process) putMany(count int, paths func(n int) []string) {
	const callers = 16
	var all crew
	defer all.dismiss()
	for first := range callers {
		all.add(p.http, func(*conn) {
			for n := first; n < count; n += callers {
				for _, path := range paths(n) {
					p.call("PUT", path, "")
				}
			}
		})
	}
	check(all.Wait())
}

type counts struct{ Ready, Delayed int }

func (p *process) awaitCounts(path string, reached func(counts) bool) {
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		var now counts
		if check(json.Unmarshal(p.call("GET", path, ""), &now)); reached(now) {
			return
		}
		if time.Since(began) > startTimeout {
			check(fmt.Errorf("%s stays at %+v", path, now))
		}
	}
}

func (p *process) awaitReady(count int) {
	p.awaitCounts(jobsPath, func(c counts) bool { return c.Ready == count })
}

// passThrough sends and finishes count messages, never many at once.
func (p *process) passThrough(count int) {
	const part = 50_000
	for range count / part {
		fill(nsqDriver{}, p, queueName, part)
		handleEach(p, queueName, part, func(c *conn, _ int, id []byte) { c.put("FIN ", id, "\n") })
	}
}
