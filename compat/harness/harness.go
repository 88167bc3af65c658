// Package harness runs the real vowq binary for tests that drive it with
// clients that others wrote.
package harness

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// startTimeout is generous because test machines are busy.
const startTimeout = time.Minute

// build writes to one place, so that every package's tests share one link.
var build = sync.OnceValues(func() (string, error) {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/vowq/vowq").Output()
	if err != nil {
		return "", fmt.Errorf("finding the module: %w", err)
	}
	dir := strings.TrimSpace(string(root))
	binary := filepath.Join(dir, "dist", "test", "vowq")
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "./cmd/vowq")
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building vowq: %w\n%s", err, output)
	}
	_, err = os.Stat(binary) // so that go test does not reuse a result from an older binary
	return binary, err
})

// Binary returns the path of vowq, built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

// Tool returns the path of a file that a script in .ci/install.d has installed.
func Tool(t testing.TB, elem ...string) string {
	t.Helper()
	dir := os.Getenv("VOWQ_TOOLS")
	if dir == "" {
		dir = filepath.Join(os.Getenv("HOME"), ".cache", "vowq-tools")
	}
	path := filepath.Join(append([]string{dir}, elem...)...)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v: run the scripts in .ci/install.d", err)
	}
	return path
}

// Environment is the test's own without vowq's variables, which a developer's shell may hold.
func Environment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "VOWQ_") })
}

// A Broker is one `vowq serve` on loopback. It keeps its directory and its
// ports across restarts, and is killed when the test ends.
type Broker struct {
	URL     string // such as http://127.0.0.1:40001
	NSQTCP  string // host and port
	NSQHTTP string // host and port
	Data    string
	Program string // that Restart runs

	t        testing.TB
	launcher []string
	args     []string
	cmd      *exec.Cmd
	log      lockedBuffer
}

// Start returns once the broker serves. Args are further flags.
func Start(t testing.TB, args ...string) *Broker {
	t.Helper()
	return StartUnder(t, nil, args...)
}

// StartUnder is Start through a program that turns into the broker, such as prlimit.
func StartUnder(t testing.TB, launcher []string, args ...string) *Broker {
	t.Helper()
	return start(t, launcher, Binary(t), args)
}

// StartProgram is Start for another build of vowq.
func StartProgram(t testing.TB, program string, args ...string) *Broker {
	t.Helper()
	return start(t, nil, program, args)
}

func start(t testing.TB, launcher []string, program string, args []string) *Broker {
	t.Helper()
	b := &Broker{t: t, launcher: launcher, args: args, Program: program, Data: t.TempDir(), URL: Address(t), NSQTCP: Address(t), NSQHTTP: Address(t)}
	t.Cleanup(func() {
		if b.Kill(); t.Failed() {
			t.Logf("the broker's log:\n%s", b.Log())
		}
	})
	b.Restart()
	return b
}

// Restart starts the broker again after Kill or Stop.
func (b *Broker) Restart() {
	b.t.Helper()
	address := b.URL[strings.LastIndex(b.URL, "/")+1:]
	args := []string{b.Program, "serve", "--data", b.Data, "--http", address, "--nsq-tcp", b.NSQTCP, "--nsq-http", b.NSQHTTP}
	args = slices.Concat(b.launcher, args, b.args)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env, cmd.Stderr = Environment(), &b.log
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		b.t.Fatal(err)
	}
	b.cmd = cmd
	defer time.AfterFunc(startTimeout, func() { _ = cmd.Process.Kill() }).Stop()

	addresses := map[string]*string{"http": &b.URL, "nsq-tcp": &b.NSQTCP, "nsq-http": &b.NSQHTTP}
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		switch fields := strings.Fields(lines.Text()); {
		case len(fields) < 2:
		case fields[0] == "Try:":
			return
		case addresses[fields[0]] != nil && *addresses[fields[0]] != fields[1]: // a restart writes nothing that clients read
			*addresses[fields[0]] = fields[1]
		}
	}
	b.t.Fatalf("the broker did not start: %v\n%s", b.wait(), b.Log())
}

// Kill is kill -9. It does nothing if the broker is not running.
func (b *Broker) Kill() {
	if b.cmd != nil {
		_ = b.cmd.Process.Kill() // it may have exited by itself
		_ = b.wait()
	}
}

// Stop sends SIGTERM and fails the test unless the broker exits with 0.
func (b *Broker) Stop() {
	b.t.Helper()
	b.Signal(syscall.SIGTERM)
	if err := b.wait(); err != nil {
		b.t.Fatalf("after SIGTERM: %v", err)
	}
}

// Signal sends a signal to the running broker.
func (b *Broker) Signal(signal os.Signal) {
	b.t.Helper()
	if err := b.cmd.Process.Signal(signal); err != nil {
		b.t.Fatal(err)
	}
}

// PID returns the running broker's process id.
func (b *Broker) PID() int { return b.cmd.Process.Pid }

// Log returns what all its runs have written to standard error.
func (b *Broker) Log() string { return b.log.String() }

func (b *Broker) wait() error {
	cmd := b.cmd
	b.cmd = nil
	return cmd.Wait()
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (l *lockedBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.buffer.Write(p)
}

func (l *lockedBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.buffer.String()
}
