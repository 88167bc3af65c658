package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

const (
	keyWindow = time.Minute
	retention = 3 * time.Second
)

// declare makes what is missing, as a config file would.
func (w *world) declare() error {
	var list []broker.Declaration
	add := func(kind queue.Kind, name string, adjust func(*queue.Settings), subscribers ...string) {
		change := func(s *queue.Settings) error {
			if adjust(s); kind == queue.Queue {
				if s.History, s.HistoryBodies = historyPeriod, name != "left"; name == "right" {
					s.History = 0
				}
			}
			return nil
		}
		list = append(list, broker.Declaration{Origin: name, Kind: kind, Name: name, Change: change, Subscribers: subscribers})
	}
	asIs := func(*queue.Settings) {}
	for _, name := range []string{"left", "right", "dead", "kept", "rejects", "ranked"} {
		add(queue.Queue, name, asIs)
	}
	add(queue.Queue, "fifo", func(s *queue.Settings) { s.FIFO = true })
	add(queue.Queue, "plain", func(s *queue.Settings) { s.KeyWindow = keyWindow })
	add(queue.Queue, "brief", func(s *queue.Settings) { s.Retention = retention })
	add(queue.Queue, "worn", func(s *queue.Settings) { s.MaxAttempts, s.DeadLetter, s.Backoff = 1, "dead", time.Second })
	add(queue.Queue, "jobs", func(s *queue.Settings) {
		s.GroupRate, s.GroupMaxInFlight, s.GroupMaxMessages, s.DeadLetter = groupRate, groupMaxInFlight, groupMaxMessages, "rejects"
	})
	add(queue.Topic, "intake", asIs, "jobs")
	add(queue.Topic, "fan", asIs, "left", "right")
	add(queue.Topic, "keeper", asIs, "kept")
	return w.broker.Declare(list)
}

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) someQueue() string {
	return pick(w, "plain", "plain", "fifo", "fifo", "left", "right", "brief", "worn", "worn", "dead", "kept")
}

func (w *world) somePeriod() time.Duration {
	return time.Duration(w.random.IntN(4000)) * time.Millisecond
}

// step makes one random call.
func (w *world) step() {
	if w.skip == nil && w.random.IntN(10) < 3 { // jobs write little, so they would slow the search for a missing sync
		w.jobStep()
		return
	}
	pick(w,
		w.send, w.send, w.send, w.send, w.sendTwice, w.sendAndReceive,
		w.receive, w.receive, w.receive, w.receive, w.poll,
		w.settle, w.settle, w.settle, w.settle, w.settle,
		w.cancel, w.sleep, w.sleep, w.checkpoint, w.administer,
	)()
}

// answered records how a call that would make change c ended, and reports an OK.
func (w *world) answered(err error, c change) bool {
	switch {
	case err == nil:
		w.apply(c)
		clear(w.forgettable) // every OK waits for the newest batch
	case errors.Is(err, broker.ErrStopped):
		w.doubt = c
	case !errors.Is(err, broker.ErrDiskFull) || !w.squeezed:
		violate("a sound call was refused: %v", err)
	}
	return err == nil
}

func (w *world) compose(name string, count int) ([]queue.Message, change) {
	reaches := map[string][]string{"fan": {"left", "right"}, "keeper": {"kept"}}[name]
	if reaches == nil {
		reaches = []string{name}
	}
	messages, c := make([]queue.Message, count), change{adds: map[copyKey]*promise{}}
	for i := range messages {
		w.sent++
		body := fmt.Sprint(w.sent, ":", strings.Repeat(string(rune('a'+w.sent%26)), w.random.IntN(pick(w, 20, 200, 1500))))
		m := queue.Message{Body: []byte(body), Group: pick(w, "", "", "g", "h"), Delay: pick(w, 0, 0, 0, w.somePeriod())}
		for _, home := range reaches {
			p := &promise{order: w.sent, group: m.Group, hold: hold{hiddenUntil: time.Now().Add(m.Delay)}}
			if home == "brief" {
				p.expires = p.hiddenUntil.Add(retention)
			}
			c.adds[copyKey{home, body}] = p
		}
		messages[i] = m
	}
	return messages, c
}

func (w *world) noteIDs(messages []queue.Message, sent []queue.Sent, c change) {
	for i, m := range messages {
		w.claimID(sent[i].ID, string(m.Body))
		for k, p := range c.adds {
			if k.body == string(m.Body) {
				p.id = sent[i].ID
			}
		}
	}
}

func (w *world) send() {
	name, kind := pick(w, "plain", "fifo", "brief", "worn", "fan", "keeper"), queue.Queue
	if homes[name] == "" {
		kind = queue.Topic
	}
	messages, c := w.compose(name, 1+w.random.IntN(3))
	if sent, err := w.broker.Send(kind, name, messages...); w.answered(err, c) {
		w.noteIDs(messages, sent, c)
	}
}

