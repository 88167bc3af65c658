package apiclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

// nodes is a network whose hosts behave as their names say. It notes each request.
type nodes struct{ asked []string }

func (n *nodes) RoundTrip(r *http.Request) (*http.Response, error) {
	n.asked = append(n.asked, r.URL.Host)
	status, body, header := http.StatusOK, `{"purged": 1}`, http.Header{}
	switch r.URL.Host {
	case "down":
		return nil, &net.OpError{Op: "dial", Err: errors.New("connection refused")}
	case "killed":
		return nil, io.ErrUnexpectedEOF
	case "frozen":
		<-r.Context().Done()
		return nil, context.Cause(r.Context())
	case "slow":
		select {
		case <-time.After(3 * time.Second):
		case <-r.Context().Done():
			return nil, context.Cause(r.Context())
		}
	case "leaderless":
		status, body = http.StatusServiceUnavailable, `{"error": {"code": "unavailable", "message": "no leader", "retryable": true}}`
	case "full":
		status, body = http.StatusInsufficientStorage, `{"error": {"code": "disk_full", "message": "disk full", "retryable": true}}`
	case "proxy":
		status, body = http.StatusBadGateway, "<html>"
	case "impatient-proxy":
		status, body = http.StatusRequestTimeout, "<html>"
	case "narrow-proxy":
		status, body = http.StatusRequestEntityTooLarge, "<html>"
	case "website":
		body = "<html>"
	case "moved":
		status, header = http.StatusFound, http.Header{"Location": {"http://up/"}}
	}
	return &http.Response{StatusCode: status, Status: fmt.Sprint(status), Header: header, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestWhatTheClientRetries(t *testing.T) {
	for _, c := range []struct {
		options Options
		once    bool
		asked   string // over two calls
		failure string
		took    time.Duration // at most
	}{
		{options: Options{URL: "down, killed, leaderless, proxy, up"}, asked: "down killed leaderless leaderless proxy up up"},
		{options: Options{URL: "impatient-proxy,up"}, asked: "impatient-proxy impatient-proxy up up"},
		{options: Options{URL: "frozen,up"}, asked: "frozen up up", took: timeoutInCluster},
		{options: Options{URL: "slow,slow"}, asked: "slow slow slow slow", took: 10 * time.Second},
		{options: Options{URL: "full,up"}, asked: "full full", failure: "disk full"},
		{options: Options{URL: "website"}, asked: "website website", failure: "not vowq's"},
		{options: Options{URL: "moved"}, asked: "moved moved", failure: "302"},
		{options: Options{URL: "down,down", FailFast: true}, asked: "down down down down", failure: "refused"},
		{options: Options{URL: "leaderless", RetryFor: -1}, asked: "leaderless leaderless", failure: "no leader"},
		{options: Options{URL: "down,killed"}, once: true, asked: "down killed down killed", failure: "EOF"},
	} {
		synctest.Test(t, func(t *testing.T) {
			network, began := new(nodes), time.Now()
			c.options.HTTP = &http.Client{Transport: network}
			client, err := New(c.options)
			for i := 0; client != nil && i < 2; i++ {
				_, err = client.Do(t.Context(), Call{Method: http.MethodPost, Path: wire.Path("x"), Out: new(wire.Purged), Once: c.once})
			}
			asked, took := strings.Join(network.asked, " "), time.Since(began)
			if asked != c.asked || took > c.took || (err == nil) != (c.failure == "") || !strings.Contains(fmt.Sprint(err), c.failure) {
				t.Errorf("%s: asked %q in %v, with error %v", c.options.URL, asked, took, err)
			}
		})
	}
}

func TestRetriesEndWithTheirTimeOrTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := New(Options{URL: "down", HTTP: &http.Client{Transport: new(nodes)}})
		began := time.Now()
		_, err := client.Do(t.Context(), Call{Path: wire.Path("x")})
		if took := time.Since(began); !NeverConnected(err) || took < defaultRetryFor || took > defaultRetryFor+maxPause {
			t.Errorf("gave up after %v with %v", took, err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err = client.Do(ctx, Call{Path: wire.Path("x")}); !errors.Is(err, context.DeadlineExceeded) || !NeverConnected(err) {
			t.Errorf("got %v, want the deadline and the cause", err)
		}
	})
}

func TestAShortDeadlineStillLeavesAFrozenNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := New(Options{URL: "frozen,up", HTTP: &http.Client{Transport: new(nodes)}})
		for _, want := range []error{context.DeadlineExceeded, nil} {
			ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, errors.New("a cause of its own"))
			if _, err := client.Do(ctx, Call{Path: wire.Path("x")}); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
			cancel()
		}
	})
}

func TestBadAddressesAreRefusedWithoutTheirSecrets(t *testing.T) {
	for _, url := range []string{"a,,b", "ftp://a", "http://", "http://a?b", "http://id:hunter2@a"} {
		if _, err := New(Options{URL: url}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestAProxysLimitOnSizeIsTheBrokers(t *testing.T) {
	client, _ := New(Options{URL: "narrow-proxy", HTTP: &http.Client{Transport: new(nodes)}})
	_, err := client.Do(t.Context(), Call{Path: wire.Path("x")})
	if refusal, ok := errors.AsType[*wire.Error](err); !ok || refusal.Code != wire.TooLarge {
		t.Errorf("got %#v, want %s", err, wire.TooLarge)
	}
}

func TestAFailureIsInDoubtOnlyIfItMayHaveHadItsEffect(t *testing.T) {
	for url, want := range map[string]bool{
		"down": false, "full": false, "down,full": false, "killed,up": false,
		"killed": true, "leaderless": true, "killed,down": true, "killed,full": true,
	} {
		synctest.Test(t, func(t *testing.T) {
			client, _ := New(Options{URL: url, HTTP: &http.Client{Transport: new(nodes)}})
			if reply, err := client.Do(t.Context(), Call{Path: wire.Path("x")}); reply.InDoubt != want {
				t.Errorf("%s: in doubt is %v after %v", url, reply.InDoubt, err)
			}
		})
	}
}
