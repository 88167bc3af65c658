// Package openapi holds the API's description against the real binary.
package openapi

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/vowq/vowq/compat/harness"
)

// A session checks each request and its reply against the description.
type session struct {
	*testing.T
	url    string
	router routers.Router
	unused map[*openapi3.Operation]bool
}

func newSession(t *testing.T) *session {
	s := &session{T: t, url: harness.Start(t).URL, unused: map[*openapi3.Operation]bool{}}
	_, text := s.do(s.request("GET /v1/openapi.yaml", "")) //nolint:bodyclose // do has closed it
	doc, err := openapi3.NewLoader().LoadFromData(text)
	s.must(err)
	s.must(doc.Validate(t.Context()))
	// Replies may gain fields, but not ones that the description lacks.
	for _, schema := range doc.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	for _, path := range doc.Paths.Map() {
		for _, operation := range path.Operations() {
			s.unused[operation] = true
		}
	}
	doc.Servers = nil // the router cannot match a relative one
	s.router, err = legacy.NewRouter(doc)
	s.must(err)
	return s
}

func (s *session) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *session) request(line, body string) *http.Request {
	method, target, _ := strings.Cut(line, " ")
	r, err := http.NewRequestWithContext(s.Context(), method, s.url+target, strings.NewReader(body))
	s.must(err)
	if strings.HasPrefix(body, "{") {
		r.Header.Set("Content-Type", "application/json")
	} else if body != "" {
		r.Header.Set("Content-Type", "application/octet-stream")
		r.Header.Set("Idempotency-Key", body)
	}
	return r
}

func (s *session) do(r *http.Request) (*http.Response, []byte) {
	response, err := http.DefaultClient.Do(r)
	s.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	s.must(err)
	return response, body
}

const anyStatus = 0

type reply struct {
	Status   int `json:"-"`
	ID       string
	Next     any
	Messages []struct{ Receipt string }
}

// next is that of a page. A schedule's is a list.
func (r reply) next() string {
	next, _ := r.Next.(string)
	return next
}

func (s *session) call(status int, line, body string) (r reply) {
	s.Helper()
	request := s.request(line, body)
	route, parameters, err := s.router.FindRoute(request)
	s.must(err)
	input := &openapi3filter.RequestValidationInput{
		Request: request, PathParams: parameters, Route: route,
		Options: &openapi3filter.Options{SkipSettingDefaults: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
	}
	s.must(openapi3filter.ValidateRequest(s.Context(), input))

	response, text := s.do(s.request(line, body)) //nolint:bodyclose // do has closed it
	if r.Status = response.StatusCode; status != anyStatus && r.Status != status {
		s.Fatalf("%s: got %d %s, want %d", line, response.StatusCode, text, status)
	}
	if r.Status < http.StatusMultipleChoices {
		delete(s.unused, route.Operation)
	}
	s.must(openapi3filter.ValidateResponse(s.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: r.Status, Header: response.Header, Body: io.NopCloser(bytes.NewReader(text)),
	}))
	if response.Header.Get("Content-Type") == "application/json" {
		s.must(json.Unmarshal(text, &r))
	}
	return r
}

func TestEveryOperationMatchesItsDescription(t *testing.T) {
	s := newSession(t)
	s.call(200, "GET /v1/openapi.yaml", "")
	s.call(200, "GET /v1/whoami", "")
	for _, collection := range []string{"/v1/queues", "/v1/topics"} {
		s.sharedOperations(collection)
	}
	s.deliveries()
	s.endedReceive()
	s.jobs()
	s.schedules()
	s.history()
	s.call(200, "GET /v1/backup", "")
	s.call(200, "GET /v1/cluster", "")
	s.call(409, "POST /v1/cluster/transfer", "") // this broker runs alone
	s.clusterOperations()
	for operation := range s.unused {
		t.Errorf("%s was never called", operation.OperationID)
	}
}

// clusterOperations go to a cluster of one.
func (s *session) clusterOperations() {
	secret := filepath.Join(s.TempDir(), "secret")
	s.must(os.WriteFile(secret, []byte("a secret that only the nodes know"), 0o600))
	s.url = harness.Start(s.T, "--node", "a", "--peers", "a="+harness.Address(s.T), "--peer-secret-file", secret).URL
	for ready := false; !ready; time.Sleep(20 * time.Millisecond) {
		response, _ := s.do(s.request("GET /readyz", "")) //nolint:bodyclose // do has closed it
		ready = response.StatusCode == http.StatusOK
	}
	s.call(200, "PUT /v1/cluster/members/b", `{"address":"`+harness.Address(s.T)+`"}`)
	s.call(200, "POST /v1/cluster/transfer", `{"to":"a"}`)
	s.call(200, "DELETE /v1/cluster/members/b", "")
}

