package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/declare"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/settings"
	"github.com/vowq/vowq/internal/vfs"
)

const pushSecret = "whsec_sesamesesamesesamesesamesesame00"

func TestPushSecretsAreKeptAndNeverShown(t *testing.T) {
	requests := make(chan string, 10)
	endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests <- fmt.Sprint(r.URL, " ", r.Header.Get("X-Token"), " ", r.Header.Get("Webhook-Signature") != "")
	}))
	defer endpoint.Close()
	var log bytes.Buffer
	config := Config{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))}
	config.Push.Allow = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	disk := vfs.NewMem(1)
	s := must(Start(onDisk(disk, config)))
	var answers strings.Builder
	call := func(method, path, body string, want int) string {
		t.Helper()
		status, answer := fetch(t, method, "http://"+s.http.Addr().String()+path, body)
		if answers.WriteString(answer); status != want {
			t.Fatalf("%s %s: %d %s", method, path, status, answer)
		}
		return answer
	}
	own := fmt.Sprintf(`"push_url": "%s/%%s?key=sesame", "push_secret": %q`, endpoint.URL, pushSecret)
	call("PUT", "/v1/queues/q", `{"push_headers": {"X-Token": "sesame"}, `+fmt.Sprintf(own, "queue")+"}", 201)
	call("PUT", "/v1/queues/q/groups/g", "{"+fmt.Sprintf(own, "group")+"}", 200)

	var queue struct{ Settings json.RawMessage }
	var group struct {
		URL    string `json:"push_url"`
		Secret string `json:"push_secret"`
	}
	must(0, json.Unmarshal([]byte(call("GET", "/v1/queues/q", "", 200)), &queue))
	must(0, json.Unmarshal([]byte(call("GET", "/v1/queues/q/groups/g", "", 200)), &group))
	call("PATCH", "/v1/queues/q", string(queue.Settings), 200)
	call("PUT", "/v1/queues/q/groups/g", string(must(json.Marshal(group))), 200)
	call("PATCH", "/v1/queues/q/groups/g", `{"rate": 100}`, 200)
	call("PUT", "/v1/queues/copy", string(queue.Settings), 400)
	call("PUT", "/v1/queues/q/groups/copy", string(must(json.Marshal(group))), 400)
	call("PUT", "/v1/queues/q", `{"push_headers": {"X-Token": "sesame2"}}`, 409)
	call("PATCH", "/v1/queues/q", `{"push_secret": "sesame"}`, 400)
	call("POST", "/", "Action=GetQueueAttributes&AttributeName.1=All&QueueUrl=http://localhost/000000000000/q", 200)
	call("POST", "/", "Action=SetQueueAttributes&Attribute.1.Name=DelaySeconds&Attribute.1.Value=0&QueueUrl=http://localhost/000000000000/q", 200)
	must(0, s.Stop())

	config.Declared = declare.Declarations{{Name: "q", Settings: settings.Change{PushConcurrency: new(1)}, Groups: []declare.Group{{Name: "g", MaxInFlight: new(1)}}}}
	s = must(Start(onDisk(disk, config)))
	for query, want := range map[string]string{"": "/queue?key=sesame sesame true", "?group=g": "/group?key=sesame  true"} {
		call("POST", "/v1/queues/q/messages"+query, "m", 200)
		if got := <-requests; got != want {
			t.Errorf("the endpoint got %q, want %q", got, want)
		}
	}
	for _, path := range []string{"/v1/queues", "/v1/queues/q/groups", "/v1/queues/q/history", "/metrics"} {
		call("GET", path, "", 200)
	}
	must(0, s.Stop())
	if all := answers.String() + log.String(); strings.Contains(all, "sesame") {
		t.Errorf("a secret is in %s", all)
	}
}

