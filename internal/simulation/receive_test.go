package simulation

import (
	"context"
	"slices"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

func (w *world) someWant() queue.Want {
	return queue.Want{Max: 1 + w.random.IntN(4), Visibility: time.Millisecond + w.somePeriod(), OnePerGroup: w.random.IntN(4) == 0}
}

func (w *world) receive() {
	name := w.someQueue()
	var before []queue.Settlement
	for _, d := range w.receiveFrom(name, w.someWant(), 0) {
		if p := w.promises[copyKey{homes[name], string(d.Body)}]; p.replaced != nil {
			before = append(before, queue.Settlement{Action: pick(w, queue.Delete, queue.Release), Receipt: *p.replaced})
		}
	}
	// The OK commits the deliveries, so half are left for a crash to forget.
	if len(before) == 0 || w.random.IntN(2) == 0 || !w.answered(w.broker.Settle(name, before), change{}) {
		return
	}
	if slices.ContainsFunc(before, func(s queue.Settlement) bool { return s.Outcome == queue.Done }) {
		violate("a receipt from %s is still good after the next delivery", name)
	}
}

func (w *world) receiveFrom(name string, want queue.Want, wait time.Duration) []queue.Delivery {
	got, err := w.broker.Receive(context.Background(), name, want, wait)
	if err != nil || w.readFailed.Swap(false) {
		w.unsettle(homes[name])
	}
	batch := map[copyKey]bool{}
	for i := range got {
		if name == "fifo" && want.OnePerGroup && countGroup(got, got[i].Group) > 1 {
			violate("a receive of one for each group has several of %q", got[i].Group)
		}
		w.delivered(name, &got[i], want.Visibility, batch)
	}
	return got
}

// poll waits. The odd nanosecond keeps its end from coinciding with a deadline.
func (w *world) poll() {
	name := pick(w, "plain", "left", "kept")
	if len(w.receiveFrom(name, w.someWant(), w.somePeriod()+time.Nanosecond)) > 0 || w.squeezed || w.hasStruck() {
		return
	}
	if info, err := w.broker.Info(queue.Queue, name); w.answered(err, change{}) && info.Ready > 0 {
		violate("a receiver waited in vain while %s had %d ready", name, info.Ready)
	}
}

// sendAndReceive receives before the send is answered. A delivery promises as
// much as the OK would.
func (w *world) sendAndReceive() {
	messages, c := w.compose("plain", 1)
	sent, commit, err := w.broker.Submit(queue.Queue, "plain", messages, nil)
	if err != nil {
		w.answered(err, change{})
		return
	}
	k := copyKey{"plain", string(messages[0].Body)}
	unanswered := *c.adds[k]
	c.adds[k].id = sent[0].ID
	w.apply(c)
	w.receiveFrom("plain", queue.Want{Max: queue.MaxReceiveCount, Visibility: time.Millisecond + w.somePeriod()}, 0)
	if commit.Wait() == nil || c.adds[k].latest != nil {
		w.claimID(sent[0].ID, k.body)
		return
	}
	delete(w.promises, k)
	c.adds[k], w.doubt = &unanswered, c
}
