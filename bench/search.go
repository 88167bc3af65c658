package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// search times one sender's calls beside each kind of search, and how soon each stops.
func (b *bench) search() {
	t := newTable("One sender's wait for its OK beside a search", "messages\tmeanwhile\ttook\tsends\tmedian\t99th percentile\tlongest")
	defer t.print()
	for text := range strings.SplitSeq(*sizes, ",") {
		b.searchAmong(t, must(strconv.Atoi(text)))
	}
}

func (b *bench) searchAmong(t table, count int) {
	p, remove := b.start(b.lone())
	defer remove()
	p.call("PUT", "/v1/queues/beside", "")
	p.call("PUT", jobsPath, `{"history": "1d", "history_bodies": true}`)
	p.sendJobs(jobsPath, count, noFields)
	last := fmt.Sprintf("%064d", count-1)
	beside := func(what string, work func()) {
		took, waits := p.sendDuring(work)
		t.row("%d\t%s\t%s\t%d\t%s\t%s\t%s", count, what, rounded(took), len(waits),
			rounded(waits[len(waits)/2]), rounded(waits[len(waits)*99/100]), rounded(waits[len(waits)-1]))
	}
	beside("nothing", func() { time.Sleep(*duration) })
	beside("a search of the bodies", func() { p.findOne(jobsPath + "/messages?text=" + last) })
	t.row("%d\t(CPU in the second after a search is cut off)\t%s\t\t\t\t", count, p.cpuAfterHangingUp(jobsPath+"/purge?dry_run=true&text=none"))
	for left := count; left > 0; left -= jobBatch {
		p.deleteJobs(p.holdJobs(min(left, jobBatch)))
	}
	beside("a search of the history's bodies", func() { p.findOne(jobsPath + "/history?text=" + fmt.Sprintf("%064d", 0)) })
	beside("a replay", func() {
		p.call("POST", jobsPath+"/replay", "")
		for p.latestReplay().Status == "running" {
			time.Sleep(20 * time.Millisecond)
		}
	})
	if sent := p.latestReplay().Moved; sent != count {
		check(fmt.Errorf("the replay sent %d of %d", sent, count))
	}
	beside("a purge of the bodies that have a 7", func() { p.call("POST", jobsPath+"/purge?text=7", "") })
	p.call("POST", jobsPath+"/replay", "")
	beside("stopping a replay", func() { p.call("DELETE", jobsPath+"/replay", "") })
}

// sendDuring returns how long work took, and the sorted waits of the sends meanwhile.
func (p *process) sendDuring(work func()) (took time.Duration, waits []time.Duration) {
	var sender crew
	defer sender.dismiss()
	working, done := context.WithCancel(context.Background())
	defer done()
	sender.add(p.http, func(c *conn) {
		for send := (httpDriver{}).sender(c, "beside", make([]byte, small), 1); working.Err() == nil || len(waits) == 0; {
			began := time.Now()
			send()
			waits = append(waits, time.Since(began))
		}
	})
	began := time.Now()
	work()
	took = time.Since(began)
	done()
	check(sender.Wait())
	slices.Sort(waits)
	return took, waits
}

func (p *process) findOne(target string) {
	found := 0
	for after, more := "", true; more; more = after != "" {
		var page struct {
			Messages []struct{}
			Next     string
		}
		check(json.Unmarshal(p.call("GET", target+"&after="+after, ""), &page))
		found, after = found+len(page.Messages), page.Next
	}
	if found != 1 {
		check(fmt.Errorf("%s found %d messages", target, found))
	}
}

type replay struct {
	Status string
	Moved  int
}

func (p *process) latestReplay() replay {
	var info struct{ Replays []replay }
	check(json.Unmarshal(p.call("GET", jobsPath, ""), &info))
	return info.Replays[0]
}

func (p *process) cpuAfterHangingUp(target string) time.Duration {
	soon, cancel := context.WithTimeout(context.Background(), 2*time.Millisecond)
	defer cancel()
	if response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(soon, http.MethodPost, "http://"+p.http+target, nil))); err == nil {
		check(response.Body.Close())
		check(fmt.Errorf("the search ended before it could be cut off; raise -sizes"))
	}
	before := p.cpu()
	time.Sleep(time.Second)
	return p.cpu() - before
}
