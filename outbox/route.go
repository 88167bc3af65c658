package outbox

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/vowq/vowq"
)

// growth is how much larger a shipment is than the last, if all of that could go. After
// a failure it is one row, so that asking a full queue for room costs little.
const growth = 16

// A route takes one destination's rows to the broker, a shipment at a time.
type route struct {
	table       *Table
	client      *vowq.Client
	destination string
	newest      int64 // a lane that starts after this id counts as empty

	mainLimit int // the rows of the next shipment from the main lane

	// The side lanes are visited in rounds.
	nextLane     lane
	sideLimit    int
	roundChanged bool
}

func newRoute(t *Table, client *vowq.Client, destination string) *route {
	return &route{
		table: t, client: client, destination: destination, newest: math.MaxInt64,
		mainLimit: maxRows, nextLane: after(mainLane), sideLimit: 1,
	}
}

// An outcome is that of one step along a route.
type outcome struct {
	more    bool  // the next step has work at once
	changed bool  // rows were sent, moved or set aside
	stuck   error // why some rows stay
	failure error // why all do; errRival, if only for a moment
}

// stepMain ships from the main lane.
func (r *route) stepMain(ctx context.Context) outcome {
	s, err := r.ship(ctx, mainLane, r.mainLimit)
	if err == nil {
		r.mainLimit = min(r.mainLimit*growth, maxRows)
	} else if !errors.Is(err, errRival) {
		r.mainLimit = 1
	}
	return outcome{s.more && err == nil, s.changed(), s.stuck, err}
}

// stepSide visits the next side lane. A round that changed something is followed
// by another, since a row that went may have freed one in a lane that came before.
func (r *route) stepSide(ctx context.Context) outcome {
	f, err := r.frontFrom(ctx, r.table.db, r.nextLane)
	if err != nil {
		return outcome{failure: err}
	}
	if f.id == 0 {
		again := r.roundChanged
		r.nextLane, r.roundChanged = after(mainLane), false
		return outcome{more: again}
	}
	o, stay := r.visit(ctx, f)
	r.roundChanged = r.roundChanged || o.changed
	switch {
	case errors.Is(o.failure, errRival):
	case stay:
		r.nextLane, r.sideLimit = f.lane, min(r.sideLimit*growth, maxRows)
	default:
		r.nextLane, r.sideLimit = after(f.lane), 1
	}
	o.more = o.failure == nil
	return o
}

// visit ships from a side lane. It stays with the lane while its shipments grow,
// and after a full one gives the next lane its turn.
func (r *route) visit(ctx context.Context, f front) (o outcome, stay bool) {
	if f.id > r.newest {
		return o, false
	}
	if f.refused {
		waiting, err := r.firstWaiting(ctx, f.lane)
		if err != nil || waiting == 0 {
			return outcome{failure: err}, false
		}
		if f.lane != asideLane {
			return outcome{stuck: fmt.Errorf("row %d waits behind row %d, which was refused: %w", waiting, f.id, vowq.ErrInvalid)}, false
		}
	}
	s, err := r.ship(ctx, f.lane, r.sideLimit)
	return outcome{changed: s.changed(), stuck: s.stuck, failure: err}, err == nil && s.more && s.stuck == nil && r.sideLimit < maxRows
}

func (r *route) toTopic() bool { return strings.HasPrefix(r.destination, topicPrefix) }

func (r *route) name() string {
	if r.toTopic() {
		return strings.TrimPrefix(r.destination, topicPrefix)
	}
	return strings.TrimPrefix(r.destination, queuePrefix)
}

func (r *route) sendBatch(ctx context.Context, rows []row) (err error) {
	if err := checkName(r.name()); err != nil {
		return fmt.Errorf("a destination is queue/NAME or topic/NAME, and %w", err)
	}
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

// isOrdered reports whether a group's rows have to arrive in order. Any key that may send can ask.
func (r *route) isOrdered(ctx context.Context) (bool, error) {
	if r.toTopic() {
		return r.client.Topic(r.name()).Ordered(ctx)
	}
	info, err := r.client.Queue(r.name()).Info(ctx)
	return info.Settings.FIFO, err
}