// sendTwice repeats a keyed send before the first is committed, and heeds only
// the repeat's OK. Later it tries an old key again.
func (w *world) sendTwice() {
	messages, c := w.compose("plain", 1)
	c.key = fmt.Sprint("key", w.sent)
	if old := fmt.Sprint("key", w.random.IntN(w.sent)); time.Since(w.keys[old].at) < keyWindow {
		w.repeat(old, messages)
		return
	}
	messages[0].Key = c.key
	first, _, err := w.broker.Submit(queue.Queue, "plain", messages, nil)
	if err != nil {
		w.answered(err, change{})
		return
	}
	again, err := w.broker.Send(queue.Queue, "plain", messages...)
	if errors.Is(err, broker.ErrDiskFull) { // the first still stands
		_, err = w.broker.Info(queue.Queue, "plain")
		again = []queue.Sent{{ID: first[0].ID, Repeat: true}}
	}
	if w.answered(err, c) {
		if !again[0].Repeat || again[0].ID != first[0].ID {
			violate("a repeated key got %+v after %+v", again[0], first[0])
		}
		w.noteIDs(messages, first, c)
		w.keys[c.key] = keyUse{first[0].ID, time.Now()}
	}
}

func (w *world) repeat(key string, messages []queue.Message) {
	messages[0].Key = key
	if sent, err := w.broker.Send(queue.Queue, "plain", messages...); w.answered(err, change{}) && sent[0].ID != w.keys[key].id {
		violate("key %s is forgotten", key)
	}
}

func (w *world) settle() {
	name := w.someQueue()
	action, period := pick(w, queue.Delete, queue.Delete, queue.Delete, queue.Release, queue.Extend), w.somePeriod()
	snooze := action == queue.Release && w.random.IntN(3) == 0
	var list []queue.Settlement
	var keys []copyKey
	for _, k := range w.inHome(homes[name]) {
		if p := w.promises[k]; p.queue == name && p.receiptWorks(k.home, action) && !w.overtakes(k) && w.random.IntN(4) > 0 {
			s := queue.Settlement{Action: action, Receipt: *p.receipt, Duration: period, Error: strings.Repeat("boom", []int{20, 1}[len(list)%2]), Snooze: snooze}
			list, keys = append(list, s), append(keys, k)
		}
	}
	var c change
	if action == queue.Delete {
		c.removes = keys
	}
	err := w.broker.Settle(name, list)
	ok := w.answered(err, c)
	for i, k := range keys {
		p := w.promises[k]
		if action == queue.Release {
			p.released = true
		}
		switch {
		case ok && list[i].Outcome != queue.Done:
			violate("the latest receipt for %.20q is %s", k.body, list[i].Outcome)
		case action == queue.Delete:
		case ok && action == queue.Release && name == "worn" && !snooze: // it is a dead letter at once
			p.hiddenUntil = time.Time{}
		case ok:
			p.hiddenUntil = time.Now().Add(period)
		case errors.Is(err, broker.ErrStopped):
			p.hiddenUntil = time.Time{}
			if before, noted := w.forgettable[k]; noted {
				w.forgettable[k] = hold{deliveries: before.deliveries}
			}
		}
	}
}

// overtakes reports whether the first of a message's FIFO group may have been delivered again since.
func (m *model) overtakes(k copyKey) bool {
	p := m.promises[k]
	return k.home == "fifo" && slices.ContainsFunc(m.inHome(k.home), func(other copyKey) bool {
		o := m.promises[other]
		return o.order < p.order && o.group == p.group && (o.receipt == nil || !o.received.Equal(p.received))
	})
}

// receiptWorks reports whether the latest receipt has to be good for an action.
func (p *promise) receiptWorks(home string, action queue.Action) bool {
	switch {
	case p.receipt == nil || p.mayHaveExpired():
		return false
	case p.released:
		return action != queue.Extend && home != "worn"
	}
	// Past the deadline, a dead-letter move or the order of a group may end it.
	return home != "worn" && home != "fifo" || time.Now().Before(p.hiddenUntil)
}

func (w *world) cancel() {
	name := pick(w, "plain", "fifo", "left")
	if keys := w.inHome(name); len(keys) > 0 {
		k := pick(w, keys...)
		found, err := w.broker.Cancel(queue.Queue, name, w.promises[k].id, 0)
		if w.answered(err, change{removes: []copyKey{k}}) && !found {
			violate("%.20q is not in %s to cancel", k.body, name)
		}
	}
}

func (w *world) sleep() {
	period := pick(w, 5*time.Millisecond, 100*time.Millisecond, w.somePeriod())
	if w.pass(period); period >= 100*time.Millisecond && w.broker.Err() == nil {
		clear(w.forgettable)
	}
}

// checkpoint lets the next calls run beside it.
func (w *world) checkpoint() {
	b := w.broker
	w.background.Go(func() { _ = b.Checkpoint(context.Background()) }) // a failure is abandoned
}

func (w *world) administer() {
	name := pick(w, "fifo", "right", "brief")
	var err error
	var c change
	switch w.random.IntN(6) {
	case 0:
		c.removes = w.inHome(name)
		_, err = w.broker.Purge(queue.Queue, name, false)
	case 1:
		c.removes = w.inHome(name)
		if w.answered(w.broker.Drop(queue.Queue, name), c) {
			w.answered(w.declare(), change{})
		}
		return
	case 2:
		if _, err = w.broker.StartRedrive("dead", "", pick(w, 0, 2.0)); errors.Is(err, queue.ErrConflict) {
			return
		}
	case 3:
		_, err = w.broker.Configure(queue.Topic, "keeper", func(s *queue.Settings) error { s.Paused = !s.Paused; return nil })
	case 4:
		w.stepWall()
		return
	default:
		w.tags[1] = fmt.Sprint(w.random.Int())
		_, err = w.broker.Configure(queue.Queue, "plain", func(s *queue.Settings) error { s.Tags["n"] = w.tags[1]; return nil })
		if err == nil {
			w.tags[0] = w.tags[1]
		}
	}
	w.answered(err, c)
}
