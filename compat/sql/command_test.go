package sql_test

import (
	"database/sql"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
	"github.com/vowq/vowq/vowqtest"
)

const password = "hunter2"

func TestTheCommandOnSQLite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shop.db")
	db := connect(t, "sqlite", path+"?_pragma=busy_timeout(60000)")
	execute(t, db, "CREATE TABLE orders (id INTEGER)")
	testCommand(t, db, "sqlite:"+path)
}

func relayCommand(t *testing.T, broker *vowqtest.Broker, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), harness.Binary(t), append([]string{"relay"}, args...)...)
	cmd.Env = append(harness.Environment(), "VOWQ_URL="+broker.URL)
	return cmd
}

// testCommand is a program in another language: it has only SQL and `vowq relay`.
func testCommand(t *testing.T, db *sql.DB, url string) {
	broker := vowqtest.New(t)
	queue := broker.Queue("emails", vowq.Settings{})
	relay := func(succeeds bool, want string, args ...string) string {
		t.Helper()
		output, err := relayCommand(t, broker, append(args, "--database", url)...).CombinedOutput()
		if (err == nil) != succeeds || !strings.Contains(string(output), want) || strings.Contains(string(output), password) {
			t.Fatalf("relay %s: %v\n%s", args, err, output)
		}
		return string(output)
	}
	execute(t, db, relay(true, "migrated_relay", "--print-schema", "--table", "migrated"))
	relay(true, "0 waiting", "--backlog", "--table", "migrated")

	running := relayCommand(t, broker)
	running.Env = append(running.Env, "VOWQ_DATABASE="+url)
	startServer(t, running, "relaying", syscall.SIGKILL)
	execute(t, db, `INSERT INTO outbox (destination, options, body) VALUES ('queue/emails', '{"key": "acme/confirmation-1042"}', '1042')`)
	got, err := queue.Receive(t.Context(), vowq.ReceiveOptions{Wait: patience})
	if err != nil || len(got) != 1 || got[0].Key != "acme/confirmation-1042" || string(got[0].Body) != "1042" {
		t.Fatalf("got %+v, %v", got, err)
	}
	check(t, running.Process.Signal(syscall.SIGTERM))
	check(t, running.Wait())

	execute(t, db, `INSERT INTO outbox (destination) VALUES ('queue/emials')`)
	relay(false, "emials", "--once")
	relay(true, "1 waiting, the oldest for", "--backlog")
	relay(true, `"queue/emials: `, "--backlog", "--json")
}

func testWrongPassword(t *testing.T, url string) {
	output, err := relayCommand(t, vowqtest.New(t), "--database", url).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "cannot open the database") || strings.Contains(string(output), password) {
		t.Errorf("got %v\n%s", err, output)
	}
}
