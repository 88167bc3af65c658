package nsq

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/auth"
)

func guarded(t *testing.T) Options {
	key := func(id string, right auth.Right, pattern string) auth.Key {
		return auth.Key{ID: id, Secret: "s", Grants: []auth.Grant{{Right: right, Pattern: pattern}}}
	}
	guard, err := auth.NewGuard([]auth.Key{
		key("root", auth.Admin, "*"), key("stranger", auth.Admin, "other*"),
		key("sender", auth.Send, "orders*"), key("receiver", auth.Receive, "orders*"),
		key("topic-only", auth.Admin, "orders"), key("channel-only", auth.Admin, "orders:*"),
	})
	if err != nil {
		t.Fatal(err)
	}
	return Options{Guard: guard}
}

func login(secret string) string { return "AUTH\n" + sized(secret) }

func TestEveryRouteNeedsItsRight(t *testing.T) {
	const everyone = "root stranger sender receiver topic-only channel-only"
	allowed := map[string]string{
		"/pub": "root sender topic-only", "/mpub": "root sender topic-only", "/topic/create": "root sender topic-only",
		"/topic/delete": "root", "/topic/empty": "root topic-only", "/topic/tombstone": "root topic-only",
		"/topic/pause": "root topic-only", "/topic/unpause": "root topic-only",
		"/channel/create": "root", "/channel/delete": "root channel-only", "/channel/empty": "root channel-only",
		"/channel/pause": "root channel-only", "/channel/unpause": "root channel-only",
		"/lookup": "root sender receiver topic-only", "/channels": "root sender receiver topic-only",
		"/ping": everyone, "/info": everyone, "/stats": everyone, "/topics": everyone, "/nodes": everyone,
		configPrefix: "root",
	}
	r := newRig(t, guarded(t))
	for path, methods := range routes {
		for method := range methods {
			var passed []string
			for _, id := range strings.Fields(everyone + " nobody") {
				r.token = "root:s"
				r.post("/topic/create?topic=orders")
				r.post("/channel/create?topic=orders&channel=c")
				call := method + " " + strings.Replace(path, configPrefix, configPrefix+lookupdsOption, 1) + "?topic=orders&channel=c&node=n"
				for _, r.token = range []string{"", id, id + ":wrong"} {
					holds(t, r.call(call, "[]"), "401")
				}
				r.token = id + ":s"
				if reply := r.call(call, "[]"); strings.HasPrefix(reply, "200") {
					passed = append(passed, id)
					if id == "stranger" && strings.Contains(reply, "orders") {
						t.Errorf("%s shows a stranger %s", call, reply)
					}
				} else if !strings.HasPrefix(reply, "403") && id != "nobody" {
					t.Errorf("%s as %s: %s", call, id, reply)
				}
			}
			if got := strings.Join(passed, " "); got != allowed[path] {
				t.Errorf("%s %s lets in %q, want %q", method, path, got, allowed[path])
			}
		}
	}
}

func TestEveryCommandNeedsItsRight(t *testing.T) {
	commands := map[string]string{
		"PUB": pub("orders", "x"), "MPUB": mpub("orders", "x"), "DPUB": "DPUB orders 1\n" + sized("x"), "SUB": "SUB orders c\n",
	}
	inBubble(t, guarded(t), func(r *rig) {
		holds(r, r.dial().send(identify(`"feature_negotiation":true`)).next().data, `"auth_required":true`)
		r.dial().send(login("root:wrong")).expect("E_AUTH_FAILED AUTH failed", closed)
		for name, command := range commands {
			r.dial().send(command).expect("E_AUTH_FIRST AUTH required before "+name, closed)
			for _, id := range []string{"sender", "receiver", "stranger", "topic-only", "channel-only"} {
				c := r.dial().send(login(id + ":s"))
				c.expect(`{"identity":"` + id + `","identity_url":"","permission_count":1}`)
				want := "E_UNAUTHORIZED"
				if name == "SUB" && id == "receiver" || name != "SUB" && (id == "sender" || id == "topic-only") {
					want = "OK"
				}
				holds(r, c.send(command).next().data, want)
			}
		}
		c := r.dial().send(login("sender:s") + pub("orders", "x") + pub("other", "x"))
		c.next()
		c.expect("OK", `E_UNAUTHORIZED AUTH failed for PUB on "other" ""`, closed)
	})
}

func TestAuthServers(t *testing.T) {
	var revoked atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked := r.URL.Query()
		if r.Method == http.MethodPost {
			asked = url.Values{}
			_ = json.NewDecoder(r.Body).Decode(&asked) // without a secret it is refused
		}
		grant := map[string]string{
			"good":        `{"topic":"^t","channels":["^$","c"],"permissions":["publish","subscribe"]}`,
			"no-publish":  `{"topic":".*","channels":["c"],"permissions":["publish","subscribe"]}`,
			"bad-pattern": `{"topic":"(","channels":[""],"permissions":["publish"]}`,
			"bad-right":   `{"topic":"","channels":[""],"permissions":["admin"]}`,
			"nothing":     ` `,
		}[asked.Get("secret")]
		if grant == "" || revoked.Load() || r.URL.Path != "/auth" || asked.Get("tls") != "false" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprintf(w, `{"ttl":60,"identity":"me","identity_url":"u","authorizations":[%s]}`, grant)
	}))
	defer server.Close()
	gone := httptest.NewServer(nil)
	gone.Close()

	const welcome = `{"identity":"me","identity_url":"u","permission_count":1}`
	for _, method := range []string{"get", "post"} {
		var log strings.Builder
		r := newRig(t, Options{
			AuthServers: []string{gone.URL, server.Listener.Addr().String()}, AuthMethod: method,
			Logger: slog.New(slog.NewTextHandler(&log, nil)), ConnectTimeout: time.Minute, RequestTimeout: time.Minute,
		})
		r.dial().send(pub("t", "x")).expect("E_AUTH_FIRST AUTH required before PUB")
		r.dial().send(login("good")+pub("t", "x")+"SUB t abc\n"+pub("u", "x")).expect(welcome, "OK", "OK", `E_UNAUTHORIZED AUTH failed for PUB on "u" ""`)
		r.dial().send(login("no-publish")+pub("t", "x")).expect(welcome, `E_UNAUTHORIZED AUTH failed for PUB on "t" ""`)
		r.dial().send(login("nothing")).expect("E_UNAUTHORIZED AUTH no authorizations found")
		for _, secret := range []string{"bad-pattern", "bad-right", "unheard-of"} {
			r.dial().send(login(secret)).expect("E_AUTH_FAILED AUTH failed", closed)
		}
		r.front.Close()
		if strings.Contains(log.String(), "unheard-of") {
			t.Fatalf("a secret is in the log:\n%s", &log)
		}
	}

	c := newConn(newRig(t, Options{AuthServers: []string{server.URL + "/auth"}}).front, newRig(t, Options{}).socket())
	_, err := c.authenticate("good")
	revoked.Store(true)
	same(t, err, nil)
	same(t, c.allow("PUB", "t", ""), nil)
	c.access.permit.expires = time.Now().Add(-time.Second)
	holds(t, fmt.Sprint(c.allow("PUB", "t", "")), "E_AUTH_FAILED")
}
