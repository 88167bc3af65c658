// Package examples runs the producers and workers of examples/python and
// examples/javascript against the real binary.
package examples

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/vowq/vowq/compat/harness"
	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

const (
	queueName = "links"
	accessKey = "examples:a-secret-for-this-test"
	// patience is generous because test machines are busy.
	patience = time.Minute
)

type object = map[string]any

// A setup is a broker with the examples' queue, and one language's programs.
type setup struct {
	*testing.T
	broker *harness.Broker
	client *apiclient.Client
	url    string // where the programs look for the broker

	interpreter, directory, extension string
}

func inEachLanguage(t *testing.T, test func(*setup)) {
	t.Helper()
	t.Parallel()
	for _, s := range []*setup{
		{directory: "python", extension: ".py", interpreter: harness.Tool(t, "aws", "bin", "python3")},
		{directory: "javascript", extension: ".js", interpreter: harness.Tool(t, "node", "bin", "node")},
	} {
		t.Run(s.directory, func(t *testing.T) {
			t.Parallel()
			s.T, s.broker = t, harness.Start(t, "--key", accessKey)
			s.url = s.broker.URL
			var err error
			s.client, err = apiclient.New(apiclient.Options{URL: s.url, Key: accessKey})
			s.must(err)
			t.Cleanup(s.client.Close)
			s.call(http.MethodPut, object{}, nil)
			test(s)
		})
	}
}

func (s *setup) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// call takes a path below the queue's.
func (s *setup) call(method string, in, out any, path ...string) {
	s.Helper()
	path = append([]string{wire.Queues, queueName}, path...)
	_, err := s.client.Do(s.Context(), apiclient.Call{Method: method, Path: wire.Path(path...), In: in, Out: out})
	s.must(err)
}

func (s *setup) send(messages ...object) {
	s.Helper()
	s.call(http.MethodPost, object{"messages": messages}, nil, "batch")
}

func (s *setup) peek() []wire.Delivery {
	s.Helper()
	var page wire.Peeked
	s.call(http.MethodGet, nil, &page, "messages")
	return page.Messages
}

func (s *setup) count(name string) int {
	s.Helper()
	var info struct{ Counts map[string]int }
	s.call(http.MethodGet, nil, &info)
	n, found := info.Counts[name]
	if !found {
		s.Fatalf("there is no count %q", name)
	}
	return n
}

func (s *setup) await(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s; the queue holds %+v", what, s.peek())
		}
	}
}

// serve returns the address of a web server on loopback.
func (s *setup) serve(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	s.Cleanup(server.Close)
	return server.URL
}

// intercept puts a proxy between the programs and the broker. It shows each
// answer to look, and hangs up instead of passing it on if that returns an error.
func (s *setup) intercept(look func(*http.Response) error) (requests *atomic.Int32) {
	requests = new(atomic.Int32)
	target, err := url.Parse(s.broker.URL)
	s.must(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = look
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	s.url = s.serve(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		proxy.ServeHTTP(w, r)
	})
	return requests
}

// A process is killed when its test ends.
type process struct {
	setup  *setup
	cmd    *exec.Cmd
	output bytes.Buffer
}

func (s *setup) start(program string, args ...string) *process {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	p := &process{setup: s, cmd: exec.CommandContext(ctx, program, args...)}
	p.cmd.Env = []string{"VOWQ_URL=" + s.url, "VOWQ_KEY=" + accessKey, "PYTHONDONTWRITEBYTECODE=1"}
	p.cmd.Stdout, p.cmd.Stderr = &p.output, &p.output
	s.Cleanup(func() {
		cancel()
		if _ = p.cmd.Wait(); s.Failed() { // the test may have waited already
			s.Logf("%s wrote:\n%s", p.cmd, &p.output)
		}
	})
	s.must(p.cmd.Start())
	return p
}

// script starts the language's "producer" or "worker".
func (s *setup) script(name string, args ...string) *process {
	s.Helper()
	return s.start(s.interpreter, append([]string{filepath.Join("..", "..", "examples", s.directory, name+s.extension)}, args...)...)
}

func (p *process) terminate() {
	p.setup.Helper()
	p.setup.must(p.cmd.Process.Signal(syscall.SIGTERM))
}

// succeeds waits for exit status 0, and returns the output.
func (p *process) succeeds() string {
	p.setup.Helper()
	p.setup.must(p.cmd.Wait())
	return p.output.String()
}

func (p *process) failsWith(text string) {
	p.setup.Helper()
	if err := p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != 1 || !strings.Contains(p.output.String(), text) {
		p.setup.Errorf("got %v, want exit status 1 and %q", err, text)
	}
}
