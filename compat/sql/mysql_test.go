package sql_test

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	_ "github.com/go-sql-driver/mysql"

	"github.com/vowq/vowq/compat/harness"
	"github.com/vowq/vowq/internal/sqlsuite"
	"github.com/vowq/vowq/outbox"
)

// noSyncs spares the tests the wait for the disk. None of them crashes these servers.
var noSyncs = []string{"--innodb-flush-log-at-trx-commit=0", "--innodb-flush-method=nosync", "--sync-binlog=0"}

func TestOnMySQL(t *testing.T) {
	t.Parallel()
	m := startMySQL(t, noSyncs...)
	m.test(t, "")
	t.Run("password", func(t *testing.T) {
		db := m.open(t, "")
		execute(t, db, "CREATE USER app IDENTIFIED BY '"+password+"/@'; GRANT ALL ON "+m.database()+".* TO app")
		testWrongPassword(t, m.url("app:"+password))
		testCommand(t, db, m.url("app:"+password+"%2F%40"))
	})
}

func TestOnMariaDB(t *testing.T) {
	t.Parallel()
	// With this option, a row that a statement leaves unchanged counts as affected.
	startMariaDB(t, noSyncs...).test(t, "&clientFoundRows=true")
}

// A mysql is a server of MySQL or MariaDB.
type mysql struct {
	socket    string
	admin     *sql.DB
	databases int
}

func (m *mysql) test(t *testing.T, options string) {
	runSuite(t, sqlsuite.Database{Dialect: outbox.MySQL, Open: func(t *testing.T) *sql.DB { return m.open(t, options) }})
	t.Run("command", func(t *testing.T) { testCommand(t, m.open(t, options), m.url("root")) })
}

func serverArguments(t testing.TB, settings []string) (args []string, socket string) {
	dir := serverDir(t)
	socket = filepath.Join(dir, "socket")
	check(t, os.Mkdir(filepath.Join(dir, "data"), 0o700))
	args = []string{"--no-defaults", "--datadir=" + dir + "/data", "--tmpdir=" + dir, "--socket=" + socket, "--skip-networking", "--performance-schema=off"}
	if os.Getuid() == 0 {
		args = append(args, "--user=root")
	}
	return slices.Clip(append(args, settings...)), socket
}

func startMySQL(t testing.TB, settings ...string) *mysql {
	args, socket := serverArguments(t, settings)
	program := harness.Tool(t, "mysql", "bin", "mysqld")
	run(t, exec.Command(program, append(args, "--initialize-insecure")...))
	return serveMySQL(t, exec.Command(program, append(args, "--loose-mysqlx=off")...), socket)
}

// startMariaDB has no table of users, and so needs no script to make one.
func startMariaDB(t testing.TB, settings ...string) *mysql {
	args, socket := serverArguments(t, settings)
	args = append(args, "--basedir="+harness.Tool(t, "mariadb", "usr"), "--skip-grant-tables")
	return serveMySQL(t, unpacked(t, "mariadb", "mariadbd", args...), socket)
}

func serveMySQL(t testing.TB, server *exec.Cmd, socket string) *mysql {
	startServer(t, server, "ready for connections", syscall.SIGKILL)
	return &mysql{socket: socket, admin: connect(t, "mysql", "root@unix("+socket+")/")}
}

// open gives a test a database of its own.
func (m *mysql) open(t testing.TB, options string) *sql.DB {
	m.databases++
	execute(t, m.admin, "CREATE DATABASE "+m.database())
	return connect(t, "mysql", fmt.Sprintf("root@unix(%s)/%s?multiStatements=true%s", m.socket, m.database(), options))
}

// database names the one that was opened last.
func (m *mysql) database() string { return fmt.Sprint("test", m.databases) }

func (m *mysql) url(user string) string {
	return fmt.Sprintf("mysql://%s@/%s?socket=%s", user, m.database(), m.socket)
}
