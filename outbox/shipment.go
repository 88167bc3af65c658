package outbox

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/vowq/vowq"
)

// A shipment ends at this many rows, or with the row that passes this many bytes.
const (
	maxRows  = 200
	maxBytes = 8 << 20
)

// A shipment takes one destination's oldest rows to the broker. It holds no
// lock and no transaction meanwhile: the keys make a rival's copies harmless.
type shipment struct {
	table       *Table
	client      *vowq.Client
	destination string

	ids      []int64
	messages []vowq.Message
	refusal  error // of the latest row that was set aside
}

// run reports whether more rows up to the id newest may be waiting.
func (s *shipment) run(ctx context.Context, newest int64) (more bool, err error) {
	if more, err = s.load(ctx, newest); err != nil || len(s.ids) == 0 {
		return false, err
	}
	return more, s.send(ctx, 0, len(s.ids))
}

func (s *shipment) load(ctx context.Context, newest int64) (full bool, err error) {
	rows, err := s.table.db.QueryContext(ctx, s.table.sql(`SELECT id, header, body FROM "{table}"
		WHERE refusal IS NULL AND destination = $1 AND id <= $2 ORDER BY id LIMIT $3`), s.destination, newest, maxRows)
	if err != nil {
		return false, err
	}
	defer rows.Close()
	size := 0
	for size < maxBytes && rows.Next() {
		var id int64
		var header, body []byte
		if err := rows.Scan(&id, &header, &body); err != nil {
			return false, err
		}
		m, err := decodeMessage(header, body)
		if err != nil {
			return false, fmt.Errorf("the header of row %d: %w", id, err)
		}
		s.ids, s.messages = append(s.ids, id), append(s.messages, m)
		size += len(header) + len(body)
	}
	return size >= maxBytes || len(s.ids) == maxRows, rows.Err()
}

// send halves a batch that is refused, since the broker takes all of it or
// none: that finds the one bad message, or the part that fits under a cap.
func (s *shipment) send(ctx context.Context, from, to int) error {
	err := s.sendBatch(ctx, s.messages[from:to])
	switch invalid := errors.Is(err, vowq.ErrInvalid); {
	case err == nil:
		return s.remove(ctx, s.ids[from:to])
	case to-from > 1 && (invalid || errors.Is(err, vowq.ErrFull)):
		middle := (from + to) / 2
		if err := s.send(ctx, from, middle); err != nil {
			return err
		}
		return s.send(ctx, middle, to)
	case invalid:
		return s.setAside(ctx, s.ids[from], err)
	}
	return err
}

func (s *shipment) sendBatch(ctx context.Context, messages []vowq.Message) (err error) {
	if topic, found := strings.CutPrefix(s.destination, topicPrefix); found {
		_, err = s.client.Topic(topic).SendBatch(ctx, messages)
	} else {
		_, err = s.client.Queue(strings.TrimPrefix(s.destination, queuePrefix)).SendBatch(ctx, messages)
	}
	return err
}

// remove names each row: a range could take in one that has committed since the load.
func (s *shipment) remove(ctx context.Context, ids []int64) error {
	list := make([]string, len(ids))
	for i, id := range ids {
		list[i] = strconv.FormatInt(id, 10)
	}
	_, err := s.table.db.ExecContext(ctx, s.table.sql(`DELETE FROM "{table}" WHERE id IN (`+strings.Join(list, ",")+`)`))
	return err
}

func (s *shipment) setAside(ctx context.Context, id int64, refusal error) error {
	s.refusal = fmt.Errorf("row %d is set aside: %w", id, refusal)
	_, err := s.table.db.ExecContext(ctx, s.table.sql(`UPDATE "{table}" SET refusal = $1 WHERE id = $2`), refusal.Error(), id)
	return err
}
