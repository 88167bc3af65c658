package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// None of these gets as far as a connection. Those that do are in compat/sql.
func TestABadDatabaseURLKeepsItsPassword(t *testing.T) {
	for _, address := range []string{
		"", "app:hunter2@127.0.0.1/shop", "host=127.0.0.1 password=hunter2", "oracle://app:hunter2@127.0.0.1/shop",
		"postgres:app:hunter2@127.0.0.1/shop",
		"postgres://app:hunter2@127.0.0.1:port/shop",
		"postgres://app:hunter2%@127.0.0.1/shop",
		"postgres://app:hunter2/x@127.0.0.1/shop",
		"postgres://app:1/hunter2@127.0.0.1/shop",
		"postgres://app:1?hunter2@127.0.0.1/shop",
		"postgres://app:1#hunter2@127.0.0.1/shop",
		"postgres://app:x@hunter2/x@127.0.0.1/shop",
		"postgres://app:hunter2@127.0.0.1/shop?sslmode=perhaps",
		"postgres://127.0.0.1/shop?password=hunter2&sslpassword=hunter2&connect_timeout=soon",
		"postgres://app:hunter2@127.0.0.1/shop?default_query_exec_mode=fast",
		"mysql://app:hunter2@tcp(127.0.0.1:3306)/shop",
		"mysql://app:1/hunter2@127.0.0.1/shop",
		"mysql://app:hunter2@127.0.0.1/shop?tls=perhaps",
		"mysql://127.0.0.1/shop?password=hunter2&timeout=soon",
	} {
		if _, _, err := openDatabase(address); err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "URL") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestAnSQLitePathIsTakenAsItIs(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b?c#%41.db")
	opens := func(address string) bool {
		db, _, err := openDatabase(address)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		return db.PingContext(t.Context()) == nil
	}
	if opens("sqlite:" + path) {
		t.Error("a file that is missing was opened")
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, address := range []string{"sqlite:" + path, "sqlite://" + path, "SQLite:" + path + "\r\n"} {
		if !opens(address) {
			t.Errorf("%q was not opened", address)
		}
	}
}
