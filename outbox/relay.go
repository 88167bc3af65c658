package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/vowq/vowq"
)

const (
	defaultPoll = 100 * time.Millisecond
	// logPause keeps a lasting fault from being logged at every poll.
	logPause = 10 * time.Second
	// maxFailures is the most that one flush reports.
	maxFailures = 16
)

// RelayOptions are all optional.
type RelayOptions struct {
	// Poll is the pause between looks at the table, and so about the longest
	// that a message waits there. The default is 100 ms.
	Poll time.Duration

	// Logger hears of refusals and outages, at most every 10 s and never of
	// bodies. The default is [slog.Default].
	Logger *slog.Logger
}

// Relay calls [Table.Flush] again and again until ctx ends, and then returns
// nil. It outlasts any outage of the broker or the database, and returns an error
// only for bad arguments. Any number of relays may run on one table.
func (t *Table) Relay(ctx context.Context, client *vowq.Client, options RelayOptions) error {
	if client == nil || options.Poll < 0 {
		return errors.New("outbox: a relay needs a client, and a poll that is not negative")
	}
	logger := cmp.Or(options.Logger, slog.Default())
	var logged time.Time
	for {
		if err := t.Flush(ctx, client); err != nil && ctx.Err() == nil && time.Since(logged) >= logPause {
			logger.Warn("cannot relay every message", "table", t.name, "error", err)
			logged = time.Now()
		}
		select {
		case <-time.After(cmp.Or(options.Poll, defaultPoll)):
		case <-ctx.Done():
			return nil
		}
	}
}

// Flush sends the messages that are waiting now, and removes their rows. It goes
// on past a queue, topic or group whose rows cannot be sent, and returns the
// reasons joined. It is for tests and short-lived programs; others want [Table.Relay].
func (t *Table) Flush(ctx context.Context, client *vowq.Client) error {
	destinations, newest, err := t.waitingDestinations(ctx)
	if err != nil {
		return fmt.Errorf("outbox: reading %s: %w", t.name, err)
	}
	routes := make([]*route, len(destinations))
	for i, destination := range destinations {
		routes[i] = &route{table: t, client: client, destination: destination, newest: newest, planLimit: maxRows}
	}
	var failures []error
	// Destinations take turns, so that one's backlog does not hold up the others.
	for len(routes) > 0 {
		r := routes[0]
		routes = routes[1:]
		if more, err := r.step(ctx); more {
			routes = append(routes, r)
		} else if err := errors.Join(r.stuckReason, err); err != nil && len(failures) < maxFailures {
			failures = append(failures, fmt.Errorf("outbox: sending to %s: %w", r.destination, err))
		}
	}
	return errors.Join(failures...)
}

// waitingDestinations returns the destinations that have messages waiting, and the newest
// id. It steps through the index, so its cost does not grow with the backlog.
func (t *Table) waitingDestinations(ctx context.Context) (destinations []string, newest int64, err error) {
	statement := t.sql(`SELECT
		coalesce((SELECT min(destination) FROM "{table}" WHERE refusal IS NULL AND destination > $1), ''),
		coalesce((SELECT max(id) FROM "{table}"), 0)`)
	// SQLite can hold a blob there, which sorts after all text and would come up for ever.
	seen := map[string]bool{"": true}
	for destination := ""; ; destinations = append(destinations, destination) {
		if err := t.db.QueryRowContext(ctx, statement, destination).Scan(&destination, &newest); err != nil || seen[destination] {
			return destinations, newest, err
		}
		seen[destination] = true
	}
}
