package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// lookUps is how many messages are looked up in each way, spread over the history.
const lookUps = 200

func (b *bench) history() {
	t := newTable("With a history; each message has a key and a unique value. The targets are 10 ms, 4 bytes of memory and 1 s",
		"finished\tlook-up by id: median, slowest\tby key\tby unique\tbytes of memory each\tof disk\tadded to a restart")
	defer t.print()
	for text := range strings.SplitSeq(*finished, ",") {
		b.measureHistory(t, must(strconv.Atoi(text)))
	}
}

func (b *bench) measureHistory(t table, count int) {
	stats := &process{http: freeAddress()}
	vowq := b.lone()
	vowq.args, vowq.env = append(vowq.args, "--nsq-http", stats.http), []string{"GOGC=100", "GOMEMLIMIT=off"}
	p, remove := b.start(vowq)
	defer remove()
	restart := func() time.Duration {
		p.kill()
		began := time.Now()
		p.launch()
		p.await(func() { p.ready(jobsPath) })
		return time.Since(began)
	}
	// With so brief a window, the keys of the queue itself are gone when the memory is measured.
	p.call("PUT", jobsPath, `{"key_window":1,"history_max_bytes":100000000000}`)
	p.call("PUT", ballastPath, `{"delay":"6h"}`)
	p.sendJobs(ballastPath, 20*jobBatch, noFields)
	emptyStart := restart()
	emptyHeap := p.liveHeap(stats)

	for first := 0; first < count; first += jobBatch {
		n := min(jobBatch, count-first)
		p.sendJobs(jobsPath, n, func(i int) string { return fmt.Sprintf(`,"key":"key-%09d","unique":"unique-%09[1]d"`, first+i) })
		var receipts []string
		for _, job := range p.holdJobs(n) {
			receipts = append(receipts, job.Receipt)
		}
		p.call("POST", jobsPath+"/delete", string(must(json.Marshal(map[string][]string{"receipts": receipts}))))
	}
	var times [3][]time.Duration
	for _, warm := range []bool{false, true} {
		for i := range lookUps {
			n := i * (count - 1) / (lookUps - 1)
			id, byKey := p.lookUp(fmt.Sprintf("key=key-%09d", n))
			_, byUnique := p.lookUp(fmt.Sprintf("unique=unique-%09d", n))
			if _, byID := p.lookUp("id=" + id); warm {
				times = [3][]time.Duration{append(times[0], byID), append(times[1], byKey), append(times[2], byUnique)}
			}
		}
	}
	var cells []string
	for _, took := range times {
		slices.Sort(took)
		cells = append(cells, fmt.Sprintf("%s, %s", rounded(took[lookUps/2]), rounded(took[lookUps-1])))
	}
	time.Sleep(5 * time.Second) // for the last checkpoint
	start := restart()
	heap, disk := p.liveHeap(stats)-emptyHeap, int64(0)
	p.eachFile(func(path string, size int64) {
		if strings.HasSuffix(path, ".history") {
			disk += size
		}
	})
	t.row("%d\t%s\t%.1f\t%d\t%s", count, strings.Join(cells, "\t"), float64(heap)/float64(count), disk/int64(count), rounded(max(0, start-emptyStart)))
}

// lookUp reads every page, which together must hold one message.
func (p *process) lookUp(condition string) (id string, took time.Duration) {
	began, found := time.Now(), 0
	for after, more := "", true; more; {
		var page struct {
			Messages []struct{ ID string }
			Next     string
		}
		check(json.Unmarshal(p.call("GET", jobsPath+"/history?"+condition+after, ""), &page))
		for _, m := range page.Messages {
			id, found = m.ID, found+1
		}
		after, more = "&after="+page.Next, page.Next != ""
	}
	if found != 1 {
		check(fmt.Errorf("%s finds %d messages", condition, found))
	}
	return id, time.Since(began)
}
