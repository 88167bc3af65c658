package cli

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // the driver of SQLite

	"github.com/vowq/vowq/outbox"
)

// openDatabase does not connect. No error quotes the address, which may hold a password.
func openDatabase(address string) (*sql.DB, outbox.Dialect, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(address), ":")
	scheme, _, _ = strings.Cut(strings.ToLower(scheme), "+") // SQLAlchemy names its driver there
	switch scheme {
	case "postgres", "postgresql":
		db, err := openPostgreSQL("postgres:" + rest)
		return db, outbox.PostgreSQL, err
	case "mysql", "mariadb":
		db, err := openMySQL("mysql:" + rest)
		return db, outbox.MySQL, err
	case "sqlite":
		// With mode=rw, a mistyped path is an error and not a new, empty database.
		path := url.URL{Path: strings.TrimPrefix(rest, "//")}
		db, err := sql.Open("sqlite", "file:"+path.EscapedPath()+"?mode=rw&_pragma=busy_timeout(30000)")
		return db, outbox.SQLite, err
	}
	return nil, 0, errors.New("--database or VOWQ_DATABASE takes a URL that starts with postgres://, mysql:// or sqlite: before a path")
}

// parseDatabaseURL also refuses what would parse with part of a password taken
// for a host, a database or an option, all of which later errors may name.
func parseDatabaseURL(address string) (*url.URL, error) {
	_, rest, slashes := strings.Cut(address, "://")
	hostEnd := strings.IndexAny(rest+"/", "/?")
	u, err := url.Parse(address)
	if err != nil || !slashes || u.Opaque != "" || strings.Contains(address, "#") || strings.LastIndex(rest, "@") > hostEnd {
		return nil, errors.New("the database's URL is not SCHEME://USER:PASSWORD@HOST:PORT/DATABASE; " +
			"in a password or an option, write each of / ? # @ % and space as % and its code, such as %2F")
	}
	return u, nil
}

func openPostgreSQL(address string) (*sql.DB, error) {
	u, err := parseDatabaseURL(address)
	if err != nil {
		return nil, err
	}
	config, err := pgx.ParseConfig(address)
	if failure, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		failure.ConnString = "the database's URL"
	}
	if err != nil {
		return nil, err
	}
	if !u.Query().Has("default_query_exec_mode") {
		config.DefaultQueryExecMode = pgx.QueryExecModeExec // it prepares nothing, and so works through PgBouncer
	}
	return stdlib.OpenDB(*config), nil
}

func openMySQL(address string) (*sql.DB, error) {
	u, err := parseDatabaseURL(address)
	if err != nil {
		return nil, err
	}
	options := u.Query()
	password, given := u.User.Password()
	if !given {
		password = options.Get("password")
	}
	server := "tcp(" + u.Host + ")"
	if socket := options.Get("socket"); socket != "" {
		server = "unix(" + socket + ")"
	}
	// The driver would send these to the server as variables to set.
	options.Del("password")
	options.Del("socket")
	config, err := mysql.ParseDSN(server + "/?" + options.Encode())
	if err != nil {
		return nil, fmt.Errorf("the database's URL: %w", err)
	}
	config.User, config.Passwd, config.DBName = u.User.Username(), password, strings.TrimPrefix(u.Path, "/")
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, fmt.Errorf("the database's URL: %w", err)
	}
	return sql.OpenDB(connector), nil
}
