package vowq_test

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/vowqtest"
)

func TestStartingDoesNotFightAnOperator(t *testing.T) {
	withRig(t, vowq.Settings{Rate: 20, MaxInFlight: 5}, func(r *rig) {
		ctx, wanted := r.Context(), vowq.Settings{Rate: 100}
		limitsAfter := func(name string, call func(*vowq.Queue) error) []any {
			r.must(call(r.client.Queue(name)))
			info, err := r.client.Queue(name).Info(ctx)
			r.must(err)
			return []any{info.Settings.Rate, info.Settings.MaxInFlight}
		}
		create := func(q *vowq.Queue) error { return q.CreateIfMissing(ctx, wanted) }
		apply := func(q *vowq.Queue) error { return q.Apply(ctx, wanted) }
		r.equal("left alone", limitsAfter("q", create), []any{20.0, 5})
		r.equal("applied", limitsAfter("q", apply), []any{100.0, 5})
		r.equal("created", limitsAfter("a", create), []any{100.0, 0})
		r.equal("created by applying", limitsAfter("b", apply), []any{100.0, 0})
		r.is(r.queue.CreateIfMissing(ctx, vowq.Settings{FIFO: true}), vowq.ErrConflict)
		r.is(r.client.Queue("c").CreateIfMissing(ctx, vowq.Settings{Rate: -1}), vowq.ErrInvalid)
	})
}

func TestPendingWorkIsShownMovedAndCancelled(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		ctx, m := r.Context(), vowq.Message{Group: "g", Unique: "doc/1", At: time.Now().Add(time.Hour)}
		readyIn := func() time.Duration {
			pending, err := r.queue.Unique(ctx, "g", "doc/1")
			r.must(err)
			return time.Until(pending.ReadyAt)
		}
		r.equal("outcomes", []string{r.sendMessage(m).Outcome, r.sendMessage(m).Outcome}, []string{vowq.Stored, vowq.Kept})
		r.equal("as sent", readyIn(), time.Hour)
		m.IfPending, m.MaxWait = vowq.Replace, time.Minute
		sent := r.sendMessage(m)
		r.equal("debounced", []any{sent.Outcome, readyIn()}, []any{vowq.Replaced, time.Minute})
		r.must(r.queue.MoveUnique(ctx, "g", "doc/1", vowq.When{Delay: time.Second}))
		r.equal("moved", readyIn(), time.Second)
		r.is(r.queue.Move(ctx, sent.ID, vowq.When{Delay: 1, At: m.At}), vowq.ErrInvalid)
		r.must(r.queue.Move(ctx, sent.ID, vowq.When{}))
		r.equal("unique", r.receive(vowq.ReceiveOptions{}).Unique, "doc/1")
		r.is(r.queue.Move(ctx, sent.ID, vowq.When{}), vowq.ErrConflict)
		r.must(r.queue.CancelUnique(ctx, "g", "doc/1"))
		_, err := r.queue.Unique(ctx, "g", "doc/1")
		r.is(err, vowq.ErrNotFound)
	})
}

func TestOneCopyOfAnIDIsCancelled(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		ctx, topic := r.Context(), r.client.Topic("t")
		r.must(topic.Create(ctx))
		for _, name := range []string{"a", "b"} {
			r.must(errors.Join(r.client.Queue(name).Create(ctx, vowq.Settings{DeadLetter: "q"}), topic.Subscribe(ctx, name)))
		}
		_, err := topic.Send(ctx, vowq.Message{})
		r.must(err)
		for _, name := range []string{"a", "b"} {
			got, err := r.client.Queue(name).Receive(ctx, vowq.ReceiveOptions{})
			r.must(err)
			r.must(r.client.Queue(name).Reject(ctx, got[0].Receipt, "from "+name))
		}
		second := r.peek("q")[1]
		r.must(r.queue.CancelCopy(ctx, second.ID, second.Sequence))
		left := r.peek("q")
		r.equal("left", []any{len(left), left[0].LastError}, []any{1, "from a"})
	})
}

