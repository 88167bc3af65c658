// Package record has the rule for keys and the statement that records one, which
// packages once and pgxonce share.
package record

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/sqldb"
)

// maxKeyLength is that of a message's key, and fits PostgreSQL's index.
const maxKeyLength = 1024

// CheckKey refuses a key that not every database could store.
func CheckKey(key string) error {
	switch {
	case key == "" || len(key) > maxKeyLength:
		return fmt.Errorf("once: a key is 1 to %d bytes long, not %d", maxKeyLength, len(key))
	case !utf8.ValidString(key) || strings.ContainsRune(key, 0):
		return errors.New("once: a key is UTF-8 text without a NUL")
	}
	return nil
}

// Insert returns the statement that takes a key and the time in Unix
// milliseconds. It affects exactly one row if, and only if, the key is new.
func Insert(kind sqldb.Kind, table sqldb.Name) string {
	conflict := `ON CONFLICT DO NOTHING`
	if kind == sqldb.MySQL {
		// MySQL counts a changed row as two. An unchanged one would count as none or as
		// one, by a setting of the connection, and INSERT IGNORE hides other errors too.
		conflict = `ON DUPLICATE KEY UPDATE finished_at = finished_at ^ 1`
	}
	return table.SQL(kind, `INSERT INTO {table} (effect_key, finished_at) VALUES (?, ?) `+conflict)
}
