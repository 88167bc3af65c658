package nsq

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

const (
	// A receive asks for about burstSize bytes, going by the messages before,
	// and for at most maxBurst messages. So a consumer that stops reading pins
	// little memory, and the others get their share of a backlog.
	burstSize = 256 << 10
	maxBurst  = 256
	// receiveRetry is the pause after a message could not be read from disk.
	receiveRetry = 100 * time.Millisecond
)

// pump sends messages while the consumer has free slots.
func (s *consumer) pump() {
	f := s.conn.front
	want := queue.Want{HoldLimit: f.options.holdLimit()}
	_, want.Visibility = s.timeout()
	inbox := broker.Inbox{Throttled: true}
	var frames []byte
	for burst := 1; ; {
		ctx, free := s.waitForSlots()
		if free == 0 {
			return
		}
		want.Max = min(free, burst)
		deliveries, err := f.broker.ReceiveInto(ctx, s.queue, want, broker.Forever, &inbox)
		if errors.Is(err, broker.ErrStopped) || errors.Is(err, queue.ErrNotFound) {
			s.conn.hangUp()
			return
		} else if err != nil { // the broker has logged it
			time.Sleep(receiveRetry)
		}
		if deliveries = s.sample(deliveries); len(deliveries) == 0 {
			inbox.Release()
			inbox, frames = broker.Inbox{Throttled: true}, nil
			continue
		}
		lasts, override := s.timeout()
		s.hold(deliveries, lasts)
		want.Visibility = override
		frames = frames[:0]
		for i := range deliveries {
			frames = appendMessage(frames, &deliveries[i])
		}
		inbox.Release()
		if s.conn.out.write(frames) != nil {
			return
		}
		burst = max(1, min(burstSize*len(deliveries)/len(frames), 4*burst, maxBurst))
		if len(frames) > 2*burstSize { // the wait for the next may be long
			inbox, frames = broker.Inbox{Throttled: true}, nil
		}
	}
}

// timeout returns how long a delivery or a TOUCH lasts. override is the same,
// or zero if that is the channel's own setting.
func (s *consumer) timeout() (lasts, override time.Duration) {
	f := s.conn.front
	if s.msgTimeout > 0 {
		return s.msgTimeout, s.msgTimeout
	}
	settings, _ := f.broker.Settings(queue.Queue, s.queue) // if it is gone, so are its messages
	// With 0 no FIN could be in time, and the pump would send the same messages without
	// pause. A channel's setting ends at MaxHold, so that value stands for a longer option.
	if settings.Visibility == 0 || settings.Visibility == queue.MaxHold && f.options.MsgTimeout > queue.MaxHold {
		return f.options.MsgTimeout, f.options.MsgTimeout
	}
	return min(settings.Visibility, f.options.holdLimit()), 0
}

// sample discards what sample_rate leaves out, and returns the rest.
func (s *consumer) sample(deliveries []queue.Delivery) []queue.Delivery {
	if s.sampleRate == 0 {
		return deliveries
	}
	var discards []queue.Settlement
	kept := deliveries[:0]
	for i := range deliveries {
		if rand.IntN(100) < s.sampleRate {
			kept = append(kept, deliveries[i])
		} else {
			discards = append(discards, queue.Settlement{Action: queue.Discard, Receipt: deliveries[i].Receipt})
		}
	}
	if len(discards) > 0 {
		_ = s.conn.front.broker.SettleUnanswered(s.queue, discards) // the next receive fails for the same reason
	}
	return kept
}
