package nsq

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

var commandNames = [...]string{queue.Delete: "FIN", queue.Release: "REQ", queue.Extend: "TOUCH"}

const notInFlight = "ID not in flight"

// settlements are the FIN, REQ and TOUCH commands that the broker has yet to get.
type settlements struct {
	list []queue.Settlement
	ids  []queue.ID
}

// answer is FIN, REQ and TOUCH.
func (c *conn) answer(cmd command, action queue.Action) error {
	name := commandNames[action]
	switch {
	case c.consumer == nil:
		return wrongState(name)
	case cmd.count < 1 || action == queue.Release && cmd.count < 2:
		return refuse("E_INVALID", "%s insufficient number of params", name)
	case len(cmd.args[0]) != idSize:
		return refuse("E_INVALID", "invalid message ID")
	}
	var duration time.Duration
	switch action {
	case queue.Release:
		delay, ok := parseDigits(cmd.args[1])
		if !ok {
			return refuse("E_INVALID", "REQ could not parse timeout %.64s", cmd.args[1])
		}
		duration = min(milliseconds(delay), c.front.options.MaxReqTimeout)
	case queue.Extend:
		duration, _ = c.consumer.timeout()
	}
	c.done(cmd.size)

	var receipt queue.Receipt
	id, found := parseID(cmd.args[0])
	if found {
		receipt, found = c.consumer.claim(id, action)
	}
	if !found {
		err := c.flush() // earlier commands are answered first
		c.replyFailed(action, string(cmd.args[0]), notInFlight)
		return err
	}
	s := &c.settlements
	s.ids = append(s.ids, id)
	s.list = append(s.list, queue.Settlement{Action: action, Receipt: receipt, Duration: duration, OnlyInFlight: true, LongHold: true})
	if len(s.list) >= maxGathered {
		return c.settle()
	}
	return nil
}

// parseID is [queue.ParseID] without a string to allocate.
func parseID(text []byte) (queue.ID, bool) {
	var raw [idSize / 2]byte
	_, err := hex.Decode(raw[:], text)
	return queue.ID(binary.BigEndian.Uint64(raw[:])), err == nil
}

// settle hands the gathered settlements to the broker.
func (c *conn) settle() error {
	ids, list := c.settlements.ids, c.settlements.list
	if len(list) == 0 {
		return nil
	}
	c.settlements = settlements{list[:0], ids[:0]}
	return c.settleEach(ids, list)
}

func (c *conn) settleEach(ids []queue.ID, list []queue.Settlement) error {
	err := c.front.broker.SettleUnanswered(c.consumer.queue, list)
	switch {
	case err == nil:
	case !errors.Is(err, broker.ErrDiskFull):
		return err
	case len(list) == 1:
		c.replyFailed(list[0].Action, ids[0].String(), err.Error())
		c.consumer.settled(nil, nil)
		return nil
	default: // a full disk refuses REQ and TOUCH, and they must not take a FIN with them
		for i := range list {
			if err := c.settleEach(ids[i:i+1], list[i:i+1]); err != nil {
				return err
			}
		}
		return nil
	}
	c.consumer.settled(ids, list)
	for i := range list {
		if outcome := list[i].Outcome; outcome != queue.Done && outcome != queue.PastHoldLimit {
			c.replyFailed(list[i].Action, ids[i].String(), notInFlight)
		}
	}
	return nil
}

// replyFailed adds one of the three errors that leave the connection open.
func (c *conn) replyFailed(action queue.Action, id, why string) {
	name := commandNames[action]
	c.replies = appendFrame(c.replies, errorFrame, fmt.Sprintf("E_%s_FAILED %s %s failed %s", name, name, id, why))
}
