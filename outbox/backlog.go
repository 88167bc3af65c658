package outbox

import (
	"context"
	"fmt"
	"time"
)

// A Backlog describes the messages that the broker does not have yet. Alert if
// OldestAge passes a few seconds, or if Refused is not zero.
type Backlog struct {
	Waiting   int           // for a relay, for the broker, for room, or behind a refused row
	Refused   int           // set aside until someone clears or deletes them
	OldestAge time.Duration // of the waiting rows, by the database's clock

	// Reasons say why rows wait or are refused, as the relays last found it: up to
	// three sentences for each queue or topic, each starting with queue/NAME or
	// topic/NAME. Old rows without a reason mean that no relay is running or keeping up.
	// A table that lacks its migration gives that as the only reason.
	Reasons []string
}

// Backlog reads the whole table, and works in any process, with or without a relay.
func (t *Table) Backlog(ctx context.Context) (Backlog, error) {
	if err := t.migrate(ctx, briefPatience); err != nil {
		return t.unmigratedBacklog(ctx, err)
	}
	b, err := t.readBacklog(ctx)
	if err != nil {
		return Backlog{}, fmt.Errorf("outbox: counting the rows of %s: %w", t.name, err)
	}
	return b, nil
}

// unmigratedBacklog keeps alerts working while no relay can.
func (t *Table) unmigratedBacklog(ctx context.Context, why error) (Backlog, error) {
	b := Backlog{Reasons: []string{why.Error()}}
	var age int64
	if t.db.QueryRowContext(ctx, t.sql(`SELECT count(*) - count(refusal), count(refusal),
		coalesce({now} - min(CASE WHEN refusal IS NULL THEN stored_at END), 0) FROM {table}`)).Scan(&b.Waiting, &b.Refused, &age) != nil {
		return Backlog{}, why
	}
	b.OldestAge = time.Duration(max(age, 0)) * time.Millisecond
	return b, nil
}

func (t *Table) readBacklog(ctx context.Context) (b Backlog, err error) {
	rows, err := t.db.QueryContext(ctx, t.sql(`
		SELECT d.destination, d.waiting, d.held, d.refused, coalesce({now} - d.oldest, 0), coalesce(d.first_refused, 0),
			coalesce(l.failure, ''), coalesce(l.held_for, ''), coalesce(r.refusal, '')
		FROM (SELECT destination, count(*) - count(refusal) AS waiting, count(refusal) AS refused,
				count(CASE WHEN refusal IS NULL AND lane <> '' THEN 1 END) AS held,
				min(CASE WHEN refusal IS NULL THEN stored_at END) AS oldest,
				min(CASE WHEN refusal IS NOT NULL THEN id END) AS first_refused
			FROM {table} GROUP BY destination) d
		LEFT JOIN {leases} l ON l.destination = d.destination
		LEFT JOIN {table} r ON r.id = d.first_refused
		ORDER BY d.destination`))
	if err != nil {
		return b, err
	}
	defer rows.Close()
	for rows.Next() {
		var destination, failure, heldFor, refusal string
		var waiting, held, refused int
		var age, firstRefused int64
		if err := rows.Scan(&destination, &waiting, &held, &refused, &age, &firstRefused, &failure, &heldFor, &refusal); err != nil {
			return b, err
		}
		b.Waiting, b.Refused = b.Waiting+waiting, b.Refused+refused
		b.OldestAge = max(b.OldestAge, time.Duration(age)*time.Millisecond)
		if waiting > 0 && failure != "" {
			b.Reasons = append(b.Reasons, destination+": "+failure)
		}
		if held > 0 && heldFor != "" {
			b.Reasons = append(b.Reasons, destination+": "+heldFor)
		}
		if refused > 0 {
			b.Reasons = append(b.Reasons, fmt.Sprintf("%s: row %d is set aside: %s", destination, firstRefused, refusal))
		}
	}
	return b, rows.Err()
}
