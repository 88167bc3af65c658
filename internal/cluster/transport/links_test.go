package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// A switchboard is sockets in memory. A test changes it only while nothing dials.
type switchboard map[string]*extension

type extension struct {
	net.Listener
	arrived chan net.Conn
	closed  <-chan struct{}
}

func (e *extension) Accept() (net.Conn, error) {
	select {
	case conn := <-e.arrived:
		return conn, nil
	case <-e.closed:
		return nil, net.ErrClosed
	}
}

func (*extension) Close() error { return nil }

func (s switchboard) Listen(ctx context.Context, _, address string) (net.Listener, error) {
	s[address] = &extension{arrived: make(chan net.Conn, 8), closed: ctx.Done()}
	return s[address], nil
}

func (s switchboard) DialContext(_ context.Context, _, address string) (net.Conn, error) {
	near, far := new(wire).connect()
	s[address].arrived <- far
	return near, nil
}

// start returns a node that echoes each call. Its secrets have a space between them.
func (s switchboard) start(t *testing.T, address, secrets string) *TCP {
	secret, also := splitSecrets(secrets)
	tcp, err := Listen(t.Context(), Options{
		Address: address, Secret: secret, AlsoSecret: also, Sockets: s,
		OnCall: func(conn net.Conn) { _, _ = io.Copy(conn, conn) }, OnPacket: func(Packet) {}, Warn: func(string, error, ...any) {},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		tcp.Close()
		time.Sleep(time.Minute) // for the senders of keepalives
	})
	return tcp
}

func splitSecrets(secrets string) (secret, also []byte) {
	first, second, two := strings.Cut(secrets, " ")
	if two {
		also = []byte(second)
	}
	return []byte(first), also
}

// reload returns how many links that has closed.
func reload(t *testing.T, node *TCP, secrets string) int {
	if err := node.SetSecrets(splitSecrets(secrets)); err != nil {
		t.Fatal(err)
	}
	defer synctest.Wait()
	return len(node.CutOff())
}

func dial(t *testing.T, from *TCP, address string) net.Conn {
	conn, err := from.Dial(t.Context(), address)
	if err != nil || !echoes(conn) {
		t.Fatal("no call:", err)
	}
	t.Cleanup(func() { HangUp(conn) })
	return conn
}

func echoes(conn net.Conn) bool {
	return errors.Join(WriteJSON(conn, "hello"), ReadJSON(conn, new(string))) == nil
}

func TestARotationClosesOnlyTheLinksOfWhoeverLacksTheNewSecret(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := switchboard{}
		a, b, leaked := s.start(t, "a", "old"), s.start(t, "b", "old"), s.start(t, "leaked", "old")
		b.Send("a", Packet{}) // all that a knows of b's address
		leaked.Send("a", Packet{})
		tunnel, fromLeaked, toLeaked := dial(t, b, "a"), dial(t, leaked, "a"), dial(t, a, "leaked")
		synctest.Wait()
		for _, secrets := range []string{"old new", "new old"} {
			if closed := reload(t, a, secrets) + reload(t, b, secrets); closed != 0 || !echoes(fromLeaked) {
				t.Fatalf("%q has closed %d links", secrets, closed)
			}
		}
		if closed := reload(t, a, "new"); closed != 3 || echoes(fromLeaked) || echoes(toLeaked) {
			t.Errorf("the last step has closed %d links", closed)
		}
		if closed := reload(t, b, "new"); closed != 0 || !echoes(tunnel) {
			t.Errorf("the last step has closed %d links between the nodes", closed)
		}
		// What was vouched for rests on the new secret, and goes with it.
		if closed := reload(t, a, "third"); closed != 2 || echoes(tunnel) || len(a.links) != 0 {
			t.Errorf("another secret has closed %d links, and left %d", closed, len(a.links))
		}
	})
}

func TestALinkThatNobodyVouchesForIsClosedInTime(t *testing.T) {
	for name, answering := range map[string]func(switchboard) *extension{
		"the node itself": func(s switchboard) *extension { return s["a"] },
		"another node":    func(s switchboard) *extension { return s["c"] },
		"nobody":          func(switchboard) *extension { return &extension{arrived: make(chan net.Conn, 1)} },
	} {
		synctest.Test(t, func(t *testing.T) {
			s := switchboard{}
			a, _, _ := s.start(t, "a", "old"), s.start(t, "b", "old"), s.start(t, "c", "new")
			conn, began := dial(t, a, "b"), time.Now()
			at := answering(s)
			s["b"] = at
			if reload(t, a, "new") != 1 || echoes(conn) || time.Since(began) > keepaliveTimeout {
				t.Errorf("with %s at its address, the link was open for %v or more", name, time.Since(began))
			}
			if len(at.arrived) > 0 {
				_ = (<-at.arrived).Close()
			}
		})
	}
}

func TestAHandshakeThatBeganBeforeItsSecretWasRemovedFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := switchboard{}
		a := s.start(t, "a", "old")
		socket, _ := s.DialContext(t.Context(), "tcp", "a")
		conn := tls.Client(socket, a.tls.Load())
		defer HangUp(conn)
		synctest.Wait()
		reload(t, a, "new")
		if _, err := conn.Write([]byte{forCall}); err != nil || echoes(conn) {
			t.Fatalf("it was answered, or the handshake had the new secret: %v", err)
		}
	})
}
