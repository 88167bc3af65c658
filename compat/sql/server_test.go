// Package sql_test runs the tests of packages once and outbox, and `vowq relay`,
// on real servers. Each listens only on a Unix socket in a directory of its own.
package sql_test

import (
	"bufio"
	"database/sql"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/vowq/vowq/compat/harness"
	"github.com/vowq/vowq/internal/sqlsuite"
)

// patience bounds a wait that only a failing test sits out.
const patience = time.Minute

func runSuite(t *testing.T, database sqlsuite.Database) {
	t.Run("once", func(t *testing.T) { sqlsuite.Once(t, database) })
	t.Run("outbox", func(t *testing.T) { sqlsuite.Outbox(t, database) })
	t.Run("duplicates", func(t *testing.T) { sqlsuite.Duplicates(t, database) })
}

// serverDir is not t.TempDir: another user cannot enter that, and a socket's path must be short.
func serverDir(t testing.TB) string {
	dir, err := os.MkdirTemp("/tmp", "vowq-sql-")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	return dir
}

// unpacked returns a command for a program out of Debian's packages, with the libraries that came along.
func unpacked(t testing.TB, tool, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(harness.Tool(t, tool, "usr", "sbin", program), args...)
	libraries, err := filepath.Glob(filepath.Join(harness.Tool(t, tool), "usr", "lib", "*-linux-gnu"))
	check(t, err)
	cmd.Env = []string{"LD_LIBRARY_PATH=" + strings.Join(libraries, ":")}
	return cmd
}

// startServer waits for a line that has ready in it, and sends the signal when the test ends.
func startServer(t testing.TB, server *exec.Cmd, ready string, signal syscall.Signal) {
	log, err := server.StderrPipe()
	check(t, err)
	check(t, server.Start())
	stop := func() { _ = server.Process.Signal(signal) } // it may have ended
	t.Cleanup(func() {
		stop()
		_ = server.Wait() // its data is thrown away
	})
	defer time.AfterFunc(patience, stop).Stop()

	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); said = append(said, lines.Text()) {
		if strings.Contains(lines.Text(), ready) {
			go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the server
			return
		}
	}
	t.Fatalf("%s did not start:\n%s", server.Path, strings.Join(said, "\n"))
}

func run(t testing.TB, cmd *exec.Cmd) {
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd.Path, err, output)
	}
}

func connect(t testing.TB, driver, address string) *sql.DB {
	db, err := sql.Open(driver, address)
	check(t, err)
	db.SetMaxIdleConns(16)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func execute(t testing.TB, db *sql.DB, statements string) {
	t.Helper()
	_, err := db.ExecContext(t.Context(), statements)
	check(t, err)
}

func count(t testing.TB, db *sql.DB, rows string) (n int) {
	t.Helper()
	check(t, db.QueryRowContext(t.Context(), "SELECT count(*) FROM "+rows).Scan(&n))
	return n
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
