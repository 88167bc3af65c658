package upgrade

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nsqio/go-nsq"

	"github.com/vowq/vowq/compat/harness"
)

// The release has no pings in an NSQ tunnel, and would pass them on as the client's bytes.
func TestNSQPassesBetweenOldAndNewNodesEitherWay(t *testing.T) {
	old, current := oldRelease(t), harness.Binary(t)
	c := startCluster(t, old, current, current)
	for _, leader := range []string{"a", "b"} {
		c.lead(leader)
		for name, node := range c.nodes {
			await(t, "a message through "+name+" while "+leader+" leads", func() bool { return passesThrough(t, node, leader+name) })
		}
	}
}

// passesThrough may fail for an election on a starved machine.
func passesThrough(t *testing.T, node *harness.Broker, topic string) bool {
	body, arrived := bytes.Repeat([]byte("0123456789"), 5000), make(chan []byte, 100)
	producer, err := nsq.NewProducer(node.NSQTCP, nsq.NewConfig())
	check(t, err)
	producer.SetLogger(nil, nsq.LogLevelError)
	defer producer.Stop()
	consumer, err := nsq.NewConsumer(topic, "c", nsq.NewConfig())
	check(t, err)
	consumer.SetLogger(nil, nsq.LogLevelError)
	consumer.AddHandler(nsq.HandlerFunc(func(m *nsq.Message) error { arrived <- m.Body; return nil }))
	defer consumer.Stop()
	if consumer.ConnectToNSQD(node.NSQTCP) != nil || producer.Publish(topic, body) != nil {
		return false
	}
	select {
	case got := <-arrived:
		return bytes.Equal(got, body)
	case <-time.After(10 * time.Second):
		return false
	}
}

// A firewall passes connections on to one address. It drops the bytes of those between two numbers, and tells nobody.
type firewall struct{ opened, spared, forgotten atomic.Int64 }

func (f *firewall) guard(t *testing.T, to string) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = l.Close() })
	carry := func(from, to net.Conn, number int64) {
		defer from.Close()
		for packet := make([]byte, 32<<10); ; {
			n, err := from.Read(packet)
			if number <= f.spared.Load() || number > f.forgotten.Load() {
				if _, _ = to.Write(packet[:n]); err != nil { // the other direction sees a failure
					_ = to.Close()
				}
			}
			if err != nil {
				return
			}
		}
	}
	go func() {
		for near, err := l.Accept(); err == nil; near, err = l.Accept() {
			if far, err := net.Dial("tcp", to); err == nil {
				number := f.opened.Add(1)
				go carry(near, far, number)
				go carry(far, near, number)
			} else {
				_ = near.Close()
			}
		}
	}()
	return l.Addr().String()
}

func TestNSQConnectionsEndWhenTunnelsToAnOldLeaderAreDropped(t *testing.T) {
	secret, wall, listen := filepath.Join(t.TempDir(), "secret"), new(firewall), harness.Address(t)
	check(t, os.WriteFile(secret, []byte("a secret that only the nodes know"), 0o600))
	flags := []string{"--peers", "a=" + wall.guard(t, listen) + ",b=" + harness.Address(t), "--peer-secret-file", secret}
	c := &cluster{t: t, flags: flags, nodes: map[string]*harness.Broker{}}
	c.nodes["a"] = harness.StartProgram(t, oldRelease(t), append(c.flagsOf("a"), "--peer-listen", listen)...)
	c.nodes["b"] = harness.StartProgram(t, harness.Binary(t), c.flagsOf("b")...)
	c.lead("b")
	wall.spared.Store(wall.opened.Load()) // Raft's links, and no tunnel
	var client net.Conn
	await(t, "a consumer", func() bool {
		c.lead("a")
		conn, err := net.Dial("tcp", c.nodes["b"].NSQTCP)
		check(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		client = conn
		check(t, client.SetDeadline(time.Now().Add(patience)))
		_, _ = io.WriteString(client, "  V2SUB t c\n") // the read fails too
		_, err = io.ReadFull(client, make([]byte, len("sizetypeOK")))
		return err == nil && statusOf(c.nodes["b"]).Leader == "a"
	})
	wall.forgotten.Store(wall.opened.Load())
	if _, err := io.ReadAll(client); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the client was left on a dead tunnel")
	}
}
