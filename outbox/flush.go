package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vowq/vowq"
)

const (
	// rivalPause is how long a flush waits before it asks for a rival's lease again.
	rivalPause = 10 * time.Millisecond
	// maxFailures is the most that one flush reports.
	maxFailures = 16
)

// Flush sends the messages that are waiting now, and removes their rows. It goes
// on past a queue, topic or group whose rows cannot be sent, and returns the
// reasons joined. It is for tests and short-lived programs; others want [Table.Relay].
func (t *Table) Flush(ctx context.Context, client *vowq.Client) error {
	destinations, err := t.destinations(ctx)
	if err != nil {
		return err
	}
	var newest int64
	if err := t.db.QueryRowContext(ctx, t.sql(`SELECT coalesce(max(id), 0) FROM {table}`)).Scan(&newest); err != nil {
		return fmt.Errorf("outbox: reading %s: %w", t.name, err)
	}
	flushes := make([]*flush, len(destinations))
	for i, d := range destinations {
		flushes[i] = &flush{route: newRoute(t, client, d.name)}
		flushes[i].newest = newest
	}
	var failures []error
	// Destinations take turns, so that one's backlog does not hold up the others.
	for len(flushes) > 0 {
		flushes = slices.DeleteFunc(flushes, func(f *flush) bool {
			done, err := f.step(ctx)
			if err != nil && len(failures) < maxFailures {
				failures = append(failures, err)
			}
			return done
		})
	}
	return errors.Join(failures...)
}

// A flush empties a route's side lanes, which have the older rows, and then its main lane.
type flush struct {
	*route
	inMain               bool
	sideStuck, mainStuck error
}

func (f *flush) step(ctx context.Context) (done bool, err error) {
	var o outcome
	if f.inMain {
		o = f.stepMainIfOld(ctx)
		f.mainStuck = cmp.Or(f.mainStuck, o.stuck)
		done = !o.more
	} else {
		o = f.stepSide(ctx)
		f.sideStuck = cmp.Or(f.sideStuck, o.stuck)
		f.inMain = !o.more && o.failure == nil
	}
	if errors.Is(o.failure, errRival) {
		sleep(ctx, rivalPause)
		return false, nil
	}
	if done || o.failure != nil {
		return true, f.explain(f.sideStuck, f.mainStuck, o.failure)
	}
	return false, nil
}

// stepMainIfOld leaves the rows that came after the flush began, so that it ends.
func (f *flush) stepMainIfOld(ctx context.Context) outcome {
	first, err := f.frontFrom(ctx, f.table.db, mainLane)
	if err != nil || first.id == 0 || first.id > f.newest || first.lane != mainLane {
		return outcome{failure: err}
	}
	return f.stepMain(ctx)
}
