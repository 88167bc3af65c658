package outbox

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"slices"
)

// A lane is a line of one destination's rows, in the order of their ids. Every row
// starts in the main lane. One that cannot go moves to a side lane, and so does each
// later row that must not pass it. A relay reads only the front of a lane, so the rows
// that wait cost the others nothing, however many they are.
type lane = string

const (
	mainLane lane = ""
	// everyLane has a row whose group cannot be read. Where order matters, all wait behind it.
	everyLane lane = "every"
	// asideLane has the refused rows that no other waits for, and is the one lane without order.
	asideLane lane = "aside"
	// newerLane has the rows that wait for a newer relay, and that no other waits for.
	newerLane lane = "newer"
)

func groupLane(id *identity) lane { return hashedLane("group", id.Group, "") }

func uniqueLane(id *identity) lane { return hashedLane("unique", id.Group, id.Unique) }

func hashedLane(kind, group, unique string) lane {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %s%s", len(group), group, unique))
	return fmt.Sprintf("%s %x", kind, sum[:16])
}

// lanesAhead lists the lanes whose earlier rows a row must not pass.
func lanesAhead(id *identity) []lane {
	switch {
	case id == nil:
		return nil
	case id.Unique == "":
		return []lane{everyLane, groupLane(id)}
	}
	return []lane{everyLane, groupLane(id), uniqueLane(id)}
}

// laneOfStuck returns the lane in which a row that cannot be sent holds up just
// those that must not pass it. If there are none, that is the lane given.
func laneOfStuck(id *identity, ordered bool, otherwise lane) lane {
	switch {
	case ordered && id == nil:
		return everyLane
	case ordered:
		return groupLane(id)
	case id != nil && id.Unique != "":
		return uniqueLane(id)
	}
	return otherwise
}

// Lanes are compared by a range, not by =. Only the index of lanes can then give this
// order, and a database never prefers to walk the ids, past all the rows of other lanes.
const inLane = `FROM {table} {by lane} WHERE destination = ? AND lane >= ? AND lane <= ?`

// A front is the first row of a lane.
type front struct {
	lane    lane
	id      int64 // zero: there is none
	refused bool
}

// A reader is a database or a transaction.
type reader interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// frontFrom returns the front of the first lane that has rows, from that name on.
func (r *route) frontFrom(ctx context.Context, db reader, from lane) (f front, err error) {
	err = db.QueryRowContext(ctx, r.table.sql(`SELECT lane, id, refusal IS NOT NULL FROM {table} {by lane}
		WHERE destination = ? AND lane >= ? ORDER BY lane, id LIMIT 1`), r.destination, from).Scan(&f.lane, &f.id, &f.refused)
	return f, ignoreNoRows(err)
}

// firstWaiting returns the id of a lane's first row that is not refused, or zero.
func (r *route) firstWaiting(ctx context.Context, l lane) (id int64, err error) {
	err = r.table.db.QueryRowContext(ctx, r.table.sql(`SELECT id `+inLane+` AND refusal IS NULL ORDER BY lane, id LIMIT 1`), r.destination, l, l).Scan(&id)
	return id, ignoreNoRows(err)
}

// fronts returns the id at the front of each of these lanes that has rows. It
// skips along the index, so it makes one query if no side lane has any.
func (r *route) fronts(ctx context.Context, tx *sql.Tx, lanes []lane) (map[lane]int64, error) {
	slices.Sort(lanes)
	found := map[lane]int64{}
	for len(lanes) > 0 {
		f, err := r.frontFrom(ctx, tx, lanes[0])
		if err != nil || f.id == 0 {
			return found, err
		}
		found[f.lane] = f.id
		next, _ := slices.BinarySearch(lanes, after(f.lane))
		lanes = lanes[next:]
	}
	return found, nil
}

// after returns a name between that of a lane and that of the next.
func after(l lane) lane { return l + " " }

func ignoreNoRows(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}
