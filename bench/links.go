package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

var linkShare = flag.Float64("links", 1, "the share of the full sizes at which to measure links")

const (
	linkQueue = "/v1/queues/q"
	// linkPatience is how long an OK is waited for.
	linkPatience = 30 * time.Second
)

// links measures a cluster on links that are slow or drop bytes, and its restarts beside a large state.
func (b *bench) links() {
	sizes := func(full int) []int {
		return []int{int(*linkShare * float64(full) / 10), int(*linkShare * float64(full))}
	}
	measure := func(title, header string, rows func(row func(string, func(*linkedCluster) string))) {
		t := newTable(title, "binary\t"+header)
		rows(func(inputs string, run func(*linkedCluster) string) {
			for _, vowq := range append([]contender{b.lone()}, b.otherLike(b.lone())...) {
				c := b.startLinked(vowq)
				t.row("%s\t%s\t%s", vowq.name, inputs, run(c)) // a failure ends the run, which kills the nodes
				c.remove()
			}
		})
		t.print()
	}
	for _, scene := range []struct {
		title string
		run   func(c *linkedCluster, bytes, megabits int) string
	}{
		{"One large batch, with all nodes running", (*linkedCluster).sendOverSlowLinks},
		{"A node returns that lacks one large batch, and the leader is killed", (*linkedCluster).returnOverSlowLinks},
	} {
		measure(scene.title, "batch\tMbit/s\tsent to a follower\tuntil an OK\telections", func(row func(string, func(*linkedCluster) string)) {
			for _, bytes := range sizes(30e6) {
				for _, megabits := range []int{100, 20} {
					row(fmt.Sprintf("%.1f MB\t%d", float64(bytes)/1e6, megabits), func(c *linkedCluster) string { return scene.run(c, bytes, megabits) })
				}
			}
		})
	}
	measure("A follower's open connections drop their bytes", "connections\tuntil an OK through it", func(row func(string, func(*linkedCluster) string)) {
		row("those that it dialled", (*linkedCluster).dropConnections)
	})
	measure("A rolling restart", "delayed messages\tlongest time without an OK\tall three took", func(row func(string, func(*linkedCluster) string)) {
		for _, count := range sizes(2_000_000) {
			row(fmt.Sprint(count), func(c *linkedCluster) string { return c.restartInTurn(count) })
		}
	})
	measure("Long polls through a follower", "polls\tfurther tunnels opened", func(row func(string, func(*linkedCluster) string)) {
		for _, count := range sizes(3000) {
			row(fmt.Sprint(count), func(c *linkedCluster) string { return c.pollThroughFollower(count) })
		}
	})
}

func (b *bench) startLinked(vowq contender) *linkedCluster {
	secret := filepath.Join(b.dir, "secret")
	check(os.WriteFile(secret, []byte(rand.Text()), 0o600))
	addresses := []string{freeAddress(), freeAddress(), freeAddress()}
	var nodes []*process
	relays := map[[2]int]*relay{}
	for i := range addresses {
		var peers []string
		for j, address := range addresses {
			if i != j {
				relays[[2]int{i, j}] = newRelay(address)
				address = relays[[2]int{i, j}].Addr().String()
			}
			peers = append(peers, nodeName(j)+"="+address)
		}
		flags := []string{"--node", nodeName(i), "--peers", strings.Join(peers, ","), "--peer-secret-file", secret}
		nodes = append(nodes, b.newProcess(nil, slices.Concat(vowq.args, flags)...))
	}
	for _, p := range nodes {
		p.launch()
	}
	c := &linkedCluster{leader: leaderOf(nodes), relays: map[[2]*process]*relay{}}
	for ends, r := range relays {
		c.relays[[2]*process{nodes[ends[0]], nodes[ends[1]]}] = r
	}
	at := slices.Index(nodes, c.leader)
	c.follower, c.other = nodes[(at+1)%3], nodes[(at+2)%3]
	c.leader.call("PUT", linkQueue, "")
	return c
}

// served makes one request, and reports whether it succeeded in time.
func (p *process) served(path, body string, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, http.MethodPost, "http://"+p.http+path, strings.NewReader(body))))
	if err != nil {
		return false
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err == nil && response.StatusCode/100 == 2
}