func (s *session) sharedOperations(collection string) {
	one := collection + "/a:b%23c"
	s.call(201, "PUT "+collection+"/other", "")
	s.call(201, "PUT "+one, `{"retention": "7d", "key_window": 60, "max_message_size": 100, "fifo": true, "tags": {"a": "1"}}`)
	s.call(200, "PUT "+one, "")
	s.call(409, "PUT "+one, `{"fifo": false}`)
	s.call(200, "PATCH "+one, `{"max_messages": 3, "max_bytes": 1000, "drop_unheard": false, "tags": {"a": null, "b": "2"}}`)
	s.call(200, "POST "+one+"/pause", "")
	s.call(200, "POST "+one+"/resume", "")
	s.call(200, "GET "+collection+"?after="+s.call(200, "GET "+collection+"?limit=1&prefix=a", "").next(), "")
	s.call(200, "GET "+collection+"?limit=1", "")

	id := s.call(200, "POST "+one+"/messages?delay=1h&group=g&attribute=a=1&attribute=b=2", "text").ID
	s.call(200, "POST "+one+"/batch", `{"messages": [
		{"body": "", "key": "k", "group": "g", "delay": 0, "attributes": {"n": {"type": "Number", "value": "1"}}},
		{"body_base64": "AP8=", "system_attributes": {"b": {"value_base64": "/w=="}}, "sent_at": "2020-01-01T00:00:00Z", "attempts": 2}]}`)
	s.call(429, "POST "+one+"/messages", "one too many")
	s.call(413, "POST "+one+"/messages", strings.Repeat("x", 101))
	s.call(200, "GET "+one+"/messages?after="+s.call(200, "GET "+one+"/messages?limit=1", "").next(), "")
	s.call(204, "DELETE "+one+"/messages/"+id, "")
	s.call(200, "GET "+one, "")
	s.call(200, "POST "+one+"/purge?forget_keys=true", "")
	s.call(204, "DELETE "+one, "")
	s.call(404, "GET "+one, "")
}

func (s *session) jobs() {
	const q = "/v1/queues/jobs"
	s.call(201, "PUT "+q, `{"dead_letter": "other", "max_attempts": 5}`)
	id := s.call(200, "POST "+q+"/messages?group=g&priority=-1&unique=u&if_pending=replace&max_wait=1h&at=2020-01-01T00:00:00Z", "text").ID
	s.call(200, "POST "+q+"/batch", `{"messages": [{"body": "", "priority": 2, "unique": "u", "if_pending": "replace", "max_wait": 5, "at": "2020-01-01T00:00:00Z"}]}`)
	s.call(200, "PATCH "+q+"/messages/"+id, `{"delay": "1h"}`)
	s.call(200, "PATCH "+q+"/unique/u?group=g", `{"at": "2020-01-01T00:00:00Z"}`)
	held := s.call(200, "POST "+q+"/receive?max=2&one_per_group=true", "").Messages
	s.call(200, "GET "+q+"/unique/u?group=g", "")
	s.call(200, "POST "+q+"/reject", `{"receipts": ["`+held[0].Receipt+`"], "error": "why"}`)
	s.call(200, "POST "+q+"/release", `{"receipts": ["`+held[1].Receipt+`"], "snooze": true, "pause_group": 30}`)
	s.call(200, "PUT "+q+"/groups/g", `{"rate": 1, "max_in_flight": 1, "max_messages": 1, "paused": true}`)
	s.call(429, "POST "+q+"/messages?group=g", "one too many")
	s.call(200, "GET "+q+"/groups?limit=1", "")
	s.call(200, "PATCH "+q+"/groups/g", `{"max_in_flight": 2, "unset": ["max_messages"]}`)
	s.call(200, "PATCH "+q+"/groups/g", `{"rate": 2, "max_messages": 2, "paused": true}`)
	s.call(200, "GET "+q+"/groups/g", "")
	s.call(204, "DELETE "+q+"/groups/g", "")
	s.call(204, "DELETE "+q+"/unique/u?group=g", "")
}

