// Package cluster runs three real processes on loopback.
package cluster

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
)

const (
	keyID  = "compat"
	secret = "not/a+secret"
	key    = keyID + ":" + secret

	// patience bounds each wait on a busy machine.
	patience = 2 * time.Minute
)

type cluster struct {
	t     *testing.T
	flags []string // all but --node
	nodes map[string]*harness.Broker
}

type status struct {
	Node, Leader string
	Ready        bool
	Members      []struct {
		Name, Role string
		Reachable  bool
	}
}

func newCluster(t *testing.T, flags ...string) *cluster {
	file := filepath.Join(t.TempDir(), "peer-secret")
	check(t, os.WriteFile(file, []byte("\ufeffa secret that only the nodes know\r\n"), 0o600))
	peers := "a=" + harness.Address(t) + ",b=" + harness.Address(t) + ",c=" + harness.Address(t)
	return &cluster{t, append(flags, "--key", key, "--peers", peers, "--peer-secret-file", file), map[string]*harness.Broker{}}
}

func startCluster(t *testing.T, flags ...string) *cluster {
	c := newCluster(t, flags...)
	for _, name := range []string{"c", "a", "b"} {
		c.start(name)
	}
	c.awaitWhole()
	return c
}

func (c *cluster) start(name string, flags ...string) *harness.Broker {
	c.nodes[name] = harness.Start(c.t, slices.Concat(c.flags, flags, []string{"--node", name})...)
	return c.nodes[name]
}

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

// call makes one request with the key. A failure to make it is status 0.
func call(method, url, body string, headers ...string) (code int, reply string) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	request.Header.Set("Authorization", "Bearer "+key)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func statusOf(node *harness.Broker) (s status) {
	_, reply := call("GET", node.URL+"/v1/cluster", "")
	_ = json.Unmarshal([]byte(reply), &s) // a node that is down has the zero status
	return s
}

// awaitWhole returns the leader, once every node is ready and votes.
func (c *cluster) awaitWhole() (leader string) {
	c.t.Helper()
	await(c.t, "every node to vote", func() bool {
		leader = ""
		for _, node := range c.nodes {
			s := statusOf(node)
			code, _ := call("GET", node.URL+"/readyz", "")
			if code != 200 || s.Leader == "" || leader != "" && s.Leader != leader || len(s.Members) != len(c.nodes) {
				return false
			}
			for _, m := range s.Members {
				if !m.Reachable || m.Role != "voter" && m.Role != "leader" {
					return false
				}
			}
			leader = s.Leader
		}
		return true
	})
	return leader
}

func (c *cluster) follower() *harness.Broker {
	leader := c.awaitWhole()
	for name, node := range c.nodes {
		if name != leader {
			return node
		}
	}
	return nil
}

func (c *cluster) urls() string {
	var urls []string
	for _, node := range c.nodes {
		urls = append(urls, node.URL)
	}
	return strings.Join(urls, ",")
}

func newQueue(t *testing.T, url, name string, settings vowq.Settings) *vowq.Queue {
	client, err := vowq.NewClient(vowq.Config{URL: url, Key: key, RetryFor: patience})
	check(t, err)
	t.Cleanup(client.Close)
	q := client.Queue(name)
	check(t, q.Create(t.Context(), settings))
	return q
}

// run returns what a command printed, and fails unless it exits as wanted.
func run(t *testing.T, succeeds bool, url string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), harness.Binary(t), args...)
	cmd.Env = []string{"VOWQ_URL=" + url, "VOWQ_KEY=" + key}
	output, err := cmd.CombinedOutput()
	if (err == nil) != succeeds {
		t.Fatalf("vowq %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return string(output)
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Fatalf("%q is not in:\n%s", part, got)
		}
	}
}
