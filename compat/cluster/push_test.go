package cluster

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
)

func webhookSecret(seed string) string {
	return "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat(seed, 32)))
}

// An endpoint checks each request with Standard Webhooks' own library, and holds it while hanging is set.
type endpoint struct {
	*httptest.Server
	hanging atomic.Bool

	mu  sync.Mutex
	ids map[string][]string // by body
}

func newEndpoint(t *testing.T, accepts []string, refuses string) *endpoint {
	e := &endpoint{ids: map[string][]string{}}
	e.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil { // the broker was killed
			return
		}
		for _, secret := range append([]string{refuses}, accepts...) {
			verifier, err := webhooks.NewWebhook(secret)
			if err == nil {
				err = verifier.Verify(body, r.Header)
			}
			if (err == nil) == (secret == refuses) {
				t.Errorf("verifying %q with %s: %v", body, secret, err)
			}
		}
		hanging := e.hanging.Load()
		e.mu.Lock()
		e.ids[string(body)] = append(e.ids[string(body)], r.Header.Get("Webhook-Id"))
		e.mu.Unlock()
		if hanging {
			<-r.Context().Done()
		}
	}))
	t.Cleanup(e.Close)
	return e
}

func (e *endpoint) idsOf(body string) []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.ids[body]
}

func TestAPushUnderWayOutlivesItsBroker(t *testing.T) {
	allow := []string{"--push-allow", "127.0.0.1"}
	t.Run("kill -9", func(t *testing.T) {
		t.Parallel()
		b := harness.Start(t, append(allow, "--key", key)...)
		pushThrough(t, b.URL, func() {
			b.Kill()
			b.Restart()
		})
	})
	t.Run("an election", func(t *testing.T) {
		t.Parallel()
		c := startCluster(t, allow...)
		leader := c.awaitWhole()
		pushThrough(t, c.urls(), c.nodes[leader].Kill)
	})
}

func pushThrough(t *testing.T, url string, fault func()) {
	old, current, own := webhookSecret("o"), webhookSecret("c"), webhookSecret("g")
	endpoints := map[string]*endpoint{"shared": newEndpoint(t, []string{old, current}, own), "own": newEndpoint(t, []string{own}, current)}
	q := newQueue(t, url, "hooks", vowq.Settings{PushURL: endpoints["shared"].URL, PushSecret: old + " " + current, PushTimeout: 2 * time.Second})
	check(t, q.OverrideGroup(t.Context(), "own", vowq.GroupOverride{PushURL: endpoints["own"].URL, PushSecret: own}))
	sent := map[string]string{}
	for group, e := range endpoints {
		e.hanging.Store(true)
		body := group + "\x00\xff\r\n"
		got, err := q.Send(t.Context(), vowq.Message{Body: []byte(body), Group: group})
		check(t, err)
		sent[group] = got.ID
		await(t, "the first request", func() bool { return len(e.idsOf(body)) > 0 })
	}
	fault()
	for _, e := range endpoints {
		e.hanging.Store(false)
	}
	await(t, "an empty queue", func() bool {
		info, err := q.Info(t.Context())
		return err == nil && info.Ready+info.InFlight+info.Delayed == 0 && info.Endpoint.State == "ok"
	})
	for group, e := range endpoints {
		ids := e.idsOf(group + "\x00\xff\r\n")
		if all := fmt.Sprint(ids); len(ids) < 2 || strings.Count(all, sent[group]) != len(ids) {
			t.Errorf("message %s came as %s", sent[group], all)
		}
	}
}