func (s *session) history() {
	const q = "/v1/queues/past"
	s.call(201, "PUT "+q, `{"history": "1h", "history_bodies": true}`)
	id := s.call(200, "POST "+q+"/messages?group=g&attribute=a=1", "text").ID
	receipt := s.call(200, "POST "+q+"/receive?worker=w", "").Messages[0].Receipt
	s.call(200, "GET "+q+"/messages?id="+id+"&key=text&group=g&failed=false&since=1h&attribute=a=1&text=ex", "")
	s.call(200, "POST "+q+"/delete", `{"receipts": ["`+receipt+`"], "result": "done"}`)
	s.call(200, "GET "+q+"/messages/"+id+"?wait=1s", "")
	s.call(200, "POST "+q+"/replay", `{"filter": {"id": "`+id+`", "outcome": "deleted"}, "dry_run": true}`)
	s.call(202, "POST "+q+"/replay?group=g", "")
	receipt = s.call(200, "POST "+q+"/receive?wait=1m", "").Messages[0].Receipt
	s.call(204, "DELETE "+q+"/receipts/"+receipt, "")
	s.call(202, "POST "+q+"/replay", `{"rate": 0.001}`)
	s.call(200, "DELETE "+q+"/replay", "")
	s.call(200, "POST "+q+"/messages?group=g", "more")
	s.call(200, "POST "+q+"/redrive?dry_run=true", `{"filter": {"group": "g"}}`)
	s.call(200, "POST "+q+"/purge", `{"filter": {"group": "g"}}`)
	s.call(200, "GET "+q+"/history", "")
	s.call(200, "DELETE "+q+"/history?group=g", "")
	s.call(200, "GET "+q, "")
}

func (s *session) schedules() {
	const one = "/v1/schedules/nightly"
	s.call(201, "PUT "+one, `{"cron": "@daily", "topic": "other"}`)
	s.call(200, "PUT "+one, `{"cron": "0 3 * * *", "zone": "Europe/Berlin", "catch_up": "all", "queue": "jobs", "message": {"body": "x", "delay": 5}}`)
	s.call(200, "GET "+one+"?after=2030-01-01T00:00:00Z", "")
	for _, action := range []string{"pause", "resume", "run"} {
		s.call(200, "POST "+one+"/"+action, "")
	}
	s.call(200, "GET /v1/schedules?limit=1", "")
	s.call(204, "DELETE "+one, "")
}

func (s *session) deliveries() {
	const q, dead, topic = "/v1/queues/q", "/v1/queues/other", "/v1/topics/other"
	s.call(201, "PUT "+q, `{"visibility": "1h", "delay": 0, "paused": false, "rate": 0, "max_in_flight": 9,
		"group_rate": 0.5, "group_max_in_flight": 2, "group_max_messages": 3, "strict_priority": true,
		"backoff": 0, "max_backoff": 0, "max_attempts": 1, "dead_letter": "other"}`)
	s.call(204, "PUT "+topic+"/subscriptions/q", "")
	s.call(200, "POST "+topic+"/batch", `{"messages": [{"body": "1"}, {"body": "2"}, {"body": "3"}, {"body": "4"}]}`)
	s.call(200, "GET "+topic, "")
	s.call(200, "GET "+q, "")
	s.call(204, "DELETE "+topic+"/subscriptions/q", "")

	held := s.call(200, "POST "+q+"/receive?max=4&wait=20s&visibility=600", "").Messages
	s.call(200, "GET "+q+"/messages?state=in_flight", "")
	s.call(200, "POST "+q+"/extend", `{"receipts": ["`+held[0].Receipt+`"], "visibility": "1h"}`)
	s.call(200, "POST "+q+"/delete", `{"receipts": ["`+held[0].Receipt+`", "`+held[0].Receipt+`"]}`)
	s.call(204, "DELETE "+q+"/receipts/"+held[1].Receipt, "")
	s.call(200, "POST "+q+"/release", `{"receipts": ["`+held[2].Receipt+`", "`+held[3].Receipt+`"], "delay": 0, "error": "why"}`)
	s.call(200, "POST "+q+"/receive", "")
	s.call(200, "GET "+dead+"/messages", "")
	s.call(200, "GET "+dead+"/reasons?state=ready&source=q", "")

	s.call(202, "POST "+dead+"/redrive", `{"to": "q", "rate": 0.001}`)
	s.call(200, "DELETE "+dead+"/redrive", "")
	s.call(202, "POST "+dead+"/redrive", "")
	s.call(200, "POST "+q+"/receive?wait=1m", "")
	s.call(200, "GET "+dead, "")
}

// endedReceive keeps a receive waiting on the queue "idle" until it is ended.
func (s *session) endedReceive() {
	const end = "DELETE /v1/queues/idle/receives/r1"
	s.call(201, "PUT /v1/queues/idle", "")
	s.call(404, end, "")
	receive, answered := s.request("POST /v1/queues/idle/receive?wait=1m", ""), make(chan error, 1)
	receive.Header.Set("Vowq-Receive-Id", "r1")
	go func() {
		response, err := http.DefaultClient.Do(receive)
		if err == nil {
			err = response.Body.Close()
		}
		answered <- err
	}()
	for s.call(anyStatus, end, "").Status != http.StatusNoContent {
		if len(answered) > 0 {
			s.Fatalf("the receive answered before it was ended: %v", <-answered)
		}
	}
	s.must(<-answered)
}
