// Package upgrade runs the last release of format 1 beside this checkout.
package upgrade

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
)

// patience bounds each wait on a busy machine.
const patience = 2 * time.Minute

// refusal is what the old release says of a directory in format 2.
const refusal = "has format version 2, newer than this vowq's 1; upgrade vowq"

// oldRelease is built by .ci/install.d/releases.sh.
func oldRelease(t *testing.T) string { return harness.Tool(t, "releases", "919259d", "vowq") }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > patience {
			t.Fatalf("waited %v for %s", patience, what)
		}
	}
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Fatalf("%q is not in:\n%s", part, got)
		}
	}
}

// run returns what a command printed, and fails unless it exits as wanted.
func run(t *testing.T, succeeds bool, program string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = harness.Environment()
	output, err := cmd.CombinedOutput()
	if (err == nil) != succeeds {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, output)
	}
	return string(output)
}

// serveArgs are for a broker that is to exit by itself.
func serveArgs(t *testing.T, data string, flags ...string) []string {
	return append([]string{"serve", "--data", data, "--http", harness.Address(t), "--nsq-tcp", "off", "--nsq-http", "off"}, flags...)
}

// call makes one request. A failure to make it is status 0.
func call(method, url, body string) (code int, reply string) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

type status struct {
	Leader  string
	Format  int
	Ready   bool
	Members []struct {
		Name, Role, Version string
		Reachable           bool
	}
}

func statusOf(node *harness.Broker) (s status) {
	_, reply := call("GET", node.URL+"/v1/cluster", "")
	_ = json.Unmarshal([]byte(reply), &s) // a node that is down has the zero status
	return s
}

func connect(t *testing.T, urls string) *vowq.Client {
	client, err := vowq.NewClient(vowq.Config{URL: urls, RetryFor: patience})
	check(t, err)
	t.Cleanup(client.Close)
	return client
}

func create(t *testing.T, client *vowq.Client, name string, settings vowq.Settings) *vowq.Queue {
	t.Helper()
	q := client.Queue(name)
	check(t, q.Create(t.Context(), settings))
	return q
}

// hold sends a message to a queue that has no other ready, and receives it.
func hold(t *testing.T, q *vowq.Queue, m vowq.Message) vowq.Delivery {
	t.Helper()
	_, err := q.Send(t.Context(), m)
	check(t, err)
	got, err := q.Receive(t.Context(), vowq.ReceiveOptions{Wait: 10 * time.Second})
	if check(t, err); len(got) != 1 {
		t.Fatalf("%s delivered %d messages", q.Name(), len(got))
	}
	return got[0]
}

// filesOf reads a directory, but for the reserve, which is large and holds nothing.
func filesOf(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	check(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		if entry.Name() != "reserve" {
			contents, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			check(t, err)
			files[entry.Name()] = string(contents)
		}
	}
	return files
}
