// Package ops_test runs the real binary as an operator would.
package ops_test

import (
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/vowq/vowq/compat/harness"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

func vowq(t *testing.T, b *harness.Broker, args ...string) string {
	t.Helper()
	cmd := exec.Command(harness.Binary(t), args...)
	cmd.Env = append(harness.Environment(), "VOWQ_URL="+b.URL)
	return run(t, cmd)
}

func call(t *testing.T, method, url, body string) string {
	t.Helper()
	response, err := http.DefaultClient.Do(must(http.NewRequest(method, url, strings.NewReader(body))))
	must(0, err)
	defer response.Body.Close()
	answer := string(must(io.ReadAll(response.Body)))
	if response.StatusCode/100 != 2 {
		t.Fatalf("%s %s: %s %s", method, url, response.Status, answer)
	}
	return answer
}