func TestGroupsAreListedOverriddenAndReset(t *testing.T) {
	withRig(t, vowq.Settings{FIFO: true, MaxMessages: 1003}, func(r *rig) {
		ctx, batch := r.Context(), make([]vowq.Message, 1000)
		for i := range batch {
			batch[i].Group = strconv.Itoa(i)
		}
		_, err := r.queue.SendBatch(ctx, batch)
		r.must(err)
		acme, override := vowq.Message{Group: "a/b"}, vowq.GroupOverride{MaxMessages: new(int64(2)), Paused: true}
		r.must(r.queue.OverrideGroup(ctx, "a/b", override))
		r.sendMessage(acme)
		r.sendMessage(acme)
		var groups []vowq.GroupInfo
		for group, err := range r.queue.Groups(ctx) {
			r.must(err)
			groups = append(groups, group)
		}
		r.equal("groups", len(groups), 1001)
		r.equal("largest", groups[0], vowq.GroupInfo{Name: "a/b", Ready: 2, WaitingFor: "paused", Override: override})

		_, err = r.queue.Send(ctx, acme)
		r.equal("the group is full", []any{errors.Is(err, vowq.ErrFull), vowq.FullGroup(err)}, []any{true, "a/b"})
		changed, err := r.queue.ChangeGroup(ctx, "a/b", vowq.GroupChange{Rate: new(5.0), Unset: []string{"max_messages"}})
		r.must(err)
		r.equal("the override after a change", changed.Override, vowq.GroupOverride{Rate: new(5.0), Paused: true})
		r.must(r.queue.ResetGroup(ctx, "a/b"))
		r.sendMessage(acme)
		_, err = r.queue.Send(ctx, acme)
		r.equal("the queue is full", []any{errors.Is(err, vowq.ErrFull), vowq.FullGroup(err)}, []any{true, ""})

		_, err = r.queue.Receive(ctx, vowq.ReceiveOptions{Max: 1000})
		r.must(err)
		r.receive(vowq.ReceiveOptions{Max: 10, OnePerGroup: true})
	})
}

func TestQueuesAndTopicsGiveTheirDiagnosis(t *testing.T) {
	b := vowqtest.New(t)
	q, topic := b.Queue("q", vowq.Settings{MaxMessages: 1}), b.Client.Topic("t")
	if err := errors.Join(topic.Create(t.Context()), topic.Subscribe(t.Context(), "q")); err != nil {
		t.Fatal(err)
	}
	if _, err := topic.Send(t.Context(), vowq.Message{Body: []byte("a")}); err != nil {
		t.Fatal(err)
	}
	b.Advance(time.Minute)
	info, err := q.Info(t.Context())
	if d := info.Diagnosis; err != nil || d.Summary != "No receivers" || d.Outlook.Code != "stalled" || d.Findings[1].Setting != "max_messages" {
		t.Errorf("the queue has %+v, %v", d, err)
	}
	if d, err := topic.Diagnosis(t.Context()); err != nil || d.Level != "critical" || d.Findings[0].Queue != "q" {
		t.Errorf("the topic has %+v, %v", d, err)
	}
}

func TestANewHostForPushNeedsTheHeadersAgain(t *testing.T) {
	stored := vowq.Settings{PushURL: "http://127.0.0.1/", PushHeaders: map[string]string{"X-Token": "sesame"}}
	withRig(t, stored, func(r *rig) {
		const other = "http://127.0.0.2/"
		r.is(r.queue.Configure(r.Context(), func(s *vowq.Settings) { s.PushURL = other }), vowq.ErrInvalid)
		r.is(r.queue.Apply(r.Context(), vowq.Settings{PushURL: other}), vowq.ErrInvalid)
		r.must(r.queue.Configure(r.Context(), func(s *vowq.Settings) { s.PushURL, s.PushHeaders["X-Token"] = other, "sesame" }))
	})
}
