package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	jobsPath = "/v1/queues/jobs"
	jobBatch = 1000 // messages in one call
	// freeGroups is how many groups share a backlog, or are served beside blocked ones.
	freeGroups = 100
)

// tenants measures groups and priorities over /v1. -only chooses among its three tables.
func (b *bench) tenants() {
	var counts []int
	for text := range strings.SplitSeq(*sizes, ",") {
		count := must(strconv.Atoi(text))
		if count < 10*jobBatch {
			check(fmt.Errorf("-sizes are at least %d, not %d", 10*jobBatch, count))
		}
		counts = append(counts, count)
	}
	if matches(*only, "memory") {
		b.tenantMemory(counts)
	}
	if matches(*only, "blocked") {
		b.besideBlockedGroups(counts)
	}
	if matches(*only, "turns") {
		b.behindASlowTenant(counts)
	}
}

// sendJobs sends count small messages. fields gives the nth one's further JSON, each field after a comma.
func (p *process) sendJobs(path string, count int, fields func(n int) string) {
	for first := 0; first < count; first += jobBatch {
		var messages []string
		for n := first; n < min(count, first+jobBatch); n++ {
			messages = append(messages, fmt.Sprintf(`{"body":"%064d"%s}`, n, fields(n)))
		}
		p.call("POST", path+"/batch", `{"messages":[`+strings.Join(messages, ",")+`]}`)
	}
}

func noFields(int) string { return "" }

// inGroups deals messages out to so many groups.
func inGroups(prefix string, groups int) func(int) string {
	return func(n int) string { return fmt.Sprintf(`,"group":"%s-%07d"`, prefix, n%groups) }
}

type heldJob struct{ Receipt, Group string }

// holdJobs receives exactly count messages, and holds them for the rest of the run.
func (p *process) holdJobs(count int) []heldJob {
	var answer struct{ Messages []heldJob }
	check(json.Unmarshal(p.call("POST", fmt.Sprint(jobsPath, "/receive?visibility=6h&max=", count), ""), &answer))
	if len(answer.Messages) != count {
		check(fmt.Errorf("a receive gave %d messages, not %d", len(answer.Messages), count))
	}
	return answer.Messages
}

func (p *process) deleteJobs(jobs []heldJob) {
	var receipts []string
	for _, job := range jobs {
		receipts = append(receipts, job.Receipt)
	}
	p.call("POST", jobsPath+"/delete", string(must(json.Marshal(map[string][]string{"receipts": receipts}))))
}

// serveFreeGroups returns the broker's CPU time for a message that is received
// and deleted, in place of a rate, and the times of a receive.
func (p *process) serveFreeGroups() result {
	const receives = 500
	p.sendJobs(jobsPath, receives*freeGroups, inGroups("free", freeGroups))
	var took []time.Duration
	before := p.cpu()
	for range receives {
		began := time.Now()
		jobs := p.holdJobs(freeGroups)
		took = append(took, time.Since(began))
		p.deleteJobs(jobs)
	}
	slices.Sort(took)
	return result{float64(p.cpu()-before) / (receives * freeGroups), took[receives/2], took[receives*99/100]}
}

func (b *bench) besideBlockedGroups(counts []int) {
	t := newTable("Receiving 100 messages of 100 free groups, and deleting them", "beside\tCPU for each\tratio\ta receive's p50\tratio\tp99")
	defer t.print()
	type setting struct {
		name  string
		block func(*process)
	}
	settings := []setting{{"nothing", func(*process) {}}}
	for _, count := range counts {
		groups := count / 10 / jobBatch * jobBatch
		settings = append(settings, setting{fmt.Sprintf("%d groups at their cap", groups), func(p *process) {
			p.sendJobs(jobsPath, 2*groups, inGroups("capped", groups))
			for range groups / jobBatch {
				p.holdJobs(jobBatch)
			}
		}}, setting{fmt.Sprintf("%d messages of one group at its cap", count), func(p *process) {
			p.sendJobs(jobsPath, count, inGroups("capped", 1))
			p.holdJobs(1)
		}})
	}
	var brokers []*process
	for _, s := range settings {
		p, remove := b.start(b.lone())
		defer remove()
		p.call("PUT", jobsPath, `{"group_max_in_flight":1}`)
		s.block(p)
		brokers = append(brokers, p)
	}
	runs, ratios := make([][]result, len(settings)), make([][2][]result, len(settings))
	for round := range *rounds {
		for i, p := range brokers {
			runs[i] = append(runs[i], p.serveFreeGroups())
			own, first := runs[i][round], runs[0][round]
			ratios[i][0] = append(ratios[i][0], result{rate: own.rate / first.rate})
			ratios[i][1] = append(ratios[i][1], result{rate: float64(own.p50) / float64(first.p50)})
		}
	}
	for i, s := range settings {
		t.row("%s\t%s\t%.2f\t%s\t%.2f\t%s", s.name, time.Duration(median(runs[i], rateOf)), median(ratios[i][0], rateOf),
			rounded(median(runs[i], func(r result) time.Duration { return r.p50 })), median(ratios[i][1], rateOf),
			rounded(median(runs[i], func(r result) time.Duration { return r.p99 })))
	}
}

// behindASlowTenant uses a queue with no limits, whose workers all hold jobs of one tenant but for one.
func (b *bench) behindASlowTenant(counts []int) {
	const busyWorkers, trials = 9, 200
	t := newTable("Nine workers hold one tenant's slow jobs, and another tenant sends a job", "slow jobs waiting\tit is the next delivery\tfrom send to delivery, p50\tp99")
	defer t.print()
	for _, count := range counts {
		p, remove := b.start(b.lone())
		p.call("PUT", jobsPath, "")
		p.sendJobs(jobsPath, count+busyWorkers, inGroups("slow", 1))
		p.holdJobs(busyWorkers)
		var took []time.Duration
		next := 0
		for range trials {
			began := time.Now()
			p.sendJobs(jobsPath, 1, inGroups("other", 1))
			jobs := p.holdJobs(1)
			took = append(took, time.Since(began))
			if p.deleteJobs(jobs); strings.HasPrefix(jobs[0].Group, "other") {
				next++
			}
		}
		remove()
		slices.Sort(took)
		t.row("%d\t%d of %d times\t%s\t%s", count, next, trials, rounded(took[trials/2]), rounded(took[trials*99/100]))
	}
}
