package vowq

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"time"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// askPause spaces the questions of a call that waits for the broker's work.
const askPause = 100 * time.Millisecond

// A Record tells where a message stands, or how it ended. It has no Receipt. A
// finished one has its Body and Attributes only with [Settings.HistoryBodies].
type Record struct {
	Delivery
	// State is "ready", "delayed", "in_flight" or "finished".
	State string
	// ReadyAt is set if it is delayed.
	ReadyAt time.Time
	// Tries are the first attempt and the last nine, if the queue has a history.
	Tries []Try

	// Outcome is how a finished message left: "deleted", which means that its work
	// was done, or "rejected", "dead_lettered", "expired", "cancelled", "replaced",
	// "redriven", "damaged" or "dropped". A purge is one record without an ID, whose
	// Outcome is "purged" and whose Count is the messages that it removed.
	Outcome    string
	FinishedAt time.Time
	Count      int
	// Result is what the handler gave to [SetResult].
	Result string
}

// A Try is one attempt at a message.
type Try struct {
	Attempt   int
	StartedAt time.Time
	Duration  time.Duration
	// Outcome is "released", "timed_out" or a [Record.Outcome], and empty while it runs.
	Outcome string
	// Worker is the receiver's [WorkOptions.Name].
	Worker string
	Error  string
}

func recordsFromWire(messages []wire.Delivery, answered time.Time) ([]Record, error) {
	deliveries, err := deliveriesFromWire(messages, answered)
	records := make([]Record, len(deliveries))
	for i := range records {
		m := &messages[i]
		records[i] = Record{
			Delivery: deliveries[i], State: m.State, ReadyAt: m.ReadyAt.Time,
			Outcome: m.Outcome, FinishedAt: m.FinishedAt.Time, Count: m.Count, Result: m.Result,
		}
		for _, t := range m.Tries {
			try := Try{int(t.Attempt), t.StartedAt.Time, time.Duration(t.Duration), t.Outcome, t.Worker, t.Error}
			records[i].Tries = append(records[i].Tries, try)
		}
	}
	return records, err
}

// Find yields the messages in the queue that match, oldest first and in any state,
// and ends after an error. It changes nothing. Leaving the loop ends the search.
func (q *Queue) Find(ctx context.Context, filter Filter) iter.Seq2[Record, error] {
	return q.search(ctx, &filter, "messages")
}

// History is [Queue.Find] for the messages that have left the queue, newest first.
// [Settings.History] says for how long they are remembered.
func (q *Queue) History(ctx context.Context, filter Filter) iter.Seq2[Record, error] {
	return q.search(ctx, &filter, "history")
}

func (q *Queue) search(ctx context.Context, filter *Filter, path string) iter.Seq2[Record, error] {
	conditions, invalid := filter.toWire()
	return paged(func(after string) ([]Record, string, error) {
		if invalid != nil {
			return nil, "", invalid
		}
		var page wire.Peeked
		query := pageAfter(conditions.Query(), after)
		query.Set("limit", "100")
		reply, err := q.target.call(ctx, apiclient.Call{Method: http.MethodGet, Query: query, Out: &page}, path)
		if err != nil {
			return nil, "", err
		}
		records, err := recordsFromWire(page.Messages, reply.Asked)
		return records, page.Next, err
	})
}

// Lookup returns one message, from the queue or its history, or [ErrNotFound].
func (q *Queue) Lookup(ctx context.Context, id string) (Record, error) { return q.lookup(ctx, id, 0) }

func (q *Queue) lookup(ctx context.Context, id string, wait time.Duration) (Record, error) {
	found := make([]wire.Delivery, 1)
	call := apiclient.Call{Method: http.MethodGet, Out: &found[0], Wait: wait}
	if wait > 0 {
		call.Query = url.Values{"wait": {wait.String()}}
	}
	reply, err := q.target.call(ctx, call, "messages", id)
	if err != nil {
		return Record{}, err
	}
	records, err := recordsFromWire(found, reply.Asked)
	if err != nil {
		return Record{}, err
	}
	return records[0], nil
}

// Wait returns when the message has left the queue or ctx has ended. The error is
// nil if its work was done, and the record then has the handler's Result. After any
// other end it returns the record and [ErrNotDone].
//
// The queue needs a [Settings.History]. Without one, a message that has left is
// an [ErrNotFound]. An outage that outlasts [Config.RetryFor] ends the wait too.
func (q *Queue) Wait(ctx context.Context, id string) (Record, error) {
	for {
		asked := time.Now()
		record, err := q.lookup(ctx, id, q.target.client.longPoll(pollWait))
		switch {
		case err != nil || record.Outcome == wire.OutcomeDeleted:
			return record, err
		case record.State != wire.Finished:
			pause(ctx.Done(), askPause-time.Since(asked)) // a broker that is stopping answers at once
		case record.Outcome == "":
			return record, publicError(wire.Errorf(wire.NotFound, "message %s has left queue %q, and no history says how", id, q.Name()))
		case record.LastError == "":
			return record, fmt.Errorf("%w: %s", ErrNotDone, record.Outcome)
		default:
			return record, fmt.Errorf("%w: %s, after: %s", ErrNotDone, record.Outcome, record.LastError)
		}
	}
}
