package main

import (
	"encoding/json"
	"fmt"
	"time"
)

const ballastPath = "/v1/queues/ballast"

func (b *bench) tenantMemory(counts []int) {
	t := newTable("Bytes of memory for each waiting message; the target with a group or a priority is 32", "\twaiting\tlive heap\tresident\tresident after a restart")
	defer t.print()
	withPriority := func(n int) string { return fmt.Sprint(`,"priority":`, []int{-2, -1, 1, 2}[n%4]) }
	for _, c := range []struct {
		name string
		fill func(p *process, count int)
	}{
		{"plain", func(p *process, count int) { p.sendJobs(jobsPath, count, noFields) }},
		{"in 100 groups", func(p *process, count int) { p.sendJobs(jobsPath, count, inGroups("tenant", freeGroups)) }},
		{"with four priorities", func(p *process, count int) { p.sendJobs(jobsPath, count, withPriority) }},
		{"in 100 groups, after a redrive", redriveJobs},
		{"each in a group of its own", func(p *process, count int) { p.sendJobs(jobsPath, count, inGroups("tenant", count)) }},
	} {
		for _, count := range counts {
			live, resident, restarted := b.memoryOf(func(p *process) { c.fill(p, count) }, count)
			each := func(bytes int) float64 { return float64(bytes) / float64(count) }
			t.row("%s\t%d\t%.1f\t%.1f\t%.1f", c.name, count, each(live), each(resident), each(restarted))
		}
	}
}

func redriveJobs(p *process, count int) {
	const from = "/v1/queues/failed"
	p.call("PUT", from, "")
	p.sendJobs(from, count, inGroups("tenant", freeGroups))
	p.call("POST", from+"/redrive", `{"to":"jobs"}`)
	for deadline := time.Now().Add(startTimeout); p.ready(from) > 0 && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
}

func (p *process) ready(path string) int {
	var info struct{ Ready int }
	check(json.Unmarshal(p.call("GET", path, ""), &info))
	return info.Ready
}

// memoryOf returns what the count messages of fill add to a broker with warm
// buffers, and to one that has just started.
func (b *bench) memoryOf(fill func(*process), count int) (live, resident, restarted int) {
	stats := &process{http: freeAddress()} // NSQ's HTTP port, which shows the collector's figures
	vowq := b.lone()
	vowq.args, vowq.env = append(vowq.args, "--nsq-http", stats.http), []string{"GOGC=100", "GOMEMLIMIT=off"}
	p, remove := b.start(vowq)
	defer remove()
	residentAfterRestart := func() int {
		p.kill()
		p.launch()
		p.await(func() { p.ready(jobsPath) })
		return p.resident()
	}
	p.call("PUT", jobsPath, "")
	// The collector has a least goal, which would hide the size of a smaller heap.
	p.call("PUT", ballastPath, `{"delay":"6h"}`)
	p.sendJobs(ballastPath, 20*jobBatch, noFields)
	started := residentAfterRestart()
	p.sendJobs(jobsPath, 50*jobBatch, noFields)
	p.call("POST", jobsPath+"/purge", "")
	emptyResident, emptyLive := p.resident(), p.liveHeap(stats)

	fill(p)
	if ready := p.ready(jobsPath); ready != count {
		check(fmt.Errorf("%d messages wait, not %d", ready, count))
	}
	resident = p.resident() - emptyResident
	live = p.liveHeap(stats) - emptyLive
	return live, resident, residentAfterRestart() - started
}

// liveHeap peeks until the garbage of that has caused three collections, which
// empties Go's pools. The collector's next goal is then twice what is live.
func (p *process) liveHeap(stats *process) int {
	var answer struct {
		Memory struct {
			Goal        int `json:"next_gc_bytes"`
			Collections int `json:"gc_total_runs"`
		}
	}
	collections := func() int {
		check(json.Unmarshal(stats.call("GET", "/stats?format=json&topic=none", ""), &answer))
		return answer.Memory.Collections
	}
	for enough := collections() + 3; collections() < enough; {
		p.call("GET", ballastPath+"/messages?state=delayed&limit=200", "")
	}
	return answer.Memory.Goal / 2
}
