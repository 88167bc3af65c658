package apiclient

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/vowq/vowq/internal/wire"
)

// An outgoing message is one call of [Client.Send].
type outgoing struct {
	wire.Message
	size    int
	inDoubt bool // an earlier request may have stored it
}

type sendEntry = entry[outgoing, wire.Sent]

// Send stores one message, which has passed its Check, in a queue or topic. It may
// share a request with other calls, and is answered as if it had not. A message
// without a key gets one.
func (c *Client) Send(ctx context.Context, collection, name string, m wire.Message) (wire.Sent, error) {
	size := sizeOf(&m)
	// One unique value has the broker remember every key of its request.
	return c.sends.call(ctx, laneKey{collection: collection, name: name, unique: m.Unique != ""}, outgoing{Message: m, size: size}, size)
}

// SendBatch stores all of the messages or none, in a request of their own. It
// fills in the keys that are missing.
func (c *Client) SendBatch(ctx context.Context, collection, name string, messages []wire.Message) ([]wire.Sent, error) {
	sent, reply, err := c.postBatch(ctx, laneKey{collection: collection, name: name}, messages)
	return sent, hideRefusal(err, reply.Retried)
}

func sizeOf(m *wire.Message) int {
	size := len(m.BodyBase64) + len(m.Key) + len(m.Group) + len(m.Unique)
	for name, attribute := range m.Attributes {
		size += len(name) + len(attribute.Value)
	}
	return size
}

func detachBody(m *outgoing) { m.BodyBase64 = bytes.Clone(m.BodyBase64) }

// hideRefusal keeps "full", which promises that nothing was stored, from a caller
// whose message an earlier attempt may have stored.
func hideRefusal(err error, inDoubt bool) error {
	if inDoubt && (hasCode(err, wire.QueueFull) || hasCode(err, wire.DiskFull)) {
		return errors.New(err.Error() + "; an earlier attempt may have been stored")
	}
	return err
}

// postBatch makes up the missing keys from one that stands for the request. The
// broker remembers only the first of those that are next to each other, so the
// request is safe to repeat only as a whole.
func (c *Client) postBatch(ctx context.Context, to laneKey, messages []wire.Message) ([]wire.Sent, Reply, error) {
	var answer wire.BatchSent
	call := Call{Method: http.MethodPost, Path: to.path("batch"), In: wire.Batch{Messages: messages}, Out: &answer}
	prefix := ""
	for i := range messages {
		if messages[i].Key != "" {
			continue
		}
		if prefix == "" {
			prefix = wire.GenerateKey() + "-"
			call.Header = http.Header{wire.RequestKeyHeader: {prefix}}
		}
		messages[i].Key = prefix + strconv.Itoa(i)
	}
	reply, err := c.Do(ctx, call)
	if err == nil {
		err = CheckAnswers(len(answer.Results), len(messages))
	}
	if err != nil {
		return nil, reply, err
	}
	return answer.Results, reply, nil
}

func (c *Client) sendAlone(ctx context.Context, to laneKey, m outgoing) (wire.Sent, error) {
	sent, reply, err := c.postBatch(ctx, to, []wire.Message{m.Message})
	if err != nil {
		return wire.Sent{}, hideRefusal(err, m.inDoubt || reply.Retried)
	}
	return sent[0], nil
}

func (c *Client) sendTogether(ctx context.Context, to laneKey, entries []*sendEntry) {
	for len(entries) > 0 {
		keyless := arrange(entries)
		messages := make([]wire.Message, len(entries))
		for i, e := range entries {
			messages[i] = e.in.Message
		}
		sent, reply, err := c.postBatch(ctx, to, messages)
		refusal, refused := errors.AsType[*wire.Error](err)
		switch {
		case err == nil:
			for i, e := range entries {
				e.out = sent[i]
			}
			return
		case !refused || isTransient(err) || len(entries) == 1 || reply.Status != 0:
			for _, e := range entries {
				e.err = hideRefusal(err, reply.Retried)
			}
			return
		case reply.Retried:
			for i, e := range entries {
				e.in.Key, e.in.inDoubt, e.goAlone = messages[i].Key, true, true
			}
			c.resolveDoubt(ctx, to, keyless, refusal)
			return
		}
		entries = dropSuspects(entries, refusal)
	}
}

// arrange puts first the messages that one key can stand for, and returns them.
// Callers who wait at the same time have no order among them. The smallest leads,
// for the sake of resolveDoubt.
func arrange(entries []*sendEntry) (keyless []*sendEntry) {
	n := 0
	for i, e := range entries {
		if e.in.Key == "" && (!e.in.At.IsZero() || e.in.Unique != "") {
			e.in.Key = wire.GenerateKey() // the broker remembers the key of each such message
		}
		if e.in.Key != "" {
			continue
		}
		if entries[i], entries[n] = entries[n], e; e.in.size < entries[0].in.size {
			entries[n], entries[0] = entries[0], e
		}
		n++
	}
	return entries[:n]
}

// dropSuspects follows a refusal of a request of which nothing is stored. Those
// who may have caused it go alone, to get an answer of their own. It returns the rest.
func dropSuspects(entries []*sendEntry, refusal *wire.Error) []*sendEntry {
	inFullGroup := func(e *sendEntry) bool { return refusal.Group != "" && e.in.Group == refusal.Group }
	all := !slices.ContainsFunc(entries, inFullGroup)
	var rest []*sendEntry
	for _, e := range entries {
		if e.goAlone = all || inFullGroup(e); !e.goAlone {
			rest = append(rest, e)
		}
	}
	return rest
}

// resolveDoubt follows a refusal of a request that an earlier attempt may have stored,
// or may yet store. A message whose own key the broker would remember can safely
// go alone, but the first of keyless stands for all of those. So it goes ahead. If it
// is new to the broker, the request was not stored and cannot be any more, since
// it would count as a repeat. Otherwise the others cannot be sent without the risk
// of a second copy, and their callers are told so.
func (c *Client) resolveDoubt(ctx context.Context, to laneKey, keyless []*sendEntry, refusal error) {
	if len(keyless) < 2 {
		return
	}
	first := keyless[0]
	first.goAlone = false
	if first.out, first.err = c.sendAlone(ctx, to, first.in); first.err == nil && !first.out.Repeat {
		return
	}
	for _, e := range keyless[1:] {
		e.goAlone = false
		e.err = errors.New("the message may or may not be stored: its request lost an answer, and was then refused: " + refusal.Error())
	}
}
