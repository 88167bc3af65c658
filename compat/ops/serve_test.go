package ops_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/compat/harness"
)

func TestWhatCannotStartSaysWhyInOneLine(t *testing.T) {
	b := harness.Start(t)
	file := filepath.Join(t.TempDir(), "vowq.toml")
	must(0, os.WriteFile(file, []byte("\uFEFF[queues.q]\r\nrat = 1\r\n"), 0o600))
	serve := func(args ...string) []string {
		return append([]string{"serve", "--data", t.TempDir(), "--http", harness.Address(t), "--nsq-tcp", "off", "--nsq-http", "off"}, args...)
	}
	for want, args := range map[string][]string{
		"address already in use (choose another address with --http)":    serve("--http", strings.TrimPrefix(b.URL, "http://")),
		"address already in use (choose another address with --nsq-tcp)": serve("--nsq-tcp", b.NSQTCP),
		"is held by another broker":                                      serve("--data", b.Data),
		"not a directory":                                                serve("--data", filepath.Join(file, "data")),
		"vowq.toml:2: queues.q.rat: unknown setting":                     serve("--config", file),
		"--key takes ID:SECRET":                                          serve("--key", "hush"),
		"vowq serve":                                                     {"queue", "list", "--url", "http://" + harness.Address(t)},
	} {
		output, err := exec.Command(harness.Binary(t), args...).CombinedOutput()
		if text := string(output); err == nil || !strings.Contains(text, want) || strings.Count(text, "\n") != 1 || strings.Contains(text, "hush") {
			t.Errorf("%q gives %v and %q, want %q", args, err, text, want)
		}
	}
}

// poll starts a long poll on a connection of its own.
func poll(t *testing.T, b *harness.Broker, queue string) net.Conn {
	conn := must(net.Dial("tcp", strings.TrimPrefix(b.URL, "http://")))
	t.Cleanup(func() { conn.Close() })
	must(fmt.Fprintf(conn, "POST /v1/queues/%s/receive?wait=60s HTTP/1.1\r\nHost: localhost\r\nContent-Length: 0\r\n\r\n", queue))
	return conn
}

func answerTo(conn net.Conn) string {
	response, err := http.ReadResponse(bufio.NewReaderSize(conn, 512), nil)
	must(0, err)
	defer response.Body.Close()
	return response.Status + " " + string(must(io.ReadAll(response.Body)))
}

// until asks again and again; the test's own time limit ends it.
func until(holds func() bool) {
	for !holds() {
		time.Sleep(10 * time.Millisecond)
	}
}

func awaitReceivers(t *testing.T, b *harness.Broker, queue string) {
	until(func() bool {
		return strings.Contains(strings.ReplaceAll(call(t, "GET", b.URL+"/v1/queues/"+queue, ""), " ", ""), `"receivers":1`)
	})
}

func TestSIGTERMEndsPollsAndKeepsEverything(t *testing.T) {
	b := harness.Start(t)
	vowq(t, b, "queue", "create", "idle")
	vowq(t, b, "queue", "create", "q")
	vowq(t, b, "send", "q", "kept")
	waiting := poll(t, b, "idle")
	awaitReceivers(t, b, "idle")
	b.Stop()
	if answer := answerTo(waiting); !strings.HasPrefix(answer, "200") {
		t.Errorf("the poll got %s", answer)
	}
	b.Restart()
	if got := vowq(t, b, "receive", "q"); !strings.Contains(got, "kept") {
		t.Errorf("got %s", got)
	}
}
