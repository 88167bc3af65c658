package api

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker/brokertest"
	"github.com/vowq/vowq/internal/wire"
)

func fillPath(pattern, name string) string {
	return strings.NewReplacer("{name}", name, "{queue}", name, "{id}", "0000000000000001", "{receipt}", "00", "{receive}", "r", "{group}", "g", "{value}", "v").Replace(pattern)
}

// guarded has a key for each entry of grants, named like it: "admin=a*+send=b".
func guarded(t *testing.T, grants ...string) (anonymous *caller, as func(string) *caller) {
	var keys []auth.Key
	for _, id := range append(grants, "admin=*") {
		key := auth.Key{ID: id, Secret: "secret"}
		for grant := range strings.SplitSeq(id, "+") {
			right, pattern, _ := strings.Cut(grant, "=")
			key.Grants = append(key.Grants, auth.Grant{Right: auth.Right(right), Pattern: pattern})
		}
		keys = append(keys, key)
	}
	guard, err := auth.NewGuard(keys)
	if err != nil {
		t.Fatal(err)
	}
	c := callerOf(t, brokertest.New(t), guard)
	return c, func(id string) *caller { return c.with("Authorization", "Bearer "+id+":secret") }
}

// describedRights reads each operation's x-right from the description.
func describedRights() map[string]string {
	rights := map[string]string{}
	var path, method string
	for _, match := range regexp.MustCompile(`(?m)^  (/v1\S*):$|^    (get|put|post|patch|delete):$|x-right: (\w+)$`).FindAllStringSubmatch(string(description), -1) {
		switch {
		case match[1] != "":
			path = match[1]
		case match[2] != "":
			method = strings.ToUpper(match[2])
		default:
			rights[method+" "+path] = match[3]
		}
	}
	return rights
}

func TestEveryRouteIsDescribedAndNeedsItsRight(t *testing.T) {
	c, as := guarded(t, "send=n", "receive=n", "admin=n", "admin=other")
	rights := describedRights()
	for route := range rights {
		if route == "GET /v1/backup" || strings.Contains(route, " /v1/cluster") { // the server's own
			delete(rights, route)
		}
	}
	equal(t, "described routes", len(rights), len(routes()))
	for _, route := range routes() {
		right := rights[route.method+" "+route.path]
		allowed := map[string][]string{
			"any": {"send=n", "receive=n", "admin=n"}, "send": {"send=n", "admin=n"}, "receive": {"receive=n", "admin=n"}, "admin": {"admin=n"},
		}[right]
		line, body := route.method+" "+fillPath(route.path, "n"), ""
		switch {
		case right == "":
			t.Errorf("%s is not described", line)
		case !strings.Contains(route.path, "{name}"):
			allowed = append(allowed, "admin=other")
		case strings.Contains(route.path, "{queue}"):
			allowed = []string{"admin=n"}
		case strings.HasPrefix(route.path, "/v1/schedules/"):
			body = map[bodyKind]string{jsonBody: `{"cron": "@daily", "queue": "n"}`}[route.body]
		case strings.HasSuffix(line, "/redrive") && route.body == jsonBody:
			body = `{"to": "n"}`
		}
		c.refused(line, body, wire.Unauthenticated, "Bearer")
		c.with("Authorization", "Bearer admin=*:wrong").refused(line, body, wire.Unauthenticated, "secret is wrong")
		for _, id := range []string{"send=n", "receive=n", "admin=n", "admin=other"} {
			if strings.HasPrefix(route.path, "/v1/schedules/") {
				as("admin=*").ok("PUT /v1/queues/n", "")
				as("admin=*").ok("PUT /v1/schedules/n", `{"cron": "@daily", "queue": "n"}`)
			}
			code := failureOf(t, as(id).do(line, body)).Code
			equal(t, fmt.Sprintf("%s denied to %s", line, id), code == wire.Denied || code == wire.Unauthenticated, !slices.Contains(allowed, id))
		}
	}
	c.refused("GET /v1/nothing", "", wire.Unauthenticated, "")
	c.refused("PATCH /v1/queues", "", wire.Unauthenticated, "")
}

