package server

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/vfs"
)

const (
	nsqPublish = "  V2PUB t\n\x00\x00\x00\x01m"
	nsqOK      = "\x00\x00\x00\x06\x00\x00\x00\x00OK"
)

// sendTo writes on a new connection, and leaves the answer to be read.
func sendTo(t *testing.T, network, address, text string) net.Conn {
	c := must(net.Dial(network, address))
	t.Cleanup(func() { _ = c.Close() })
	must(0, c.SetDeadline(time.Now().Add(time.Minute)))
	must(io.WriteString(c, text))
	return c
}

func posting(target string) string {
	return "POST " + target + " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n{}"
}

func expectNSQ(t *testing.T, c net.Conn, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(c, got); err != nil || string(got) != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func answersWith(c net.Conn, want string) bool {
	got := make([]byte, len(want))
	_, err := io.ReadFull(c, got)
	return err == nil && string(got) == want
}

func expectStatus(t *testing.T, c net.Conn, want int) {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(c), nil)
	must(0, err)
	defer response.Body.Close()
	if response.StatusCode != want {
		t.Errorf("got %s %s, want %d", response.Status, must(io.ReadAll(response.Body)), want)
	}
}

// freeAddress returns one to listen at. A connection on its port keeps the system from giving that to anyone else.
func freeAddress(t *testing.T) string {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	near, far := must(net.Dial("tcp", l.Addr().String())), must(l.Accept())
	t.Cleanup(func() { _, _ = near.Close(), far.Close() })
	return l.Addr().String()
}

func TestCallsDuringTheStartAreServed(t *testing.T) {
	disk, dir := vfs.NewMem(1), t.TempDir()
	config := onDisk(disk, Config{NSQ: NSQConfig{TCP: filepath.Join(dir, "t"), HTTP: filepath.Join(dir, "h")}})
	config.HTTP = freeAddress(t)
	var tcp, nsqHTTP, main net.Conn
	whileTheDiskStalls := sync.OnceFunc(func() {
		tcp, nsqHTTP = sendTo(t, "unix", config.NSQ.TCP, nsqPublish), sendTo(t, "unix", config.NSQ.HTTP, posting("/pub?topic=t"))
		main = sendTo(t, "tcp", config.HTTP, posting("/?Action=ListQueues"))
		expectStatus(t, sendTo(t, "tcp", config.HTTP, posting("/healthz")), http.StatusOK)
		expectStatus(t, sendTo(t, "tcp", config.HTTP, posting("/readyz")), http.StatusServiceUnavailable)
		time.Sleep(100 * time.Millisecond) // a refusal would be on its way
	})
	disk.SetHook(func(vfs.Op) (none vfs.Fault) {
		whileTheDiskStalls()
		return none
	})
	started(t, config)
	expectNSQ(t, tcp, nsqOK)
	expectStatus(t, nsqHTTP, http.StatusOK)
	expectStatus(t, main, http.StatusOK)
}

func TestNSQCallsWaitForANodesFirstLeader(t *testing.T) {
	// A starved machine can depose the first leader, which fails calls. If they did not wait, they would fail each time.
	for try := 1; !servedOnceThereIsALeader(t); try++ {
		if try == 5 {
			t.Fatal("the calls have failed each time")
		}
	}
}

func servedOnceThereIsALeader(t *testing.T) bool {
	secret := fileHolding(t, "a secret that is long enough for a cluster")
	peers := "a=" + freeAddress(t) + ",b=" + freeAddress(t)
	node := func(name string) *Server {
		return started(t, Config{NSQ: bothNSQPorts, Cluster: ClusterConfig{Node: name, Peers: peers, SecretFile: secret}})
	}
	first := node("a")
	tcpAddress, httpAddress := first.NSQAddresses()
	tcp, nsqHTTP := sendTo(t, "tcp", tcpAddress, nsqPublish), sendTo(t, "tcp", httpAddress, posting("/pub?topic=t"))
	expectStatus(t, sendTo(t, "tcp", first.http.Addr().String(), posting("/?Action=ListQueues")), http.StatusServiceUnavailable)
	tcpAddress, _ = node("b").NSQAddresses()
	return answersWith(sendTo(t, "tcp", tcpAddress, nsqPublish), nsqOK) && answersWith(tcp, nsqOK) && answersWith(nsqHTTP, "HTTP/1.1 200")
}
