package broker_test

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"testing"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
)

// subscribeWith gives a queue's subscription to the topic "t" a policy for the body, or none.
func (r *rig) subscribeWith(name, policy string) error {
	return r.ChangeSubscription(broker.SubscriptionChange{
		Topic: "t", Queue: name,
		Edit: func(queue.Subscription, bool) (queue.Subscription, error) {
			notes := map[string]string{"sns.FilterPolicy": policy, "sns.FilterPolicyScope": filter.BodyScope}
			return queue.Subscription{Outlives: true, Notes: notes}, nil
		},
	})
}

func (r *rig) publishOneAndTwo() {
	must(r.Publish("t", queue.Message{Body: []byte(`{"n":1}`)}, queue.Message{Body: []byte(`{"n":2}`)}))
}

func TestPublishAppliesThePoliciesOfTheMoment(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		expect := func(when, want string) {
			t.Helper()
			r.publishOneAndTwo()
			if got := bodies(r.receive("q", 10, 0)); got != want {
				t.Errorf("%s: got %s, want %s", when, got, want)
			}
		}
		makeTopic := func(policy string) {
			settings := queue.DefaultSettings()
			settings.DropUnheard = true // as SNS makes it
			must(0, r.CreateTopic(broker.Spec{Name: "t", Settings: settings}))
			must(0, r.subscribeWith("q", policy))
		}
		must(0, r.RaiseFormat(queue.Format)) // so that a subscription can outlive its queue
		makeTopic(`{"n":[1]}`)
		expect("at first", `{"n":1}`)
		expect("from the cache", `{"n":1}`)

		must(0, r.Drop(queue.Topic, "t"))
		makeTopic(`{"n":[2]}`)
		expect("in a new topic of that name", `{"n":2}`)

		must(0, r.subscribeWith("q", `{"n":[1]}`))
		expect("after a change", `{"n":1}`)

		must(0, r.Drop(queue.Queue, "q"))
		r.publishOneAndTwo()
		must(0, r.subscribeWith("q", `{"n":[2]}`))
		r.publishOneAndTwo()
		must(0, r.subscribeWith("q", `{"n":[3]}`))
		r.publishOneAndTwo()
		if missed := must(r.Info(queue.Topic, "t")).Undeliverable; missed != 2 {
			t.Errorf("the missing queue missed %d messages, want 2", missed)
		}
		r.create("q", func(*queue.Settings) {})
		expect("in the next queue of that name", "")

		must(r.Send(queue.Topic, "t", queue.Message{Body: []byte("plain")}))
		if got := bodies(r.receive("q", 10, 0)); got != "plain" {
			t.Errorf("Send was filtered: got %q", got)
		}
		must(0, r.subscribeWith("q", ""))
		expect("without a policy", `{"n":1} {"n":2}`)
	})
}

func TestPublishDoesNotCopyTheSubscriptions(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		const subscribers, publishes = 2000, 100
		paused := queue.DefaultSettings() // so that the topic makes no copies of the messages
		paused.Paused = true
		var queues []broker.Spec
		for i := range subscribers {
			queues = append(queues, broker.Spec{Name: fmt.Sprint("s", i), Settings: queue.DefaultSettings()})
		}
		must(0, r.CreateTopic(broker.Spec{Name: "t", Settings: paused}, queues...))
		must(0, r.subscribeWith("q", `{"n":[1]}`))
		r.publishOneAndTwo()
		must(r.Unsubscribe("t", "s0")) // a new version with the same policies
		r.publishOneAndTwo()

		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range publishes {
			r.publishOneAndTwo()
		}
		runtime.ReadMemStats(&after)
		oneCopy := subscribers * uint64(reflect.TypeFor[queue.Subscription]().Size())
		if each := (after.TotalAlloc - before.TotalAlloc) / publishes; each > oneCopy/2 {
			t.Errorf("a publish allocates %d bytes, and the subscriptions take %d", each, oneCopy)
		}
	})
}

func TestASubscriptionIsEditedAgainIfItChangedMeanwhile(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		must(0, r.CreateTopic(broker.Spec{Name: "t", Settings: queue.DefaultSettings()}))
		edits := 0
		must(0, r.ChangeSubscription(broker.SubscriptionChange{
			Topic: "t", Queue: "q",
			Edit: func(current queue.Subscription, _ bool) (queue.Subscription, error) {
				if edits++; edits == 1 { // this call would deadlock under the broker's lock
					must(0, r.Subscribe("t", queue.Subscription{Queue: "q", Notes: map[string]string{"other": "kept"}}))
				}
				current.Wrapped = true
				return current, nil
			},
		}))
		if sub := must(r.Info(queue.Topic, "t")).Subscriptions[0]; edits != 2 || !sub.Wrapped || sub.Notes["other"] != "kept" {
			t.Errorf("%+v after %d edits", sub, edits)
		}
	})
}

func TestADeadLetterQueueOfAnotherKindIsRefusedOnlyOnRequest(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		settings := queue.DefaultSettings()
		settings.FIFO, settings.DeadLetter, settings.MaxAttempts = true, "q", 1
		if _, _, err := r.Create(queue.Queue, "f", settings, broker.SameKindDeadLetter); !errors.Is(err, broker.ErrDeadLetterKind) {
			t.Errorf("Create with the rule: %v", err)
		}
		if _, created, err := r.Create(queue.Queue, "f", settings); err != nil || !created {
			t.Fatalf("Create without the rule: %t, %v", created, err)
		}
		if _, _, err := r.Create(queue.Queue, "f", settings, broker.SameKindDeadLetter); err != nil {
			t.Errorf("Create of a queue that exists: %v", err)
		}
		change := func(s *queue.Settings) error { s.MaxAttempts++; return nil }
		if _, err := r.Configure(queue.Queue, "f", change, broker.SameKindDeadLetter); !errors.Is(err, broker.ErrDeadLetterKind) {
			t.Errorf("Configure with the rule: %v", err)
		}
		if got := must(r.Configure(queue.Queue, "f", change)).Settings.MaxAttempts; got != 2 {
			t.Errorf("max attempts is %d, want 2", got)
		}
	})
}
