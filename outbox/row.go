package outbox

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/sqldb"
)

// A shipment ends at this many rows, or with the row that passes this many bytes.
const (
	maxRows  = 500
	maxBytes = 8 << 20
)

// A row is a message as the table has it.
type row struct {
	id       int64
	refused  bool
	identity *identity // nil if it cannot be read
	ahead    []lane    // whose earlier rows it must not pass
	message  vowq.Message
	fault    error // why there is no message
}

// pick chooses the rows of a shipment by their sizes, so that no body is read in
// vain.
func (s *shipment) pick(ctx context.Context, tx *sql.Tx, limit int) (ids []int64, size int, err error) {
	statement := `SELECT id, refusal IS NOT NULL, length(header) + coalesce(length(options), 0) + coalesce(length(body), 0) ` + inLane
	if s.from == asideLane {
		statement += ` AND refusal IS NULL`
	}
	rows, err := tx.QueryContext(ctx, s.table.sql(statement+` ORDER BY lane, id LIMIT `+strconv.Itoa(limit)), s.destination, s.from, s.from)
	if err != nil {
		return nil, 0, err
	}
	defer rows.Close()
	for size < maxBytes && rows.Next() {
		var id int64
		var refused bool
		var length int
		if err := rows.Scan(&id, &refused, &length); err != nil {
			return nil, 0, err
		}
		if refused && s.from != mainLane {
			break // the rest of a side lane waits behind it
		}
		ids, size = append(ids, id), size+length
	}
	s.more = len(ids) == limit || size >= maxBytes
	return ids, size, rows.Err()
}

// load returns those of the rows that are still there.
func (t *Table) load(ctx context.Context, tx *sql.Tx, ids []int64) (loaded []row, err error) {
	rows, err := tx.QueryContext(ctx, t.sql(`SELECT id, stored_at, refusal IS NOT NULL, header, options, body FROM {table}
		WHERE id IN (`+idList(ids, ",")+`) ORDER BY id`))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var r row
		var storedAt string
		var header, options, body []byte
		if err := rows.Scan(&r.id, &storedAt, &r.refused, &header, &options, &body); err != nil {
			return nil, err
		}
		r.decode(header, options)
		if r.message.Body = body; r.message.Key == "" {
			// The row was not written by Send. Every relay must give it the same key.
			sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %s %s%s %s", t.name, r.id, storedAt, header, options, body))
			r.message.Key = fmt.Sprintf("%x", sum[:16])
		}
		loaded = append(loaded, r)
	}
	return loaded, rows.Err()
}

func (r *row) decode(header, options []byte) {
	options = bytes.TrimSpace(bytes.TrimPrefix(options, []byte("\uFEFF")))
	encoded := header
	switch {
	case len(header) > 0 && len(options) > 0:
		r.fault = fmt.Errorf("%w: a row has a header or options, not both", vowq.ErrInvalid)
	case len(header) > 0:
		r.message, r.fault = decodeHeader(header)
	case len(options) > 0:
		encoded = options
		r.message, r.fault = decodeOptions(options)
	}
	if r.identity = (&identity{r.message.Group, r.message.Unique}); r.fault != nil {
		r.identity = identityOf(encoded)
	}
	r.ahead = lanesAhead(r.identity)
}

// remove names each row: a range could take in one that has committed since the load.
func (t *Table) remove(ctx context.Context, tx *sql.Tx, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	these := `FROM {table} WHERE id IN (` + idList(ids, ",") + `)`
	statement := `DELETE ` + these
	if t.kind == sqldb.MySQL {
		statement = `DELETE {table} FROM ` + joinByID(ids)
	}
	removed, err := sqldb.RowsAffected(tx.ExecContext(ctx, t.sql(statement)))
	if err != nil || removed == int64(len(ids)) {
		return err
	}
	// PostgreSQL's row security refuses a delete in silence.
	var left int
	if err := tx.QueryRowContext(ctx, t.sql(`SELECT count(*) `+these)).Scan(&left); err != nil || left == 0 {
		return err
	}
	return errors.New("the relay may not delete the rows that it has sent")
}

func (t *Table) move(ctx context.Context, tx *sql.Tx, ids []int64, to lane) error {
	statement := `UPDATE {table} SET lane = ? WHERE id IN (` + idList(ids, ",") + `)`
	if t.kind == sqldb.MySQL {
		statement = `UPDATE ` + joinByID(ids) + ` SET lane = ?`
	}
	_, err := tx.ExecContext(ctx, t.sql(statement), to)
	return err
}

// joinByID makes MySQL look up each row. Given a list, it may scan the rows in
// between too, and then waits for any whose transaction is still open.
func joinByID(ids []int64) string {
	return `(SELECT ` + idList(ids, " AS wanted UNION ALL SELECT ") + ` AS wanted) AS ids STRAIGHT_JOIN {table} FORCE INDEX (PRIMARY) ON id = wanted`
}

func idList(ids []int64, separator string) string {
	list := make([]string, len(ids))
	for i, id := range ids {
		list[i] = strconv.FormatInt(id, 10)
	}
	return strings.Join(list, separator)
}
