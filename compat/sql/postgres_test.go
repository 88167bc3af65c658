// Package sql_test runs the tests of packages once and outbox on a real PostgreSQL.
package sql_test

import (
	"bufio"
	"database/sql"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/vowq/vowq/compat/harness"
	"github.com/vowq/vowq/internal/sqlsuite"
	"github.com/vowq/vowq/outbox"
)

// patience bounds a wait that only a failing test sits out.
const patience = time.Minute

func TestOnPostgreSQL(t *testing.T) {
	database := sqlsuite.Database{Dialect: outbox.PostgreSQL, Open: startPostgres(t).open}
	t.Run("once", func(t *testing.T) { sqlsuite.Once(t, database) })
	t.Run("outbox", func(t *testing.T) { sqlsuite.Outbox(t, database) })
	t.Run("duplicates", func(t *testing.T) { sqlsuite.Duplicates(t, database) })
}

// A postgres listens only on a Unix socket in its own directory.
type postgres struct {
	dir     string
	owner   *syscall.Credential
	schemas int
}

func startPostgres(t *testing.T, settings ...string) *postgres {
	// Not t.TempDir: another user cannot enter that, and a socket's path must be short.
	dir, err := os.MkdirTemp("/tmp", "vowq-pg-")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	p := &postgres{dir: dir}
	if os.Getuid() == 0 { // PostgreSQL refuses to run as root
		p.owner = nobody(t)
		check(t, os.Chown(dir, int(p.owner.Uid), int(p.owner.Gid)))
	}

	initdb := p.command(t, "initdb", "-D", "data", "-U", "vowq", "--auth=trust", "--no-sync", "--no-locale", "--encoding=UTF8")
	if output, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	server := p.command(t, "postgres", "-D", "data", "-k", dir, "-c", "listen_addresses=", "-c", "fsync=off")
	for _, setting := range settings {
		server.Args = append(server.Args, "-c", setting)
	}
	log, err := server.StderrPipe()
	check(t, err)
	check(t, server.Start())
	stop := func() { _ = server.Process.Signal(syscall.SIGQUIT) } // it may have ended
	t.Cleanup(func() {
		stop()
		_ = server.Wait() // its data is thrown away
	})
	defer time.AfterFunc(patience, stop).Stop()

	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); said = append(said, lines.Text()) {
		if strings.Contains(lines.Text(), "ready to accept connections") {
			go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the server
			return p
		}
	}
	t.Fatalf("PostgreSQL did not start:\n%s", strings.Join(said, "\n"))
	return nil
}

func (p *postgres) command(t *testing.T, program string, args ...string) *exec.Cmd {
	// The program finds its other files from its real path.
	path, err := filepath.EvalSymlinks(harness.Tool(t, "postgres", program))
	check(t, err)
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = p.dir, []string{"LC_ALL=C"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.owner}
	return cmd
}

// open gives a test a schema of its own.
func (p *postgres) open(t *testing.T) *sql.DB {
	p.schemas++
	db := p.connect(t, "vowq")
	execute(t, db, "CREATE SCHEMA "+p.schema())
	return db
}

// schema names the one that was opened last.
func (p *postgres) schema() string { return fmt.Sprint("test", p.schemas) }

func (p *postgres) connect(t *testing.T, role string) *sql.DB {
	db, err := sql.Open("pgx", fmt.Sprintf("host=%s port=5432 user=%s dbname=postgres search_path=%s", p.dir, role, p.schema()))
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func execute(t *testing.T, db *sql.DB, statements string) {
	t.Helper()
	_, err := db.ExecContext(t.Context(), statements)
	check(t, err)
}

func count(t *testing.T, db *sql.DB, rows string) (n int) {
	t.Helper()
	check(t, db.QueryRowContext(t.Context(), "SELECT count(*) FROM "+rows).Scan(&n))
	return n
}

func nobody(t *testing.T) *syscall.Credential {
	account, err := user.Lookup("nobody")
	check(t, err)
	uid, err := strconv.ParseUint(account.Uid, 10, 32)
	check(t, err)
	gid, err := strconv.ParseUint(account.Gid, 10, 32)
	check(t, err)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
