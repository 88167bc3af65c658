package deploy

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	apps "k8s.io/api/apps/v1"

	"github.com/vowq/vowq"
)

// create starts the pods in the order of a StatefulSet's controller.
func create(t *testing.T, pods []*pod) {
	for i, p := range pods {
		p.start()
		if last := i == len(pods)-1; !last && (p.ready() || p.set.Spec.PodManagementPolicy != apps.ParallelPodManagement) {
			t.Fatalf("%s is ready before all have met, or the controller would wait for that", p.name)
		}
	}
	for _, p := range pods {
		p.await("its readiness probe", p.ready)
		for _, port := range p.container().Ports {
			must(0, must(net.Dial("tcp", p.address(port.Name))).Close())
		}
	}
}

// update replaces the pods from the last to the first. It goes on the moment that one is ready.
func update(pods []*pod, whileDown, onceReady func(*pod)) {
	for _, p := range slices.Backward(pods) {
		// A client that stalls in its request makes the stop take its longest.
		stalled := must(net.Dial("tcp", p.address("http")))
		must(io.WriteString(stalled, "POST /v1/queues/q/messages HTTP/1.1\r\n"))
		p.delete()
		_ = stalled.Close()
		whileDown(p)
		p.start()
		p.await("its readiness probe", p.ready)
		onceReady(p)
	}
}

func openQueue(t *testing.T, pods []*pod) *vowq.Queue {
	var urls []string
	for _, p := range pods {
		urls = append(urls, p.address("http"))
	}
	client := must(vowq.NewClient(vowq.Config{URL: strings.Join(urls, ","), Key: key, RetryFor: patience}))
	t.Cleanup(client.Close)
	q := client.Queue("q")
	must(0, q.Create(t.Context(), vowq.Settings{}))
	return q
}

// sendOn sends until the function that it returns is called, which says how many got their OK.
func sendOn(t *testing.T, q *vowq.Queue) (stop func() int) {
	var (
		stopped atomic.Bool
		sent    int
		sending errgroup.Group
	)
	sending.Go(func() error {
		for ; !stopped.Load(); time.Sleep(10 * time.Millisecond) {
			if _, err := q.Send(t.Context(), vowq.Message{Body: fmt.Append(nil, sent)}); err != nil {
				return err
			}
			sent++
		}
		return nil
	})
	return func() int {
		stopped.Store(true)
		if err := sending.Wait(); err != nil {
			t.Errorf("a send failed: %v", err)
		}
		return sent
	}
}

func (p *pod) get(path string, into any) {
	request := must(http.NewRequestWithContext(p.t.Context(), http.MethodGet, "http://"+p.address("http")+path, nil))
	request.Header.Set("Authorization", "Bearer "+key)
	response, err := prober.Do(request)
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(into); err != nil || response.StatusCode != http.StatusOK {
		p.t.Fatalf("%s answers %s with %s: %v", p.name, path, response.Status, err)
	}
}

func (p *pod) expectMessages(want int) {
	var info struct{ Ready int }
	if p.get("/v1/queues/q", &info); info.Ready != want {
		p.t.Errorf("the queue has %d messages, and %d got their OK", info.Ready, want)
	}
}

// votes reports whether the node knows its leader, and counts towards the majority.
func (p *pod) votes() bool {
	var status struct {
		Leader  string
		Members []struct{ Name, Role string }
	}
	p.get("/v1/cluster", &status)
	return status.Leader == p.name || status.Leader != "" && slices.Contains(status.Members, struct{ Name, Role string }{p.name, "voter"})
}

func TestOneNodeKeepsItsMessagesThroughAnUpdateAndIntoACluster(t *testing.T) {
	t.Parallel()
	pods := newPods(t, must(decodeManifest(manifestText("one-node.yml"))))
	create(t, pods)
	must(openQueue(t, pods).Send(t.Context(), vowq.Message{Body: []byte("kept")}))
	update(pods, func(p *pod) {
		// Only the volume outlives a pod.
		if files := must(os.ReadDir(p.root + p.container().VolumeMounts[0].MountPath)); len(files) < 2 {
			t.Errorf("the volume holds %v", files)
		}
	}, func(p *pod) { p.expectMessages(1) })

	// The manual's way from one node to three.
	pods[0].delete()
	three := newPods(t, must(decodeManifest(manifestText("three-nodes.yml"))))
	must(0, os.RemoveAll(three[0].root+"/data"))
	must(0, os.Rename(pods[0].root+"/data", three[0].root+"/data"))
	create(t, three)
	three[2].expectMessages(1)
}

func TestThreeNodesMeetAndServeThroughAnUpdate(t *testing.T) {
	t.Parallel()
	pods := newPods(t, must(decodeManifest(manifestText("three-nodes.yml"))))
	create(t, pods)
	for _, p := range pods {
		p.await("its vote", p.votes)
	}
	q, missed := openQueue(t, pods), 0
	stop := sendOn(t, q)
	update(pods, func(*pod) {
		for range 8 { // which the other two have to take, and this one to catch up with
			must(q.Send(t.Context(), vowq.Message{Body: make([]byte, 1<<20)}))
			missed++
		}
	}, func(p *pod) {
		if !p.votes() {
			t.Errorf("%s is ready, but the update would take the majority by going on", p.name)
		}
	})
	pods[0].expectMessages(missed + stop())
}
