package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	pushSlots                   = 64 // push_concurrency's default
	endpoints, hangingEndpoints = 1000, 100
	// settling is left out of a rate: connections are made in it, and hanging endpoints are recognised.
	settling = time.Second
)

var pushSecret = "whsec_" + strings.Repeat("A", 32)

// push measures pushing a backlog to a server that does nothing.
func (b *bench) push() {
	server, remove := b.start(nothingOver("http", httpDriver{}))
	defer remove()
	target := "http://" + server.address
	var bare, one, many, hindered, share, kept, keptAtFirst []result
	add := func(to *[]result, rate float64) { *to = append(*to, result{rate: rate}) }
	for range *rounds {
		bareRate := postBare(target)
		// No run may empty its backlog.
		backlog := int(1.5*bareRate*(settling+*duration).Seconds())/jobBatch*jobBatch + 10*jobBatch
		_, oneRate := b.pushBacklog(func(p *process) {
			p.call("PATCH", jobsPath, fmt.Sprintf(`{"push_url": %q, "push_secret": %q}`, target, pushSecret))
			p.sendJobs(jobsPath, backlog, noFields)
		})
		manyAtFirst, manyRate := b.pushBacklog(func(p *process) { p.fillEndpoints(target, "/", backlog) })
		hinderedAtFirst, hinderedRate := b.pushBacklog(func(p *process) { p.fillEndpoints(target, hangingPath, backlog) })
		add(&bare, bareRate)
		add(&one, oneRate)
		add(&many, manyRate)
		add(&hindered, hinderedRate)
		add(&share, oneRate/bareRate)
		add(&kept, hinderedRate/manyRate)
		add(&keptAtFirst, hinderedAtFirst/manyAtFirst)
	}
	t := newTable("Signed requests of 64 bytes to a server that does nothing, 64 at once", "from\tanswered a second\tratio")
	t.row("a bare Go client, unsigned\t%.0f\t", median(bare, rateOf))
	t.row("push, to one endpoint\t%.0f\t%.2f of the bare client", median(one, rateOf), median(share, rateOf))
	t.row("push, to %d endpoints\t%.0f\t", endpoints, median(many, rateOf))
	t.row("the same, while %d of them hang\t%.0f\t%.2f of that; %.2f in the first second", hangingEndpoints, median(hindered, rateOf), median(kept, rateOf), median(keptAtFirst, rateOf))
	t.print()
}

// postBare returns the rate of net/http's client.
func postBare(target string) float64 {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: pushSlots}}
	defer client.CloseIdleConnections()
	body, from := bytes.Repeat([]byte("0"), 64), time.Now().Add(settling)
	var answered atomic.Int64
	var all errgroup.Group
	for range pushSlots {
		all.Go(func() (err error) {
			defer catch(&err)
			for since := time.Since(from); since < *duration; since = time.Since(from) {
				response := must(client.Post(target, "application/octet-stream", bytes.NewReader(body))) //nolint:bodyclose // two lines on
				must(io.Copy(io.Discard, response.Body))
				if check(response.Body.Close()); since >= 0 {
					answered.Add(1)
				}
			}
			return nil
		})
	}
	check(all.Wait())
	return float64(answered.Load()) / duration.Seconds()
}

// fillEndpoints gives every group an endpoint, and every tenth one that path.
func (p *process) fillEndpoints(target, tenthPath string, backlog int) {
	for n := range endpoints {
		path := "/"
		if n%(endpoints/hangingEndpoints) == 0 {
			path = tenthPath
		}
		p.call("PUT", fmt.Sprintf("%s/groups/to-%07d", jobsPath, n), fmt.Sprintf(`{"push_url": "%s%s%d", "push_secret": %q}`, target, path, n, pushSecret))
	}
	p.sendJobs(jobsPath, backlog, inGroups("to", endpoints))
}

// pushBacklog resumes a queue that fill has set up, and returns its rates of deletes while it settles and after.
func (b *bench) pushBacklog(fill func(*process)) (atFirst, rate float64) {
	vowq := b.lone()
	vowq.args = append(vowq.args, "--push-allow", "127.0.0.1")
	p, remove := b.start(vowq)
	defer remove()
	p.call("PUT", jobsPath, `{"paused": true}`)
	fill(p)
	p.call("POST", jobsPath+"/resume", "")
	deleted, at := 0, time.Now()
	rateOver := func(span time.Duration) float64 {
		time.Sleep(span)
		var info struct {
			Ready  int
			Counts struct{ Deleted int }
		}
		before, began := deleted, at
		at = time.Now()
		if check(json.Unmarshal(p.call("GET", jobsPath, ""), &info)); info.Ready < 2*info.Counts.Deleted/9 {
			check(fmt.Errorf("the backlog has run low: %d are left after %d", info.Ready, info.Counts.Deleted))
		}
		deleted = info.Counts.Deleted
		return float64(deleted-before) / at.Sub(began).Seconds()
	}
	return rateOver(settling), rateOver(*duration)
}
