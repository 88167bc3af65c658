package api

import (
	"cmp"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

func (f *front) receive(c *call) error {
	began := time.Now()
	want := queue.Want{Max: c.query.count("max", 1, wire.MaxBatch), OnePerGroup: c.query.flag("one_per_group"), Worker: c.query.text("worker")}
	want.Visibility, want.NoQueueVisibility = c.query.duration("visibility", queue.MaxHold)
	wait, _ := c.query.duration("wait", wire.MaxWait)
	if c.query.err != nil {
		return c.query.err
	}
	ctx := c.r.Context()
	if id := c.r.Header.Get(wire.ReceiveIDHeader); id != "" {
		if len(id) > wire.MaxReceiveID {
			return wire.Errorf(wire.Invalid, "%s is at most %d bytes long", wire.ReceiveIDHeader, wire.MaxReceiveID)
		}
		var forget func()
		ctx, forget = f.receives.add(ctx, c.receiveNamed(id))
		defer forget()
	}
	inbox := c.pacedInbox()
	defer inbox.Release()
	deliveries, err := f.broker.ReceiveInto(ctx, c.name, want, wait, inbox)
	if err = cmp.Or(auth.Lost(c.r.Context()), err); err != nil {
		return err
	}
	now := time.Now()
	messages := showDeliveries(deliveries, now, c.acceptsCompact())
	for i := range messages {
		messages[i].Receipt = deliveries[i].Receipt.String()
	}
	return c.replyAsAccepted(wire.Received{Messages: messages, Waited: inMilliseconds(now.Sub(began))})
}

func showHold(deadline, now time.Time) wire.Hold {
	return wire.Hold{Deadline: wire.UTC(deadline), ExpiresIn: inMilliseconds(deadline.Sub(now))}
}

// inMilliseconds rounds down, so that a hold never seems longer than it is.
func inMilliseconds(d time.Duration) wire.Duration {
	return wire.Duration(max(d, 0).Truncate(time.Millisecond))
}
