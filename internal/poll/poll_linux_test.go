package poll

import (
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"testing"
	"time"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func connect(t *testing.T) (c *Conn, peer net.Conn) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	peer = must(net.Dial("tcp", listener.Addr().String()))
	c = NewConn(must(listener.Accept()).(*net.TCPConn))
	t.Cleanup(func() { _, _ = c.Close(), peer.Close() })
	return c, peer
}

func TestASetShowsTheSocketsThatHaveBytesUntilTheyAreRead(t *testing.T) {
	set := must(NewSet())
	defer set.Close()
	talker, peer := connect(t)
	quiet, _ := connect(t)
	socket, other := must(talker.Detach()), must(quiet.Detach())
	defer talker.Attach(socket)
	defer quiet.Attach(other)
	must(0, errors.Join(set.Add(socket), set.Add(other)))
	must(peer.Write([]byte("ab")))
	buffer := make([]byte, 1)
	for _, want := range []byte("ab") {
		var ready []Socket
		for len(ready) == 0 { // a signal ends a wait
			ready = must(set.Wait(time.Minute))
		}
		if !slices.Equal(ready, []Socket{socket}) || must(socket.Read(buffer)) != 1 || buffer[0] != want {
			t.Fatalf("%v are ready, and %q was read", ready, buffer)
		}
	}
	if _, err := socket.Read(buffer); !errors.Is(err, ErrNotReady) || len(must(set.Wait(0))) > 0 {
		t.Errorf("an empty socket gives %v", err)
	}
	set.Remove(socket)
	if must(peer.Write(buffer)); len(must(set.Wait(time.Millisecond))) > 0 {
		t.Error("a removed socket is still watched")
	}
}

func TestAFullSocketSaysHowMuchItTook(t *testing.T) {
	c, peer := connect(t)
	socket, taken := must(c.Detach()), 0
	var err error
	for n, chunk := 0, make([]byte, 1<<20); err == nil; taken += n {
		n, err = socket.Write(chunk)
	}
	c.Attach(socket)
	must(0, c.CloseWrite())
	if got := must(io.Copy(io.Discard, peer)); !errors.Is(err, ErrNotReady) || got != int64(taken) {
		t.Errorf("it took %d bytes and said %v; the peer got %d", taken, err, got)
	}
}

func TestDeadlinesWorkAfterAttach(t *testing.T) {
	c, _ := connect(t)
	for range 2 {
		c.Attach(must(c.Detach()))
		must(0, c.SetDeadline(time.Now().Add(time.Millisecond)))
		if _, err := c.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("a read gives %v", err)
		}
	}
}

func TestACloseWhileDetachedTakesEffectAtAttach(t *testing.T) {
	c, peer := connect(t)
	socket := must(c.Detach())
	_ = c.Close() // it reports the descriptor that Detach closed
	must(socket.Write([]byte("last")))
	c.Attach(socket)
	if got := must(io.ReadAll(peer)); string(got) != "last" {
		t.Errorf("the peer got %q", got)
	}
}
