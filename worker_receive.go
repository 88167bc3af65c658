package vowq

import (
	"cmp"
	"context"
	"errors"
	"time"
)

const (
	// pollWait is short enough to notice soon that a node has frozen.
	pollWait = 5 * time.Second

	// upgradeCheck is how long a broker that knows neither a worker's name nor one_per_group is taken to stay that way.
	upgradeCheck = time.Minute

	// minHold leaves an extension, which waits for the disk, two thirds of a second.
	minHold = time.Second
	// defaultHold is for a queue that hides nothing, and the most that a worker
	// raises its hold to.
	defaultHold = 30 * time.Second
)

// receive returns messages to start at once, and the hold to extend them by.
func (w *worker) receive(ctx context.Context, free int) (deliveries []Delivery, hold time.Duration, err error) {
	if w.settings == nil {
		info, err := w.queue.Info(ctx)
		if err != nil {
			return nil, 0, err
		}
		w.settings, w.brokerSeen = &info.Settings, true
	}
	options := ReceiveOptions{Max: free, Wait: w.queue.target.client.longPoll(pollWait), Visibility: w.holdToAskFor()}
	if w.options.UntilIdle {
		options.Wait = 0
	}
	// Of several messages of one FIFO group, only the first could start.
	plain := time.Now().Before(w.plainUntil)
	if !plain {
		options.Worker, options.OnePerGroup = w.options.Name, w.settings.FIFO
	} else if w.settings.FIFO {
		options.Max = 1
	}
	got, err := w.queue.target.client.api.ReceiveToEnd(ctx, w.queue.receiveRequest(options))
	if !plain && errors.Is(publicError(err), ErrInvalid) {
		w.plainUntil = time.Now().Add(upgradeCheck)
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, publicError(err)
	}
	if w.options.UntilIdle && len(got.Messages) == 0 {
		return nil, 0, errNothingReady
	}
	if deliveries, err = deliveriesFromWire(got.Messages, got.Answered); len(deliveries) == 0 {
		return nil, 0, err
	}
	switch left := time.Until(deliveries[0].Deadline); {
	case ctx.Err() != nil:
		w.handBack(ctx, deliveries, errDrained.Error())
	case left < minHold/2:
		w.settings, w.leastHold = nil, min(2*max(w.leastHold, options.Visibility), defaultHold)
		w.logger.Warn("messages came with too little of their hold left; asking for a longer one", "visibility", w.leastHold)
		w.handBack(ctx, deliveries, "the hold ended before the work could start")
		pause(ctx.Done(), errorPause)
	default:
		// An extension names its length, since the queue's timeout may be set to zero meanwhile.
		return deliveries, cmp.Or(options.Visibility, max(left.Round(time.Second), minHold)), nil
	}
	return nil, 0, nil
}

// holdToAskFor is zero if the queue's timeout will do, so that a change to it counts.
func (w *worker) holdToAskFor() time.Duration {
	if w.options.Visibility == 0 && w.settings.Visibility >= w.leastHold {
		return 0
	}
	return max(cmp.Or(w.options.Visibility, w.settings.Visibility, defaultHold), w.leastHold)
}

// handBack snoozes messages that no handler has seen.
func (w *worker) handBack(ctx context.Context, deliveries []Delivery, reason string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownCallTimeout)
	defer cancel()
	w.release(ctx, deliveries, &failure{reason: reason, snooze: true})
}
