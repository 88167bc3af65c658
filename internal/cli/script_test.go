package cli

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/server"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"vowq": func() { os.Exit(Main()) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("VOWQ_URL", "http://127.0.0.1:0") // never a broker of the machine's own
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"broker": scriptBroker, "capture": scriptCapture, "aws": scriptAWS, "latecomers": scriptLatecomers,
		},
	})
}

// broker [ID:SECRET] starts a broker, and points VOWQ_URL at it.
func scriptBroker(ts *testscript.TestScript, _ bool, args []string) {
	data, err := os.MkdirTemp(ts.MkAbs("."), "data")
	ts.Check(err)
	config := server.Config{Data: data, HTTP: "127.0.0.1:0"}
	for _, key := range args {
		id, secret, _ := strings.Cut(key, ":")
		config.Keys = append(config.Keys, auth.Key{ID: id, Secret: secret, Grants: auth.Everything()})
	}
	s, err := server.Start(config)
	ts.Check(err)
	ts.Defer(func() { ts.Check(s.Stop()) })
	ts.Setenv("VOWQ_URL", s.URL())
}

// latecomers QUEUE has the message "late" sent between each purge call and its answer.
func scriptLatecomers(ts *testscript.TestScript, _ bool, args []string) {
	broker, err := url.Parse(ts.Getenv("VOWQ_URL"))
	ts.Check(err)
	proxy := httputil.NewSingleHostReverseProxy(broker)
	proxy.ModifyResponse = func(answer *http.Response) error {
		if !strings.HasSuffix(answer.Request.URL.Path, "/purge") {
			return nil
		}
		sent, err := http.Post(broker.JoinPath("v1/queues", args[0], "messages").String(), "text/plain", strings.NewReader("late"))
		if err != nil {
			return err
		}
		return sent.Body.Close()
	}
	front := httptest.NewServer(proxy)
	ts.Defer(front.Close)
	ts.Setenv("VOWQ_URL", front.URL)
}

// capture NAME PATTERN sets a variable to what the pattern's group matches in stdout.
func scriptCapture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// aws NAME=VALUE... makes a call of SQS or SNS, which allow what /v1 refuses.
func scriptAWS(ts *testscript.TestScript, _ bool, args []string) {
	form := url.Values{}
	for _, pair := range args {
		name, value, _ := strings.Cut(pair, "=")
		form.Set(name, value)
	}
	response, err := http.PostForm(ts.Getenv("VOWQ_URL"), form)
	ts.Check(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		ts.Fatalf("the broker answers %s", response.Status)
	}
}
