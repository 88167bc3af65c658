package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An idleState is what a broker has to remember while it does other work.
type idleState struct {
	name string
	size int
	make func(p *process, size int)
}

var idleStates = []idleState{
	{"nothing", 0, func(*process, int) {}},
	{"messages delayed by 30 days", 2_000_000, func(p *process, size int) {
		p.sendJobs(jobsPath, size, func(int) string { return `,"delay":"720h"` })
	}},
	{"keys", 2_000_000, func(p *process, size int) {
		p.call("PATCH", jobsPath, `{"key_window": "24h"}`)
		p.sendJobs(jobsPath, size, withKeys)
		p.call("POST", jobsPath+"/purge", "")
	}},
	{"messages released with an error of 4 KB", 200_000, func(p *process, size int) {
		p.sendJobs(jobsPath, size, noFields)
		for range size / jobBatch {
			p.releaseJobs(p.holdJobs(jobBatch), "6h", strings.Repeat("e", 4096))
		}
	}},
	{"releases of the same 10,000 messages", 4_000_000, func(p *process, size int) { p.releaseOften(10_000, size) }},
	{"messages that were released three times", 1_000_000, func(p *process, size int) { p.releaseOften(size, 3*size) }},
	{"queues that subscribe to one topic", 10_000, (*process).subscribeMany},
}

// state shows what each kind of state costs in memory, at a restart and on the disk. -only chooses among them.
func (b *bench) state() {
	t := newTable("What a broker remembers, at a tenth of its size and at its size",
		"\tso many\tbroker\tbytes of memory each\tafter a restart\trestart after kill -9\tbytes written for a byte sent beside it\tCPU for a message beside it")
	defer t.print()
	for _, state := range idleStates {
		for _, size := range slices.Compact([]int{state.size / 10, state.size}) {
			for _, vowq := range append([]contender{b.lone()}, b.otherLike(b.lone())...) {
				if matches(*only, state.name) {
					b.measureState(t, vowq, state, size)
				}
			}
		}
	}
}

func (b *bench) measureState(t table, vowq contender, state idleState, size int) {
	const passing = 3_000_000
	p, remove := b.start(vowq)
	defer remove()
	p.call("PUT", jobsPath, "")
	started := p.resident()
	p.sendJobs(jobsPath, 100*jobBatch, noFields) // fills the buffers
	p.call("POST", jobsPath+"/purge", "")
	warm := p.resident()

	state.make(p, size)
	running := p.resident()
	p.kill()
	began := time.Now()
	p.launch()
	p.await(func() { p.ready(jobsPath) })
	restart, restarted := time.Since(began), p.resident()

	written, cpu := p.written(), p.cpu()
	p.passThrough(passing)
	written, cpu = p.written()-written, p.cpu()-cpu
	memory := "-\t-"
	if size > 0 {
		memory = fmt.Sprintf("%d\t%d", (running-warm)/size, (restarted-started)/size)
	}
	t.row("%s\t%d\t%s\t%s\t%s\t%.2f\t%s", state.name, size, vowq.name, memory, rounded(restart), float64(written)/(passing*small), cpu/passing)
}

func (p *process) releaseOften(messages, releases int) {
	p.sendJobs(jobsPath, messages, noFields)
	for range releases / jobBatch {
		p.releaseJobs(p.holdJobs(jobBatch), "0s", "")
	}
}

func (p *process) releaseJobs(jobs []heldJob, delay, failure string) {
	var receipts []string
	for _, job := range jobs {
		receipts = append(receipts, job.Receipt)
	}
	p.call("POST", jobsPath+"/release", string(must(json.Marshal(map[string]any{"receipts": receipts, "delay": delay, "error": failure}))))
}

// written returns the bytes that the process has sent to the disk.
func (p *process) written() int {
	fields := p.procFields("io")
	return must(strconv.Atoi(fields[slices.Index(fields, "write_bytes:")+1]))
}
