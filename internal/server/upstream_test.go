package server

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A firewall passes connections on until it forgets them. Then it drops their bytes, and tells nobody.
type firewall struct {
	opened            atomic.Int64
	spared, forgotten atomic.Int64 // it has forgotten the connections between these numbers
	passed            atomic.Int64 // bytes
}

func (f *firewall) forgetOpen() { f.forgotten.Store(f.opened.Load()) }

func (f *firewall) join(near, far net.Conn) {
	number := f.opened.Add(1)
	carry := func(from, to net.Conn) {
		defer from.Close()
		for packet := make([]byte, 32<<10); ; {
			n, err := from.Read(packet)
			if number <= f.spared.Load() || number > f.forgotten.Load() {
				f.passed.Add(int64(n))
				if _, _ = to.Write(packet[:n]); err != nil { // the other direction sees a failure
					_ = to.Close()
				}
			}
			if err != nil {
				return
			}
		}
	}
	go carry(near, far)
	go carry(far, near)
}

// withTunnels joins a pool to a leader's end, which has that handler, in fake time.
func withTunnels(t *testing.T, handler http.HandlerFunc, test func(*testing.T, *tunnelPool, *firewall)) {
	synctest.Test(t, func(t *testing.T) {
		leader, wall := &Server{logger: slog.New(slog.DiscardHandler), stopping: t.Context()}, new(firewall)
		leader.openTunnels()
		leader.tunnels.server.Handler = handler
		pool := &tunnelPool{dial: func(context.Context) (net.Conn, error) {
			near, nearWall := net.Pipe()
			far, farWall := net.Pipe()
			wall.join(nearWall, farWall)
			context.AfterFunc(t.Context(), func() { _, _ = near.Close(), far.Close() })
			go leader.serveTunnel(httpTunnel, far)
			return near, nil
		}}
		t.Cleanup(func() { _ = leader.tunnels.server.Close() })
		test(t, pool, wall)
	})
}

func get(ctx context.Context, pool *tunnelPool, path string) (*http.Response, error) {
	return pool.RoundTrip(must(http.NewRequestWithContext(ctx, http.MethodGet, "http://leader"+path, nil)))
}

func TestLongPollsShareTunnels(t *testing.T) {
	const polls = 2*maxTunnelRequests + 100
	var waiting atomic.Int64
	withTunnels(t, func(http.ResponseWriter, *http.Request) {
		waiting.Add(1)
		time.Sleep(5 * time.Second) // far longer than a tunnel may be silent
	}, func(t *testing.T, pool *tunnelPool, wall *firewall) {
		for round := int64(1); round <= 2; round++ {
			var all sync.WaitGroup
			for range polls {
				all.Go(func() {
					if answer, err := get(t.Context(), pool, "/"); err != nil || answer.Body.Close() != nil {
						t.Error(err)
					}
				})
			}
			if time.Sleep(time.Second); waiting.Load() != round*polls || wall.opened.Load() != 3 {
				t.Errorf("%d polls have come, through %d tunnels", waiting.Load(), wall.opened.Load())
			}
			all.Wait()
		}
	})
}

func TestATunnelThatFallsSilentIsReplacedAndEndsAtBothEnds(t *testing.T) {
	var polling atomic.Bool
	withTunnels(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/poll" {
			polling.Store(true)
			<-r.Context().Done()
			polling.Store(false)
		}
	}, func(t *testing.T, pool *tunnelPool, wall *firewall) {
		var failed atomic.Bool
		go func() {
			answer, err := get(t.Context(), pool, "/poll")
			failed.Store(err != nil || answer.Body.Close() != nil)
		}()
		if time.Sleep(time.Minute); !polling.Load() {
			t.Fatal("an idle tunnel was closed")
		}
		wall.forgetOpen()
		time.Sleep(1500 * time.Millisecond)
		if answer, err := get(t.Context(), pool, "/"); err != nil || answer.Body.Close() != nil {
			t.Errorf("a new call: %v", err)
		}
		if time.Sleep(2 * time.Second); polling.Load() || !failed.Load() || wall.opened.Load() != 2 {
			t.Errorf("polling %v, failed %v, %d tunnels", polling.Load(), failed.Load(), wall.opened.Load())
		}
	})
}

func TestALargeAnswerCrossesWithoutWaitingForItsReader(t *testing.T) {
	const size = 3 << 20
	withTunnels(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, size)) },
		func(t *testing.T, pool *tunnelPool, wall *firewall) {
			answer, err := get(t.Context(), pool, "/")
			if err != nil {
				t.Fatal(err)
			}
			defer answer.Body.Close()
			if synctest.Wait(); wall.passed.Load() < size {
				t.Errorf("%d bytes have crossed", wall.passed.Load())
			}
			if n, err := io.Copy(io.Discard, answer.Body); n != size {
				t.Errorf("read %d bytes: %v", n, err)
			}
		})
}

// A stalledClient looks at the budget while it is written to.
type stalledClient struct {
	http.ResponseWriter
	look func()
}

func (c stalledClient) Write(p []byte) (int, error) {
	c.look()
	return len(p), nil
}

func TestWhatWaitsInATunnelCountsAgainstTheBudget(t *testing.T) {
	for length, want := range map[int64]int64{1 << 20: 1 << 20, 1 << 30: answerWindow, -1: answerWindow} {
		var s Server
		s.bodies.Limit = maxBodyBytes
		var held int64
		meter(&s.bodies, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			holdBehind(w, length)
			_, _ = w.Write(make([]byte, copyBufferSize))
		})).ServeHTTP(stalledClient{look: func() { held = s.bodies.Used() }}, new(http.Request))
		if held != want || s.bodies.Used() != 0 {
			t.Errorf("an answer of %d bytes held %d, and then %d", length, held, s.bodies.Used())
		}
	}
}
