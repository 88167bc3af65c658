package outbox

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/wire"
)

// A call to the broker that is cut off may have been stored, and its rows are sent again.
const (
	// callTime is the least of the lease that has to be left for a call to start.
	callTime = 5 * time.Second
	// stopGrace is how long a call may go on after the relay was told to stop.
	stopGrace = 2 * time.Second
)

// errOutOfTime ends a shipment early. The next one goes on from there.
var errOutOfTime = errors.New("the database or the broker answers too slowly for a relay's lease")

// A shipment takes the first rows of one lane to the broker. One transaction takes
// the lease and reads them, and a second one writes down what became of each. It asks
// for no other connection: in a busy program, each one has to be queued for.
type shipment struct {
	*route
	from  lane
	lease lease
	rows  []row
	more  bool // the lane may have other rows that can go

	stopped func() error   // says whether the caller's context has ended
	fronts  map[lane]int64 // the first row that stays, in each side lane that matters
	ordered *bool          // nil until it matters

	sent     []int64
	moves    map[lane][]int64
	refusals map[int64]error
	heldFor  error // why a row waits that is not refused, and not just behind another
	stuck    error // why some row stays, whatever the cause
}

// ship makes a shipment of up to limit rows. Its error is one that stops the
// whole destination, or errRival.
func (r *route) ship(ctx context.Context, from lane, limit int) (*shipment, error) {
	s := &shipment{route: r, from: from, moves: map[lane][]int64{}, refusals: map[int64]error{}}
	// A database may show a commit before it is on disk, and a crash would then undo an
	// order whose message has gone out. This commit writes, and so takes those with it.
	err := r.table.commit(ctx, func(ctx context.Context, tx *sql.Tx) error { return s.begin(ctx, tx, limit) })
	if errors.Is(err, errRival) || err != nil && s.lease.holder == "" {
		return s, err
	}
	if err == nil {
		err = s.sendAll(ctx)
	}
	if errors.Is(err, errOutOfTime) && s.changed() {
		s.more, err = true, nil
	}
	failure := err
	if ctx.Err() != nil {
		failure = nil // a relay that is stopped is no reason for Backlog to give
	}
	// Even then the rows that were sent have to go, and the next relay should not have to wait.
	return s, errors.Join(err, r.table.commit(context.WithoutCancel(ctx), func(ctx context.Context, tx *sql.Tx) error {
		if err := s.settle(ctx, tx); err != nil {
			return err
		}
		return s.release(ctx, tx, failure)
	}))
}

// changed reports whether any row left the lane or was set aside.
func (s *shipment) changed() bool { return len(s.sent)+len(s.moves)+len(s.refusals) > 0 }

func (s *shipment) begin(ctx context.Context, tx *sql.Tx, limit int) error {
	lease, err := s.claim(ctx, tx)
	if err != nil {
		return err
	}
	s.lease = lease
	ids, size, err := s.pick(ctx, tx, limit)
	if err != nil || len(ids) == 0 {
		return err
	}
	if err := s.lengthen(ctx, tx, &s.lease, size); err != nil {
		return err
	}
	if s.rows, err = s.table.load(ctx, tx, ids); err != nil {
		return err
	}
	var lanes []lane
	for i := range s.rows {
		lanes = append(lanes, s.rows[i].ahead...)
	}
	s.fronts, err = s.route.fronts(ctx, tx, lanes)
	delete(s.fronts, s.from) // its front is in this shipment
	return err
}

func (s *shipment) sendAll(caller context.Context) error {
	s.stopped = caller.Err
	ctx, cancel := context.WithDeadline(context.WithoutCancel(caller), s.lease.ends.Add(-settleTime))
	defer cancel()
	defer context.AfterFunc(caller, func() { time.AfterFunc(stopGrace, cancel) })()

	// A row that cannot be sent parts the others, since those after it may have to wait.
	rows := s.rows
	for {
		i := slices.IndexFunc(rows, func(r row) bool { return r.refused || r.fault != nil })
		if i < 0 {
			return s.send(ctx, rows)
		}
		if err := s.send(ctx, rows[:i]); err != nil {
			return err
		}
		if err := s.keep(ctx, &rows[i], rows[i].fault); err != nil {
			return err
		}
		rows = rows[i+1:]
	}
}

