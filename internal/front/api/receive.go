package api

import (
	"time"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

var states = map[queue.Status]string{queue.Ready: wire.Ready, queue.InFlight: wire.InFlight, queue.Delayed: wire.Delayed}

func (f *front) receive(c *call) error {
	began := time.Now()
	want := queue.Want{Max: c.query.count("max", 1, wire.MaxBatch)}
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
	defer inbox.EndTurn()
	deliveries, err := f.broker.ReceiveInto(ctx, c.name, want, wait, inbox)
	if err != nil {
		return err
	}
	now := time.Now()
	messages := showDeliveries(deliveries, now)
	for i := range messages {
		messages[i].Receipt = deliveries[i].Receipt.String()
	}
	return c.reply(wire.Received{Messages: messages, Waited: inMilliseconds(now.Sub(began))})
}

func showDeliveries(deliveries []queue.Delivery, now time.Time) []wire.Delivery {
	shown := make([]wire.Delivery, len(deliveries))
	for i := range deliveries {
		d, m := &deliveries[i], &shown[i]
		*m = wire.Delivery{
			ID: d.ID.String(), Sequence: d.Sequence, Exhausted: d.Exhausted, State: states[d.Status], Attempts: d.Attempts, FirstDeliveredAt: d.FirstDelivered.UTC(),
			LastError: d.LastError, Source: d.Source, Redrives: d.Redrives,
			Content: wire.Content{
				Key: d.Key, Group: d.Group, SentAt: d.SentAt.UTC(),
				Attributes: showAttributes(d.Attributes), System: showAttributes(d.System),
			},
		}
		m.SetBody(d.Body)
		switch d.Status {
		case queue.Delayed:
			m.ReadyAt = d.Until.UTC()
		case queue.InFlight:
			m.Hold = showHold(d.Until, now)
		}
	}
	return shown
}

func showHold(deadline, now time.Time) wire.Hold {
	return wire.Hold{Deadline: deadline.UTC(), ExpiresIn: inMilliseconds(deadline.Sub(now))}
}

// inMilliseconds rounds down, so that a hold never seems longer than it is.
func inMilliseconds(d time.Duration) wire.Duration {
	return wire.Duration(max(d, 0).Truncate(time.Millisecond))
}

func showAttributes(list []queue.Attribute) map[string]wire.Attribute {
	if len(list) == 0 {
		return nil
	}
	named := make(map[string]wire.Attribute, len(list))
	for _, a := range list {
		named[a.Name] = wire.Attribute{Type: a.Type, Value: a.Value}
	}
	return named
}
