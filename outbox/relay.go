package outbox

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/sqldb"
)

const (
	defaultPoll = 100 * time.Millisecond
	// longestRest is the most that a relay waits before it tries rows again that could not go.
	longestRest = 2 * time.Second
	// logPause keeps a lasting fault from being logged at every poll.
	logPause = 10 * time.Second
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

// Relay sends committed messages until ctx ends, and then returns nil, once a call that
// is under way has ended or had 2 s more. It outlasts any outage
// of the broker or the database, and returns an error only for bad arguments.
// Any number of relays may run on one table.
func (t *Table) Relay(ctx context.Context, client *vowq.Client, options RelayOptions) error {
	if client == nil || options.Poll < 0 {
		return errors.New("outbox: a relay needs a client, and a poll that is not negative")
	}
	r := &relay{table: t, client: client, poll: cmp.Or(options.Poll, defaultPoll), logger: cmp.Or(options.Logger, slog.Default())}
	for ctx.Err() == nil {
		r.findRoutes(ctx)
		// Destinations take turns, and new ones join at each poll, so no backlog holds up another.
		nextPoll := time.Now().Add(r.poll)
		for r.giveTurns(ctx) && time.Now().Before(nextPoll) {
			continue
		}
		sleep(ctx, time.Until(nextPoll))
	}
	return nil
}

type relay struct {
	table  *Table
	client *vowq.Client
	poll   time.Duration
	logger *slog.Logger
	logged time.Time
	routes map[string]*pacedRoute
}

type pacedRoute struct {
	*route
	main, side pace
}

// A pace says when a route's main lane, or its side lanes, get the next step.
type pace struct {
	idle bool // until the next poll
	rest time.Duration
	due  time.Time
}

// findRoutes keeps a route for each destination that has rows.
func (r *relay) findRoutes(ctx context.Context) {
	destinations, err := r.table.destinations(ctx)
	r.report(ctx, err)
	routes := make(map[string]*pacedRoute, len(destinations))
	for _, d := range destinations {
		route := r.routes[d.name]
		if route == nil {
			route = &pacedRoute{route: newRoute(r.table, r.client, d.name)}
		}
		route.main.idle, route.side.idle = d.firstLane != mainLane, false
		routes[d.name] = route
	}
	r.routes = routes
}

// giveTurns lets each route take the steps that are due, and reports whether any has more.
func (r *relay) giveTurns(ctx context.Context) (more bool) {
	for _, route := range r.routes {
		if route.side.ready() {
			o := route.stepSide(ctx)
			r.report(ctx, route.explain(o.failure, o.stuck))
			more = route.side.follow(o, !o.more, r.poll) || more
		}
		if route.main.ready() {
			o := route.stepMain(ctx)
			r.report(ctx, route.explain(o.failure, o.stuck))
			more = route.main.follow(o, o.failure != nil, r.poll) || more
			if o.stuck != nil { // rows have joined a side lane
				route.side = pace{idle: route.side.idle}
			}
		}
	}
	return more
}

func (p *pace) ready() bool { return !p.idle && !time.Now().Before(p.due) }

// follow sets the pace after a step, and reports whether the next can come at once.
// Rests double for as long as they bring no change.
func (p *pace) follow(o outcome, blocked bool, poll time.Duration) bool {
	if p.idle = !o.more; o.changed {
		p.rest = 0
	}
	if blocked && !errors.Is(o.failure, errRival) {
		p.due = time.Now().Add(p.rest)
		p.rest = min(max(2*p.rest, poll), longestRest)
	}
	return o.more
}

func (r *relay) report(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && time.Since(r.logged) >= logPause {
		r.logger.Warn("cannot relay every message", "table", r.table.name.String(), "error", err)
		r.logged = time.Now()
	}
}

// explain joins the reasons why a route's rows stay. A rival is none.
func (r *route) explain(reasons ...error) error {
	reasons = slices.DeleteFunc(reasons, func(err error) bool { return errors.Is(err, errRival) })
	if err := errors.Join(reasons...); err != nil {
		return fmt.Errorf("outbox: sending to %s: %w", r.destination, err)
	}
	return nil
}

// A destination is one that has rows.
type destination struct {
	name      string
	firstLane lane
}

// destinations skips along the index with one query for each, so its cost does not grow with the backlog.
func (t *Table) destinations(ctx context.Context) (destinations []destination, err error) {
	if err := t.migrate(ctx, sqldb.CreatePatience); err != nil {
		return nil, err
	}
	// SQLite can hold a blob there, which sorts after all text and would come up for ever.
	seen := map[string]bool{}
	var d destination
	for comparison, last := ">=", false; !last; comparison = ">" {
		err := t.db.QueryRowContext(ctx, t.sql(`SELECT destination, lane, destination = (SELECT max(destination) FROM {table})
			FROM (SELECT destination, lane FROM {table} {by lane} WHERE destination `+comparison+` ? ORDER BY destination, lane LIMIT 1) d`),
			d.name).Scan(&d.name, &d.firstLane, &last)
		if errors.Is(err, sql.ErrNoRows) || err == nil && seen[d.name] {
			break
		} else if err != nil {
			return nil, fmt.Errorf("outbox: reading %s: %w", t.name, err)
		}
		seen[d.name], destinations = true, append(destinations, d)
	}
	return destinations, nil
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
