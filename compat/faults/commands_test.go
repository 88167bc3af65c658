package faults_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
)

func run(t *testing.T, b *harness.Broker, args ...string) (output string, code int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, harness.Binary(t), args...)
	cmd.Env = append(os.Environ(), "VOWQ_URL="+b.URL)
	printed, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return string(printed), cmd.ProcessState.ExitCode()
}

func mustRun(t *testing.T, b *harness.Broker, args ...string) string {
	t.Helper()
	output, code := run(t, b, args...)
	if code != 0 {
		t.Fatalf("vowq %s exits with %d:\n%s", strings.Join(args, " "), code, output)
	}
	return output
}

func mustFail(t *testing.T, b *harness.Broker, want string, args ...string) {
	t.Helper()
	if output, code := run(t, b, args...); code != 1 || !strings.Contains(output, want) {
		t.Fatalf("vowq %s exits with %d, want 1 and %q:\n%s", strings.Join(args, " "), code, want, output)
	}
}

func TestCheckAndRepair(t *testing.T) {
	b := harness.Start(t)
	q := newClient(t, b).Queue("orders")
	ok(q.Create(t.Context(), vowq.Settings{}))
	sent := must(q.SendBatch(t.Context(), []vowq.Message{{Body: []byte("apple")}, {Body: []byte("banana")}, {Body: []byte("cherry")}}))
	must(q.Send(t.Context(), vowq.Message{Body: []byte("damson")}))
	mustFail(t, b, "stop its broker first", "repair", b.Data)
	b.Kill()
	mustRun(t, b, "check", b.Data)

	log := must(filepath.Glob(filepath.Join(b.Data, "*.log")))[0]
	ok(os.WriteFile(log, bytes.Replace(must(os.ReadFile(log)), []byte("banana"), []byte("bAnana"), 1), 0o600))
	mustFail(t, b, log, "serve", "--data", b.Data, "--http", "127.0.0.1:0", "--nsq-tcp", "off", "--nsq-http", "off")
	mustFail(t, b, "queue orders: 3 sound, 1 damaged ("+sent[1].ID+")", "check", b.Data)
	mustFail(t, b, `"lost":["`+sent[1].ID, "check", "--json", b.Data)
	t.Log(mustRun(t, b, "repair", b.Data))
	mustRun(t, b, "check", b.Data)

	b.Restart()
	must(q.Send(t.Context(), vowq.Message{Body: []byte("elder")}))
	b.Kill()
	b.Restart()
	var bodies []string
	for _, d := range must(q.Receive(t.Context(), vowq.ReceiveOptions{Max: 10})) {
		bodies = append(bodies, string(d.Body))
	}
	if got := strings.Join(bodies, " "); got != "apple cherry damson elder" {
		t.Errorf("orders holds %q", got)
	}
}

// The restored broker takes the original's place, so that every front's client meets
// both the old ids and those after the leap.
func TestBackupUnderLoad(t *testing.T) {
	b := harness.Start(t)
	l := newLedger(t)
	fronts := []front{nativeFront(t, b, "native.fifo", vowq.Settings{FIFO: true}), sqsFront(t, b, "sqs"), nsqHTTPFront(t, b, "nsq")}
	sendToAll := func() {
		for _, f := range fronts {
			for range 10 {
				ok(l.send(t.Context(), f, 10, 20<<10))
			}
		}
	}
	sendToAll()
	noise, unwatched := nativeFront(t, b, "noise", vowq.Settings{}), newLedger(t)
	stop := keepUp(t, func(ctx context.Context) error { return unwatched.send(ctx, noise, 1, 1000) })
	file := filepath.Join(t.TempDir(), "vowq.tar")
	mustRun(t, b, "backup", file)
	stop()
	b.Kill()

	backup := must(os.ReadFile(file))
	mustFail(t, b, "cannot reach the broker", "backup", file)
	if !bytes.Equal(backup, must(os.ReadFile(file))) {
		t.Fatal("a failed backup harmed the last one")
	}
	mustFail(t, b, "is not empty", "restore", file, b.Data)
	ok(os.RemoveAll(b.Data))
	mustRun(t, b, "restore", file, b.Data)
	b.Restart()
	sendToAll()
	for _, f := range fronts {
		f.drain(t, b, l)
	}
	l.expectNothingLost(fronts...)
}
