package sql_test

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/vowq/vowq/compat/harness"
	"github.com/vowq/vowq/internal/sqlsuite"
	"github.com/vowq/vowq/outbox"
)

const (
	postgresPort  = 5432
	pgBouncerPort = 6432
	// maxSchemas is the most tests that PgBouncer lets in.
	maxSchemas = 500
)

func TestOnPostgreSQL(t *testing.T) {
	t.Parallel()
	p := startPostgres(t)
	runSuite(t, sqlsuite.Database{Dialect: outbox.PostgreSQL, Open: func(t *testing.T) *sql.DB { return p.open(t) }})
	t.Run("pgx", func(t *testing.T) { testPgx(t, p, "") })
	t.Run("command", func(t *testing.T) { testCommand(t, p.open(t), p.url(p.schema())) })
	t.Run("password", func(t *testing.T) { testWrongPassword(t, p.url("nobody:"+password)) })
}

func TestThroughPgBouncer(t *testing.T) {
	t.Parallel()
	p := startPostgres(t, "max_connections=300")
	p.startPgBouncer(t)
	const unprepared = "&default_query_exec_mode=exec"
	open := func(t *testing.T) *sql.DB {
		p.newSchema(t)
		return connect(t, "pgx", p.url(p.schema())+unprepared)
	}
	runSuite(t, sqlsuite.Database{Dialect: outbox.PostgreSQL, Open: open})
	t.Run("pgx", func(t *testing.T) { testPgx(t, p, unprepared) })
	t.Run("command", func(t *testing.T) { testCommand(t, open(t), p.url(p.schema())) })
}

type postgres struct {
	dir     string
	port    int // part of the socket's name
	owner   *syscall.Credential
	admin   *sql.DB
	schemas int
}

func startPostgres(t testing.TB, settings ...string) *postgres {
	p := &postgres{dir: serverDir(t), port: postgresPort}
	if os.Getuid() == 0 { // PostgreSQL refuses to run as root
		p.owner = nobody(t)
		check(t, os.Chown(p.dir, int(p.owner.Uid), int(p.owner.Gid)))
	}
	run(t, p.command(t, "initdb", "-D", "data", "-U", "vowq", "--auth=trust", "--no-sync", "--no-locale", "--encoding=UTF8"))
	server := p.command(t, "postgres", "-D", "data", "-k", p.dir, "-c", "listen_addresses=", "-c", "fsync=off")
	for _, setting := range settings {
		server.Args = append(server.Args, "-c", setting)
	}
	startServer(t, server, "ready to accept connections", syscall.SIGQUIT)
	p.admin = connect(t, "pgx", p.url("vowq"))
	p.admin.SetMaxIdleConns(0) // a crash would end them
	return p
}

// startPgBouncer makes later connections go through it. It gives each transaction
// the next server connection, and wipes that afterwards, so that nothing can rely on a session.
func (p *postgres) startPgBouncer(t *testing.T) {
	var users strings.Builder
	for i := range maxSchemas {
		fmt.Fprintf(&users, "\"test%d\" \"\"\n", i)
	}
	check(t, os.WriteFile(filepath.Join(p.dir, "users"), []byte(users.String()), 0o644))
	check(t, os.WriteFile(filepath.Join(p.dir, "pgbouncer.ini"), fmt.Appendf(nil, `[databases]
postgres = host=%[1]s
[pgbouncer]
unix_socket_dir = %[1]s
listen_port = %[2]d
auth_type = trust
auth_file = %[1]s/users
pool_mode = transaction
server_round_robin = 1
server_reset_query_always = 1
server_idle_timeout = 1
`, p.dir, pgBouncerPort), 0o644))
	server := unpacked(t, "pgbouncer", "pgbouncer", filepath.Join(p.dir, "pgbouncer.ini"))
	if p.owner != nil {
		server.Args = append(server.Args, "--user", "nobody")
	}
	startServer(t, server, "process up", syscall.SIGKILL)
	p.port = pgBouncerPort
}

func (p *postgres) command(t testing.TB, program string, args ...string) *exec.Cmd {
	// The program finds its other files from its real path.
	path, err := filepath.EvalSymlinks(harness.Tool(t, "postgres", program))
	check(t, err)
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = p.dir, []string{"LC_ALL=C"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.owner}
	return cmd
}

// newSchema makes one, and a user of the same name, whose own schema it therefore is.
func (p *postgres) newSchema(t testing.TB) {
	p.schemas++
	execute(t, p.admin, "CREATE ROLE "+p.schema()+" LOGIN SUPERUSER; CREATE SCHEMA "+p.schema())
}

// schema names the one that was made last.
func (p *postgres) schema() string { return fmt.Sprint("test", p.schemas) }

func (p *postgres) url(user string) string {
	return fmt.Sprintf("postgres://%s@/postgres?host=%s&port=%d", user, p.dir, p.port)
}

// open gives a test a schema of its own.
func (p *postgres) open(t testing.TB) *sql.DB {
	p.newSchema(t)
	return p.connect(t, p.schema())
}

func (p *postgres) connect(t testing.TB, role string) *sql.DB {
	return connect(t, "pgx", p.url(role)+"&search_path="+p.schema())
}

func nobody(t testing.TB) *syscall.Credential {
	account, err := user.Lookup("nobody")
	check(t, err)
	uid, err := strconv.ParseUint(account.Uid, 10, 32)
	check(t, err)
	gid, err := strconv.ParseUint(account.Gid, 10, 32)
	check(t, err)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}
