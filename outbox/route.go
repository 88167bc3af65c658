package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/vowq/vowq"
)

const (
	// maxPlanned is the most ids that a route keeps in memory.
	maxPlanned = 50_000
	// planGrowth is how much further each plan looks than the one before. Every
	// plan begins at the oldest row, so this keeps a flush linear in the rows that wait.
	planGrowth = 8

	// selectPlan reads the waiting rows and the refused ones in one statement. With
	// two, a row that is refused or cleared in between would be in neither answer,
	// and later rows of its group would overtake it.
	selectPlan = `WITH "oldest rows" AS (SELECT id, header FROM "{table}"
			WHERE refusal IS NULL AND destination = $1 AND id <= $2 ORDER BY id LIMIT $3)
		SELECT id, header, 0 FROM "oldest rows"
		UNION ALL
		SELECT id, header, 1 FROM "{table}"
			WHERE refusal IS NOT NULL AND destination = $1 AND id < (SELECT max(id) FROM "oldest rows")
		ORDER BY 1`
)

// A route takes one destination's rows to the broker during one flush. It plans
// which rows may go, and ships those. It holds no lock and no transaction while
// it calls the broker: the keys make a rival's copies harmless.
type route struct {
	table       *Table
	client      *vowq.Client
	destination string
	newest      int64 // rows after this id are for the next flush

	planLimit int     // how many waiting rows the next plan looks at
	planned   []int64 // still to ship
	last      bool    // the plan saw every row
	blockers  blockers

	queue       *vowq.Settings // nil until they matter
	stuckReason error          // why some rows stay
}

// step makes one shipment, and reports whether there may be more.
func (r *route) step(ctx context.Context) (more bool, err error) {
	if len(r.planned) == 0 {
		if err := r.plan(ctx); err != nil {
			return false, err
		}
	}
	if len(r.planned) > 0 {
		if err := r.ship(ctx); err != nil {
			return false, err
		}
	}
	return len(r.planned) > 0 || !r.last, nil
}

// plan always starts at the oldest row, not where the last plan ended. A
// transaction may have committed since with rows on both sides of that point,
// and they keep their order.
func (r *route) plan(ctx context.Context) error {
	for {
		needsSettings, err := r.readPlan(ctx)
		if err != nil || !needsSettings {
			return err
		}
		if err := r.loadQueueSettings(ctx); err != nil {
			return err
		}
	}
}

// readPlan stops early if it needs the queue's settings, so that it holds no
// database connection while the broker is called.
func (r *route) readPlan(ctx context.Context) (needsSettings bool, err error) {
	rows, err := r.table.db.QueryContext(ctx, r.table.sql(selectPlan), r.destination, r.newest, r.planLimit)
	if err != nil {
		return false, err
	}
	defer rows.Close()
	r.planned, r.blockers = nil, blockers{}
	seen := 0
	for len(r.planned) < maxPlanned && rows.Next() {
		var id int64
		var header []byte
		var stays bool
		if err := rows.Scan(&id, &header, &stays); err != nil {
			return false, err
		}
		if !stays {
			seen++
			if r.mayShip(id, header) {
				r.planned = append(r.planned, id)
				continue
			}
		}
		if r.queue == nil && !r.toTopic() {
			return true, nil
		}
		if stays {
			r.blockers.add(id, header)
		}
	}
	r.last = seen < r.planLimit && len(r.planned) < maxPlanned
	r.planLimit = min(r.planLimit*planGrowth, (seen-len(r.planned))*planGrowth+maxPlanned)
	return false, rows.Err()
}

// mayShip reports whether a waiting row is to be shipped. A damaged one is, since
// the shipment sets it aside.
func (r *route) mayShip(id int64, header []byte) bool {
	m, err := decodeHeader(header)
	if errors.Is(err, errNewer) {
		r.stuckReason = cmp.Or(r.stuckReason, fmt.Errorf("row %d waits: %w", id, err))
		r.blockers.add(id, header)
		return false
	}
	return err != nil || !r.waits(id, m.Group)
}

// waits reports whether a row has to stay behind one that cannot be sent. A
// sender cannot see which of a topic's queues are FIFO, so there every row
// with a group keeps its order.
func (r *route) waits(id int64, group string) bool {
	first := r.blockers.before(id, group)
	if ordered := r.toTopic() && group != "" || r.queue != nil && r.queue.FIFO; first == 0 || !ordered {
		return false
	}
	if r.stuckReason == nil {
		r.stuckReason = fmt.Errorf("row %d waits behind row %d, which was refused: %w", id, first, vowq.ErrInvalid)
	}
	return true
}

func (r *route) toTopic() bool { return strings.HasPrefix(r.destination, topicPrefix) }

func (r *route) name() string {
	if r.toTopic() {
		return strings.TrimPrefix(r.destination, topicPrefix)
	}
	return strings.TrimPrefix(r.destination, queuePrefix)
}

// loadQueueSettings learns a queue's settings, which any key that may send to it can read.
func (r *route) loadQueueSettings(ctx context.Context) error {
	if r.queue != nil || r.toTopic() {
		return nil
	}
	info, err := r.client.Queue(r.name()).Info(ctx)
	if err != nil {
		return err
	}
	r.queue = &info.Settings
	return nil
}