// No message is sent, so nothing is dialled.
func TestHiddenValuesDoNotFollowAURLToAnotherOrigin(t *testing.T) {
	const first, second, refusal = "http://127.0.0.1:1/", "http://127.0.0.1:2/", "give these headers again or remove them: X-Token"
	file := func(url string, headers map[string]*string) Config {
		return Config{Declared: declare.Declarations{{Name: "q", Settings: settings.Change{PushURL: &url, PushHeaders: headers}}}}
	}
	token := map[string]*string{"X-Token": new("sesame")}
	s := started(t, file(first, token))
	patch := func(path, url, more string, wantStatus int, want string) {
		t.Helper()
		status, answer := fetch(t, "PATCH", "http://"+s.http.Addr().String()+"/v1/queues/q"+path, fmt.Sprintf(`{"push_url": %q%s}`, url, more))
		if status != wantStatus || !strings.Contains(answer, want) {
			t.Errorf("%s with %s%s: %d %s", path, url, more, status, answer)
		}
	}
	wantStored := func(want string) {
		t.Helper()
		if v := must(s.fronts.Load().broker.Settings(queue.Queue, "q")); fmt.Sprint(v.PushURL, " ", v.PushHeaders) != want {
			t.Errorf("the queue has %s %v, want %s", v.PushURL, v.PushHeaders, want)
		}
	}
	patch("", second, "", 400, refusal)
	patch("?dry_run=true", second, "", 400, `"push_url"`)
	patch("", second, `, "push_headers": {"X-Token": "***"}`, 400, refusal)
	if err := reload(s, file(second, nil)); err == nil || !strings.Contains(err.Error(), refusal) {
		t.Errorf("a reload gives %v", err)
	}
	wantStored(first + " map[X-Token:sesame]")
	patch("", "", "", 200, "")
	patch("", second, "", 400, refusal)
	patch("", second, `, "push_headers": {"X-Token": null, "Mine": "1"}`, 200, "")
	wantStored(second + " map[Mine:1]")
	for _, url := range []string{first, second} {
		must(0, reload(s, file(url, token)))
		wantStored(url + " map[X-Token:sesame]")
	}
	for _, path := range []string{"", "/groups/g"} {
		patch(path, "http://ann:sesame@127.0.0.1:2/?key=sesame", "", 200, "")
		for _, url := range []string{"http://***@127.0.0.1:1/?key=***", "http://ann:***@127.0.0.1:1/", first + "?key=***"} {
			patch(path, url, "", 400, "give the whole URL")
		}
	}
}

func TestOnlyAQueuesAdminSetsAPushURL(t *testing.T) {
	const secret = "a-secret-of-some-length"
	s := started(t, Config{Keys: []auth.Key{
		{ID: "admin", Secret: secret, Grants: []auth.Grant{{Right: auth.Admin, Pattern: "q"}}},
		{ID: "other", Secret: secret + "2", Grants: []auth.Grant{{Right: auth.Admin, Pattern: "r"}, {Right: auth.Send, Pattern: "*"}, {Right: auth.Receive, Pattern: "*"}}},
	}})
	for _, line := range []string{"PUT ", "PATCH ", "PUT /groups/g", "PATCH /groups/g"} {
		method, path, _ := strings.Cut(line, " ")
		for key, allowed := range map[string]bool{"other:" + secret + "2": false, "admin:" + secret: true} {
			// No message is sent, so nothing is dialled.
			status, answer := fetch(t, method, "http://"+s.http.Addr().String()+"/v1/queues/q"+path, `{"push_url": "http://127.0.0.1/"}`, "Authorization", "Bearer "+key)
			if allowed && status/100 != 2 || !allowed && status != http.StatusForbidden {
				t.Errorf("%s with %s: %d %s", line, key, status, answer)
			}
		}
	}
	// Push takes messages out of the queue, which is no more than its admin may do anyway.
	if status, answer := fetch(t, "POST", "http://"+s.http.Addr().String()+"/v1/queues/q/receive", "", "Authorization", "Bearer admin:"+secret); status/100 != 2 {
		t.Errorf("the admin's receive: %d %s", status, answer)
	}
}