// untilOK sends small messages, each with that timeout, and says how long after began one got its OK.
func (p *process) untilOK(began time.Time, timeout time.Duration) string {
	for ; time.Since(began) < linkPatience; time.Sleep(10 * time.Millisecond) {
		if p.served(linkQueue+"/messages", "next", timeout) {
			return rounded(time.Since(began)).String()
		}
	}
	return "over " + linkPatience.String()
}

type clusterStatus struct {
	Node    string
	Term    int
	Ready   bool
	Members []memberStatus
}

type memberStatus struct {
	Name      string
	Reachable bool
	Lag       int
}

func (p *process) clusterStatus() (s clusterStatus) {
	check(json.Unmarshal(p.call("GET", "/v1/cluster", ""), &s))
	return s
}

func batchOf(count int, message string) string {
	return `{"messages":[` + strings.Join(slices.Repeat([]string{message}, count), ",") + `]}`
}

func largeBatch(bytes int) string {
	const count = 200
	return batchOf(count, `{"body":"`+strings.Repeat("x", bytes/count)+`"}`)
}

func (c *linkedCluster) sendOverSlowLinks(bytes, megabits int) string {
	batch, term := largeBatch(bytes), c.leader.clusterStatus().Term
	c.throttle(megabits)
	began := time.Now()
	c.leader.served(linkQueue+"/batch", batch, linkPatience) // a failure shows as an election
	took := c.leader.untilOK(began, time.Second)
	return fmt.Sprintf("%.1f MB\t%s\t%d", c.megabytesTo(c.follower), took, c.leader.clusterStatus().Term-term)
}

func (c *linkedCluster) returnOverSlowLinks(bytes, megabits int) string {
	term := c.leader.clusterStatus().Term
	c.follower.kill()
	c.leader.call("POST", linkQueue+"/batch", largeBatch(bytes))
	c.throttle(megabits)
	began := time.Now()
	c.follower.launch()
	c.leader.kill()
	took := c.other.untilOK(began, time.Second)
	return fmt.Sprintf("%.1f MB\t%s\t%d", c.megabytesTo(c.follower), took, c.other.clusterStatus().Term-term)
}

func (c *linkedCluster) dropConnections() string {
	c.follower.call("POST", linkQueue+"/messages", "opens a tunnel")
	r := c.relay(c.follower, c.leader)
	r.forgotten.Store(r.opened.Load())
	return c.follower.untilOK(time.Now(), 250*time.Millisecond)
}

// restartInTurn follows the manual, and takes the leader last. A sender that tries the nodes in turn looks on.
func (c *linkedCluster) restartInTurn(delayed int) string {
	const perBatch = 1000
	batch := batchOf(perBatch, `{"body":"remind them","delay":"24h"}`)
	for range delayed / perBatch {
		c.leader.call("POST", linkQueue+"/batch", batch)
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	longest := make(chan time.Duration, 1)
	go func() {
		var pause time.Duration
		for turn, last := 0, time.Now(); ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			ok := c.nodes()[turn%3].served(linkQueue+"/messages", "meanwhile", linkPatience)
			if pause = max(pause, time.Since(last)); ok {
				last = time.Now()
			} else {
				turn++
			}
		}
		longest <- pause
	}()
	began := time.Now()
	for _, p := range slices.Backward(c.nodes()) {
		check(p.cmd.Process.Signal(syscall.SIGTERM))
		<-p.exited
		p.launch()
		p.await(func() {
			s := p.clusterStatus()
			if !s.Ready || slices.ContainsFunc(s.Members, func(m memberStatus) bool { return m.Name == s.Node && (!m.Reachable || m.Lag > 5) }) {
				check(fmt.Errorf("a restarted node has not caught up: %+v", s))
			}
		})
	}
	stop()
	return fmt.Sprintf("%s\t%s", rounded(<-longest), rounded(time.Since(began)))
}

func (c *linkedCluster) pollThroughFollower(count int) string {
	r := c.relay(c.follower, c.leader)
	before := r.opened.Load()
	polls := make([]*conn, count)
	for i := range polls {
		polls[i] = dial(c.follower.http)
		defer polls[i].Close()
	}
	var all errgroup.Group
	for _, poll := range polls {
		all.Go(func() (err error) {
			defer catch(&err)
			must(poll.Write(httpRequest("POST", linkQueue+"/receive?wait=2s", "", nil)))
			httpOK(poll)
			return nil
		})
	}
	check(all.Wait())
	return fmt.Sprint(r.opened.Load() - before)
}
