package outbox

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vowq/vowq"
)

// A shipment ends at this many rows, or with the row that passes this many bytes.
const (
	maxRows  = 200
	maxBytes = 8 << 20
)

// removeTimeout bounds a removal that the caller's context does not.
const removeTimeout = 30 * time.Second

// A row is a message as the table has it.
type row struct {
	id       int64
	storedAt string
	refused  bool
	header   []byte
	message  vowq.Message
}

// ship sends the first of the planned rows.
func (r *route) ship(ctx context.Context) error {
	var rows []row
	var used int
	// A database may show a commit before it is on disk, and a crash would then
	// undo an order whose message has gone out. This commit takes those with it.
	if err := r.table.db.Commit(ctx, func(tx *sql.Tx) (err error) {
		rows, used, err = r.load(ctx, tx, r.planned[:min(len(r.planned), maxRows)])
		return err
	}); err != nil {
		return err
	}
	r.planned = r.planned[used:]

	var sendable []row
	for _, row := range rows {
		ok, err := r.decode(ctx, &row)
		if err != nil {
			return err
		}
		if ok {
			sendable = append(sendable, row)
		}
	}
	return r.send(ctx, sendable)
}

// load returns the rows that are still there among the first so many of ids.
func (r *route) load(ctx context.Context, tx *sql.Tx, ids []int64) (loaded []row, used int, err error) {
	touched, err := r.forceWrite(ctx, tx, ids)
	if err != nil {
		return nil, 0, err
	}
	rows, err := tx.QueryContext(ctx, r.table.sql(`SELECT id, stored_at, refusal IS NOT NULL, header, body FROM "{table}"
		WHERE id IN (`+idList(ids)+`) AND destination = $1 ORDER BY id`), r.destination)
	if err != nil {
		return nil, 0, err
	}
	defer rows.Close()
	for size := 0; rows.Next(); {
		if !touched {
			return nil, 0, errors.New("the relay may not update the rows that it reads")
		}
		var row row
		if err := rows.Scan(&row.id, &row.storedAt, &row.refused, &row.header, &row.message.Body); err != nil {
			return nil, 0, err
		}
		loaded = append(loaded, row)
		if size += len(row.header) + len(row.message.Body); size >= maxBytes {
			return loaded, slices.Index(ids, row.id) + 1, nil
		}
	}
	return loaded, len(ids), rows.Err()
}

// forceWrite changes one row and changes it back, since only a commit that has written
// something waits for the disk. It passes over the rows that a rival has removed.
func (r *route) forceWrite(ctx context.Context, tx *sql.Tx, ids []int64) (touched bool, err error) {
	statement := r.table.sql(`UPDATE "{table}" SET stored_at = ~stored_at WHERE id = $1`)
	for _, id := range ids {
		result, err := tx.ExecContext(ctx, statement, id)
		if err != nil {
			return false, err
		}
		if n, err := result.RowsAffected(); err != nil {
			return false, err
		} else if n > 0 {
			_, err = tx.ExecContext(ctx, statement, id)
			return true, err
		}
	}
	return false, nil
}

// decode fills in a row's message, and reports whether it can be sent.
func (r *route) decode(ctx context.Context, row *row) (bool, error) {
	m, err := decodeHeader(row.header)
	switch {
	case row.refused || errors.Is(err, errNewer): // since the plan was made
		r.blockers.add(row.id, row.header)
		return false, r.loadQueueSettings(ctx)
	case err != nil:
		return false, r.setAside(ctx, row, err)
	}
	if m.Body = row.message.Body; m.Key == "" {
		// The row was not written by Send. Every relay must give it the same key.
		sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %s %s %s", r.table.name, row.id, row.storedAt, row.header, m.Body))
		m.Key = fmt.Sprintf("%x", sum[:16])
	}
	row.message = m
	return true, nil
}

// send halves a batch that is refused, since the broker takes all of it or
// none: that finds the one bad message, or the part that fits under a cap.
func (r *route) send(ctx context.Context, rows []row) error {
	rows = slices.DeleteFunc(rows, func(row row) bool { return r.waits(row.id, row.message.Group) })
	if len(rows) == 0 {
		return nil
	}
	err := r.sendBatch(ctx, rows)
	switch invalid, full := errors.Is(err, vowq.ErrInvalid), errors.Is(err, vowq.ErrFull); {
	case err == nil:
		return r.remove(ctx, rows)
	case len(rows) > 1 && (invalid || full):
		middle := len(rows) / 2
		if err := r.send(ctx, rows[:middle]); err != nil {
			return err
		}
		return r.send(ctx, rows[middle:])
	case invalid:
		return r.setAside(ctx, &rows[0], err)
	case full && r.loadQueueSettings(ctx) == nil && r.queue != nil:
		// No room will ever come for a message that is over the cap by itself.
		m := &rows[0].message
		if size, limit := sizeOf(m)+len(m.Key)+len(m.Group), r.queue.MaxBytes; limit > 0 && int64(size) > limit {
			return r.setAside(ctx, &rows[0], fmt.Errorf("%w: a message of %d bytes is over the queue's cap of %d", vowq.ErrInvalid, size, limit))
		}
	}
	return err
}

func (r *route) sendBatch(ctx context.Context, rows []row) (err error) {
	messages := make([]vowq.Message, len(rows))
	for i := range rows {
		messages[i] = rows[i].message
	}
	if r.toTopic() {
		_, err = r.client.Topic(r.name()).SendBatch(ctx, messages)
	} else {
		_, err = r.client.Queue(r.name()).SendBatch(ctx, messages)
	}
	return err
}

// remove names each row: a range could take in one that has committed since the load.
func (r *route) remove(ctx context.Context, rows []row) error {
	// A relay that is stopped now may not be back inside the key window.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removeTimeout)
	defer cancel()
	ids := make([]int64, len(rows))
	for i := range rows {
		ids[i] = rows[i].id
	}
	_, err := r.table.db.ExecContext(ctx, r.table.sql(`DELETE FROM "{table}" WHERE id IN (`+idList(ids)+`)`))
	return err
}

func (r *route) setAside(ctx context.Context, row *row, refusal error) error {
	r.stuckReason = fmt.Errorf("row %d is set aside: %w", row.id, refusal)
	r.blockers.add(row.id, row.header)
	if _, err := r.table.db.ExecContext(ctx, r.table.sql(`UPDATE "{table}" SET refusal = $1 WHERE id = $2`), refusal.Error(), row.id); err != nil {
		return err
	}
	return r.loadQueueSettings(ctx)
}

func idList(ids []int64) string {
	list := make([]string, len(ids))
	for i, id := range ids {
		list[i] = strconv.FormatInt(id, 10)
	}
	return strings.Join(list, ",")
}