// send halves a batch that is refused, since the broker takes all of it or
// none: that finds the one bad message, or the part that fits under a cap.
func (s *shipment) send(ctx context.Context, rows []row) error {
	rows = slices.DeleteFunc(slices.Clone(rows), s.waits)
	if len(rows) == 0 {
		return nil
	}
	if err := s.stopped(); err != nil {
		return err
	}
	if time.Until(s.lease.ends) < settleTime+callTime {
		return errOutOfTime
	}
	err := s.sendBatch(ctx, rows)
	switch invalid, full := errors.Is(err, vowq.ErrInvalid), errors.Is(err, vowq.ErrFull); {
	case err == nil:
		for i := range rows {
			s.sent = append(s.sent, rows[i].id)
		}
		return nil
	case len(rows) > 1 && (invalid || full):
		middle := len(rows) / 2
		if err := s.send(ctx, rows[:middle]); err != nil {
			return err
		}
		return s.send(ctx, rows[middle:])
	case invalid:
		return s.keep(ctx, &rows[0], err)
	case full && neverFits(err):
		return s.keep(ctx, &rows[0], fmt.Errorf("%w: %s", vowq.ErrInvalid, err.Error()))
	case vowq.FullGroup(err) != "":
		s.hold(&rows[0], groupLane(rows[0].identity), err)
		return nil
	}
	return err
}

func neverFits(err error) bool {
	failure, ok := errors.AsType[*wire.Error](err)
	return ok && !failure.Retryable
}

// waits moves a row behind an earlier one that it must not pass, if there is one.
func (s *shipment) waits(r row) bool {
	for _, l := range r.ahead {
		if first := s.fronts[l]; first != 0 && first < r.id {
			s.stuck = cmp.Or(s.stuck, fmt.Errorf("row %d waits behind row %d", r.id, first))
			s.move(&r, l)
			return true
		}
	}
	return false
}

// keep finds the lane for a row that cannot be sent as it is. It sets the row
// aside, unless that has been done or a newer relay could send it.
func (s *shipment) keep(ctx context.Context, r *row, fault error) error {
	if s.ordered == nil {
		ordered, err := s.isOrdered(ctx)
		if err != nil {
			return err
		}
		s.ordered = &ordered
	}
	if !r.refused && errors.Is(fault, errNewer) {
		s.hold(r, laneOfStuck(r.identity, *s.ordered, newerLane), fault)
		return nil
	}
	if !r.refused {
		s.refusals[r.id] = fault
		s.stuck = fmt.Errorf("row %d is set aside: %w", r.id, fault)
	}
	s.move(r, laneOfStuck(r.identity, *s.ordered, asideLane))
	return nil
}

func (s *shipment) hold(r *row, to lane, cause error) {
	s.heldFor = cmp.Or(s.heldFor, fmt.Errorf("row %d waits: %w", r.id, cause))
	s.stuck = s.heldFor
	s.move(r, to)
}

func (s *shipment) move(r *row, to lane) {
	if first := s.fronts[to]; first == 0 || r.id < first {
		s.fronts[to] = r.id
	}
	if to != s.from {
		s.moves[to] = append(s.moves[to], r.id)
	}
}

func (s *shipment) settle(ctx context.Context, tx *sql.Tx) error {
	t := s.table
	if err := t.remove(ctx, tx, s.sent); err != nil {
		return err
	}
	for to, ids := range s.moves {
		if err := t.move(ctx, tx, ids, to); err != nil {
			return err
		}
	}
	for id, refusal := range s.refusals {
		if _, err := tx.ExecContext(ctx, t.sql(`UPDATE {table} SET refusal = ? WHERE id = ?`), storable(refusal), id); err != nil {
			return err
		}
	}
	return nil
}
