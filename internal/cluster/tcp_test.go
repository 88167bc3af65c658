package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"go.etcd.io/raft/v3/raftpb"

	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

// startWaiting returns a node on a real port, whose one peer never comes.
func startWaiting(t *testing.T, secret string) (n *Node, address string) {
	t.Helper()
	closed, err := net.Listen("tcp", "127.0.0.1:0") // it is never accepted from
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = closed.Close() })
	n, err = Start(Config{
		Name: "a", Peers: []Peer{{"a", "127.0.0.1:1"}, {"b", closed.Addr().String()}}, Listen: "127.0.0.1:0",
		Secret: []byte(secret), Dir: dataDir, Store: store.Options{FS: vfs.NewMem(1).Process(), SegmentSize: segmentSize},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = n.Stop() })
	return n, n.network.(*tcpNetwork).listener.Addr().String()
}

func TestBothEndsProveTheSecret(t *testing.T) {
	_, address := startWaiting(t, "the one and only secret")
	friend, _ := startWaiting(t, "the one and only secret")
	stranger, _ := startWaiting(t, "the one and only secreT")
	greet := func(n *Node) (answer reply, err error) {
		for {
			answer, err = n.ask(t.Context(), address, request{Kind: askGreeting}, callTimeout)
			_, opening := errors.AsType[remoteError](err)
			if !opening && !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, io.EOF) { // a busy machine
				return answer, err
			}
		}
	}
	if answer, err := greet(friend); err != nil || answer.Greeting.Name != "a" {
		t.Fatalf("with the secret: %+v, %v", answer, err)
	}
	if _, err := greet(stranger); !errors.Is(err, errWrongSecret) {
		t.Fatalf("with another secret: %v", err)
	}

	// These callers accept the node, so only its own checks can stop them.
	trusting := func(change func(*tls.Config)) *tls.Config {
		config := friend.network.(*tcpNetwork).tls.Clone()
		change(config)
		return config
	}
	for name, config := range map[string]*tls.Config{
		"no key":      trusting(func(c *tls.Config) { c.Certificates = nil }),
		"another key": trusting(func(c *tls.Config) { c.Certificates = stranger.network.(*tcpNetwork).tls.Certificates }),
		"TLS 1.2":     trusting(func(c *tls.Config) { c.MinVersion, c.MaxVersion = tls.VersionTLS12, tls.VersionTLS12 }),
		"no TLS":      nil,
	} {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		if config != nil {
			conn = tls.Client(conn, config)
		}
		_, err = conn.Write([]byte{forCall})
		if errors.Join(err, writeJSON(conn, request{Kind: askGreeting}), readJSON(conn, new(reply))) == nil {
			t.Errorf("a caller with %s was answered", name)
		}
		hangUp(conn)
	}
}

func TestConfigCheck(t *testing.T) {
	secret := []byte(strings.Repeat("s", minSecretSize))
	for want, c := range map[string]Config{
		"include this node": {Name: "x", Peers: []Peer{{"a", "h:1"}}, Secret: secret},
		"not two nodes":     {Name: "a", Peers: []Peer{{"a", "h:1"}, {"b", "h:1"}}, Secret: secret},
		"HOST:PORT":         {Name: "a", Peers: []Peer{{"a", "h:0"}}, Secret: secret},
		"a node's name":     {Name: "a b", Peers: []Peer{{"a b", "h:1"}}, Secret: secret},
		"at most 9":         {Name: "a", Peers: make([]Peer, 10), Secret: secret},
		"at least 16":       {Name: "a", Peers: []Peer{{"a", "[::1]:1"}}, Secret: secret[1:]},
	} {
		wantError(t, c.Check(), want)
	}
}

func FuzzPacket(f *testing.F) {
	for _, p := range []packet{
		{cluster: 1, from: 2, to: 3, message: &raftpb.Message{Entries: []*raftpb.Entry{{Data: []byte("facts")}}}},
		{note: &note{Term: 1, Members: []MemberStatus{{Name: "a"}}}},
	} {
		record, _ := p.encode(nil)
		f.Add(record)
	}
	f.Add([]byte{0xff, 0xff, 0xff, 0x07})
	f.Fuzz(func(t *testing.T, input []byte) {
		var record bytes.Buffer
		err := readRecord(bytes.NewReader(input), &record, maxPacketSize)
		if record.Cap() > 4*len(input)+4096 {
			t.Fatalf("%d bytes of input took %d of memory", len(input), record.Cap())
		}
		p, bad := decodePacket(record.Bytes())
		if err != nil || bad != nil {
			return
		}
		once, _ := p.encode(nil)
		p, err = decodePacket(once[lengthSize:])
		if twice, _ := p.encode(nil); err != nil || len(once) < len(twice) {
			t.Fatalf("%x became %x: %v", once, twice, err)
		}
	})
}