func TestSettingsReachNoQueueThatTheKeyMayNot(t *testing.T) {
	_, as := guarded(t, "admin=my*", "admin=my*+send=q", "send=q")
	root, mine, sender := as("admin=*"), as("admin=my*"), as("admin=my*+send=q")
	root.ok("PUT /v1/topics/t", "")
	mine.ok("PUT /v1/queues/myqueue", "")
	mine.ok("PUT /v1/topics/mytopic", "")

	const deadLetter = `{"max_attempts": 5, "dead_letter": "q"}`
	mine.refused("PUT /v1/queues/mynew", deadLetter, wire.Denied, `send right on "q"`)
	mine.refused("PATCH /v1/queues/myqueue", deadLetter, wire.Denied, `send right on "q"`)
	sender.ok("PATCH /v1/queues/myqueue", deadLetter)
	mine.refused("PATCH /v1/queues/myqueue", `{"max_attempts": 1}`, wire.Denied, `send right on "q"`)
	mine.ok("POST /v1/queues/myqueue/pause", "")

	mine.refused("POST /v1/queues/myqueue/redrive", `{"to": "q"}`, wire.Denied, `send right on "q"`)
	sender.refused("POST /v1/queues/myqueue/redrive", "", wire.Denied, "all names")
	sender.ok("POST /v1/queues/myqueue/redrive", `{"to": "q"}`)

	mine.refused("PUT /v1/topics/t/subscriptions/myqueue", "", wire.Denied, `receive right on "t"`)
	mine.refused("PUT /v1/topics/mytopic/subscriptions/q", "", wire.Denied, `admin right on "q"`)
	mine.refused("DELETE /v1/topics/mytopic/subscriptions/q", "", wire.Denied, `admin right on "q"`)
	as("send=q").refused("POST /v1/queues/q/batch", `{"messages": [{"body": "", "attempts": 9}]}`, wire.Denied, "attempts")
}

func TestAnEnvelopeIsSignedOnlyForATopicThatTheKeyMaySendTo(t *testing.T) {
	_, as := guarded(t, "admin=my*", "admin=my*+send=payments")
	mine := as("admin=my*")
	mine.ok("PUT /v1/queues/myqueue", "")
	mine.ok("PUT /v1/topics/mytopic", "")

	const published = `{"messages": [{"body": "x", "system_attributes": {"sns.Topic": "payments"}}]}`
	mine.refused("POST /v1/topics/mytopic/batch", published, wire.Denied, `send right on "payments"`)
	as("admin=my*+send=payments").ok("POST /v1/topics/mytopic/batch", published)
	mine.ok("POST /v1/queues/myqueue/batch", published) // as when a subscriber's export is imported
}

func TestListingsShowOnlyWhatTheKeyMaySee(t *testing.T) {
	_, as := guarded(t, "send=*-mine")
	root, mine := as("admin=*"), as("send=*-mine")
	root.ok("PUT /v1/topics/t-mine", "")
	root.ok("PUT /v1/topics/t-hidden", "")
	for _, name := range []string{"a-hidden", "b-mine", "c-hidden", "d-mine", "e-hidden"} {
		root.ok("PUT /v1/queues/"+name, "")
		root.ok("PUT /v1/topics/t-mine/subscriptions/"+name, "")
		root.ok("PUT /v1/topics/t-hidden/subscriptions/"+name, "")
	}
	first := get[wire.Listing](mine, "GET /v1/queues?limit=1", "")
	last := get[wire.Listing](mine, "GET /v1/queues?limit=1&after="+first.Next, "")
	equal(t, "pages", fmt.Sprint(first.Queues[0].Name, first.Queues[0].Topics, last.Queues[0].Name, last.Next), "b-mine[t-mine]d-mine")
	topics := get[wire.Listing](mine, "GET /v1/topics", "").Topics
	equal(t, "topics", fmt.Sprint(len(topics), topics[0].Subscriptions), "1 [b-mine d-mine]")
}
