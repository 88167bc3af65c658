package transport

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A wire has room for some writes in each direction, as a socket has, and can drop them as a firewall does.
type wire struct{ dropping atomic.Bool }

func (w *wire) connect() (near, far net.Conn) {
	near, nearWire := net.Pipe()
	far, farWire := net.Pipe()
	for from, to := range map[net.Conn]net.Conn{nearWire: farWire, farWire: nearWire} {
		underWay := make(chan []byte, 256)
		go func() {
			defer close(underWay)
			for buffer := make([]byte, 32<<10); ; {
				n, err := from.Read(buffer)
				if err != nil {
					return
				}
				if !w.dropping.Load() {
					underWay <- bytes.Clone(buffer[:n])
				}
			}
		}()
		go func() {
			for packet := range underWay {
				_, _ = to.Write(packet) // the other direction sees a failure
			}
			if !w.dropping.Load() {
				_ = to.Close()
			}
		}()
	}
	return near, far
}

func withPingedEnds(t *testing.T, test func(t *testing.T, w *wire, near, far net.Conn)) {
	synctest.Test(t, func(t *testing.T) {
		w := new(wire)
		near, far := w.connect()
		near, far = WithPings(near), WithPings(far)
		defer near.Close()
		defer far.Close()
		test(t, w, near, far)
	})
}

func TestBothEndsCloseWhenPingsStopAndNotBefore(t *testing.T) {
	withPingedEnds(t, func(t *testing.T, w *wire, near, far net.Conn) {
		var ended atomic.Int32
		for _, end := range []net.Conn{near, far} {
			_ = end.SetWriteDeadline(time.Now().Add(time.Second)) // it is not for the pings
			go func() {
				_, _ = end.Write([]byte("x"))
				_, _ = io.Copy(io.Discard, end)
				ended.Add(1)
			}()
		}
		if time.Sleep(time.Minute + pingInterval/2); ended.Load() != 0 {
			t.Fatal("an idle connection was closed")
		}
		w.dropping.Store(true)
		if time.Sleep(2 * time.Second); ended.Load() != 0 {
			t.Fatal("a short silence has closed it")
		}
		if time.Sleep(3 * time.Second); ended.Load() != 2 {
			t.Fatalf("%d ends have closed", ended.Load())
		}
	})
}

func TestAReaderThatPausesIsNoSilenceAndGetsEveryByte(t *testing.T) {
	withPingedEnds(t, func(t *testing.T, _ *wire, near, far net.Conn) {
		sent := make([]byte, 6<<20) // more than the wire holds
		_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
		go func() { _, _ = io.Copy(io.Discard, near) }()
		go func() {
			defer near.Close()
			rest := sent
			for _, size := range []int{1, 0, maxChunkSize - chunkHeaderSize, maxChunkSize, len(sent)} {
				time.Sleep(pingInterval * 7 / 3)
				n, _ := near.Write(rest[:min(size, len(rest))]) // the reader notices
				rest = rest[n:]
			}
		}()
		time.Sleep(time.Minute)
		if got, err := io.ReadAll(far); err != nil || !bytes.Equal(got, sent) {
			t.Fatalf("got %d bytes and %v", len(got), err)
		}
	})
}

// This is in real time, since synctest's clock stands still while the write waits at the pipe's mutex.
func TestAWriteBehindAStuckPingKeepsItsDeadline(t *testing.T) {
	near, far := net.Pipe()
	c := WithPings(near)
	defer c.Close()
	go c.(*pinged).tick()
	if _, err := far.Read(make([]byte, 1)); err != nil { // half of the ping
		t.Fatal(err)
	}
	_ = c.SetDeadline(time.Now().Add(time.Millisecond))
	if _, err := c.Write([]byte("x")); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal(err)
	}
}

// A halting connection gives one byte at a time, with a timeout before each.
type halting struct {
	net.Conn
	rest   []byte
	halted bool
}

func (h *halting) Read(p []byte) (int, error) {
	if len(h.rest) == 0 {
		return 0, io.EOF
	}
	if h.halted = !h.halted; h.halted {
		return 0, os.ErrDeadlineExceeded
	}
	p[0], h.rest = h.rest[0], h.rest[1:]
	return 1, nil
}

func FuzzChunks(f *testing.F) {
	f.Add([]byte("\x02\x00ab\x00\x00\x01\x00c\xff\xffd"))
	f.Fuzz(func(t *testing.T, input []byte) {
		var want, got []byte
		for rest := input; len(rest) >= chunkHeaderSize; {
			end := min(chunkHeaderSize+int(le.Uint16(rest)), len(rest))
			want, rest = append(want, rest[chunkHeaderSize:end]...), rest[end:]
		}
		c := &pinged{Conn: &halting{rest: input}}
		for err := os.ErrDeadlineExceeded; errors.Is(err, os.ErrDeadlineExceeded); {
			var part []byte
			part, err = io.ReadAll(c)
			got = append(got, part...)
		}
		if !bytes.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
