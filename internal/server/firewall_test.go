package server

import (
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/vfs"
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

// Only the follower's tunnels pass the firewall here, so Raft notices nothing.
func TestAFollowerWhoseTunnelsAreDroppedIsNotReadyAndRecovers(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(secret, []byte("a secret that only the nodes know"), 0o600); err != nil {
		t.Fatal(err)
	}
	ports := []net.Listener{must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))}
	wall := new(firewall)
	peers := "a=" + wall.guard(t, ports[0].Addr().String()) + ",b=" + wall.guard(t, ports[1].Addr().String())
	var nodes []*Server
	for i, name := range []string{"a", "b"} {
		_ = ports[i].Close()
		nodes = append(nodes, started(t, onDisk(vfs.NewMem(1), Config{
			Cluster: ClusterConfig{Node: name, Peers: peers, SecretFile: secret, Listen: ports[i].Addr().String()},
			NSQ:     NSQConfig{TCP: "127.0.0.1:0", Options: NSQDefaults()},
		})))
	}
	var follower *Server
	var client net.Conn
	eventually(t, "an NSQ client of a follower to be served", func() bool {
		i := slices.IndexFunc(nodes, func(s *Server) bool {
			status := s.node.Load().Status()
			return status.Ready && status.Leader != status.Node
		})
		if i < 0 {
			return false
		}
		wall.spared.Store(wall.opened.Load())
		follower, client = nodes[i], must(net.Dial("tcp", nodes[i].nsq.tcp.Addr().String()))
		t.Cleanup(func() { _ = client.Close() })
		_, _ = io.WriteString(client, "  V2SUB t c\n") // the read fails too
		_, err := io.ReadFull(client, make([]byte, 10))
		return err == nil
	})
	answers := func(want int, method, path string) func() bool {
		return func() bool {
			got, _ := fetch(t, method, follower.URL()+path, "")
			return got == want
		}
	}

	wall.forgotten.Store(math.MaxInt64) // new connections too
	eventually(t, "/readyz to fail", answers(http.StatusServiceUnavailable, "GET", "/readyz"))
	wall.forgetOpen()
	eventually(t, "/readyz to recover", answers(http.StatusOK, "GET", "/readyz"))
	eventually(t, "a call to be served", answers(http.StatusOK, "GET", "/v1/queues"))
	_ = client.SetReadDeadline(time.Now().Add(time.Minute)) // the read reports a closed connection
	if _, err := io.ReadAll(client); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the NSQ client was left on a dead tunnel")
	}
}
