package server

import (
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// guard returns an address whose connections pass through the firewall to another.
func (f *firewall) guard(t *testing.T, to string) string {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for near, err := l.Accept(); err == nil; near, err = l.Accept() {
			if far, err := net.Dial("tcp", to); err == nil {
				f.join(near, far)
			} else {
				_ = near.Close()
			}
		}
	}()
	return l.Addr().String()
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatalf("waited a minute for %s", what)
		}
	}
}

// startBehindFirewall returns two nodes, and the one that follows. The firewall spares their links, so Raft notices nothing.
func startBehindFirewall(t *testing.T) (nodes []*Server, follower *Server, wall *firewall) {
	secret, listen := fileHolding(t, "a secret that only the nodes know"), []string{freeAddress(t), freeAddress(t)}
	wall = new(firewall)
	peers := "a=" + wall.guard(t, listen[0]) + ",b=" + wall.guard(t, listen[1])
	for i, name := range []string{"a", "b"} {
		nodes = append(nodes, started(t, Config{
			Cluster: ClusterConfig{Node: name, Peers: peers, SecretFile: secret, Listen: listen[i]},
			NSQ:     NSQConfig{TCP: "127.0.0.1:0", Options: NSQDefaults()},
		}))
	}
	follower = followerOf(t, nodes)
	wall.spared.Store(wall.opened.Load())
	return nodes, follower, wall
}

func follows(s *Server) bool {
	status := s.node.Load().Status()
	return status.Ready && status.Leader != status.Node
}

func followerOf(t *testing.T, nodes []*Server) *Server {
	var i int
	eventually(t, "a follower", func() bool { i = slices.IndexFunc(nodes, follows); return i >= 0 })
	return nodes[i]
}

func answers(t *testing.T, s *Server, path string, want int) func() bool {
	return func() bool {
		got, _ := fetch(t, "GET", s.URL()+path, "")
		return got == want
	}
}

func TestAFollowerWhoseTunnelsAreDroppedIsNotReadyAndRecovers(t *testing.T) {
	t.Parallel()
	nodes, follower, wall := startBehindFirewall(t)
	eventually(t, "a tunnel", answers(t, follower, "/readyz", http.StatusOK))
	wall.forgotten.Store(math.MaxInt64) // new connections too
	eventually(t, "/readyz to fail", func() bool {
		// On a starved machine, an election may have made it the leader.
		return slices.ContainsFunc(nodes, func(s *Server) bool { return answers(t, s, "/readyz", http.StatusServiceUnavailable)() })
	})
	wall.forgetOpen()
	eventually(t, "/readyz to recover", answers(t, follower, "/readyz", http.StatusOK))
	eventually(t, "a call to be served", answers(t, follower, "/v1/queues", http.StatusOK))
}

func TestADroppedNSQTunnelEndsAtBothEnds(t *testing.T) {
	t.Parallel()
	nodes, follower, wall := startBehindFirewall(t)
	eventually(t, "an HTTP tunnel", answers(t, follower, "/readyz", http.StatusOK))
	wall.spared.Store(wall.opened.Load())
	var consumer nsqClient
	eventually(t, "a consumer", func() bool {
		follower = followerOf(t, nodes) // a starved machine may have had an election
		consumer = nsqClient{sendTo(t, "tcp", follower.nsq.tcp.Addr().String(), "  V2")}
		// The leader would miss such heartbeats only after two minutes.
		return consumer.ask("IDENTIFY", `{"heartbeat_interval": 60000}`) == "OK" && consumer.ask("SUB t c", "") == "OK" && follows(follower)
	})
	wall.forgetOpen()
	if _, err := io.ReadAll(consumer); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the client was left on a dead tunnel")
	}
	eventually(t, "the leader to drop the consumer", func() bool {
		return slices.ContainsFunc(nodes, func(s *Server) bool {
			f := s.fronts.Load()
			if f == nil {
				return false
			}
			info, err := f.broker.Info(queue.Queue, "t:c")
			return err == nil && info.Receivers == 0
		})
	})
}

func TestAReloadCutsOffANodeThatHasOnlyTheRemovedPeerSecret(t *testing.T) {
	t.Parallel()
	nodes, follower, _ := startBehindFirewall(t)
	config := Config{Cluster: follower.config.Cluster}
	config.Cluster.SecretFile = fileHolding(t, "a secret that the other node lacks\n")
	must(0, reload(follower, config))
	eventually(t, "both to be without a leader", func() bool {
		return !slices.ContainsFunc(nodes, func(s *Server) bool { return s.node.Load().Status().Leader != "" })
	})
}
