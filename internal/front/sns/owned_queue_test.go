package sns

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/front/aws/awstest"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/service/task"
)

func errorOf[T any](_ T, err error) error { return err }

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) configure(name string, edit func(*queue.Settings)) error {
	return errorOf(s.Broker.Configure(queue.Queue, name, func(v *queue.Settings) error { edit(v); return nil }))
}

func (s *site) wantConflicts(words string, refusals map[string]error) {
	s.Helper()
	for way, err := range refusals {
		if !errors.Is(err, queue.ErrConflict) || !strings.Contains(err.Error(), words) {
			s.Errorf("%s gives %v", way, err)
		}
	}
}

func (s *site) scheduleTo(name string) error {
	return errorOf(s.Broker.PutSchedule("s", broker.ScheduleGuard{}, &queue.Plan{Cron: "* * * * *", CatchUp: queue.CatchUpLatest, Target: name}))
}

func TestOnlySNSSetsAndSubscribesTheQueueOfAURL(t *testing.T) {
	withSite(t, func(s *site) {
		s.SNS("CreateTopic", "Name", "other").OK()
		s.ask(hook).OK()
		notice, _ := s.envelope("SubscriptionConfirmation")
		name := s.wantQueues(1)[0].Name
		s.wantConflicts("confirmation", map[string]error{"subscribing it": s.Broker.Subscribe("t", queue.Subscription{Queue: name})})
		for range 2 { // pending, and then confirmed
			s.wantConflicts(`belongs to a URL's subscription to topic "t"`, map[string]error{
				"another URL":   s.configure(name, func(v *queue.Settings) { v.PushURL = hook + "/mine" }),
				"no URL":        s.configure(name, func(v *queue.Settings) { v.PushURL = "" }),
				"a group's URL": errorOf(s.Broker.ChangeGroup(name, "g", queue.GroupChange{PushURL: new(hook + "/mine")})),
				"another topic": s.Broker.Subscribe("other", queue.Subscription{Queue: name}),
				"a config file": s.Broker.Declare([]broker.Declaration{
					{Kind: queue.Topic, Name: "other", Subscribers: []string{name}, Change: func(*queue.Settings) error { return nil }},
				}),
				"an NSQ channel": s.Broker.CreateSubscriber("other", broker.Spec{Name: name, Settings: queue.DefaultSettings()}),
			})
			s.must(s.configure(name, func(v *queue.Settings) { v.Rate++ }))
			s.visit(notice["SubscribeURL"]).OK()
		}
	})
}

func TestASubscriptionThatOutlivedItsQueueConfirmsNoURL(t *testing.T) {
	withSite(t, func(s *site) {
		name, _ := queueOfURL("t", "http", hook)
		_, _, err := s.Broker.Create(queue.Queue, name, queue.DefaultSettings())
		s.must(err)
		s.Subscribe("t", name)
		s.must(s.Broker.Drop(queue.Queue, name))
		s.ask(hook).Fails(400, "InvalidParameter", "in use by a subscription")
		s.Publish("t", "m").OK()
		s.got(0)
	})
}

func TestTheQueueOfAPendingURLTakesNoMessages(t *testing.T) {
	withSite(t, func(s *site) {
		s.ask(hook).OK()
		s.envelope("SubscriptionConfirmation")
		name := s.wantQueues(1)[0].Name
		s.Create("mine", nil)
		s.must(s.configure("mine", func(v *queue.Settings) { v.History, v.HistoryBodies = time.Hour, true }))
		s.On(name, "SendMessage", object{"MessageBody": "m"}).Invalid("not confirmed")
		s.Set("mine", "RedrivePolicy", awstest.RedriveTo(name, 1)).Invalid("not confirmed")
		s.wantConflicts("not confirmed", map[string]error{
			"a send":     errorOf(s.Broker.Send(queue.Queue, name, queue.Message{})),
			"a redrive":  errorOf(s.Broker.StartRedrive("mine", name, 0)),
			"a replay":   errorOf(s.Broker.StartTask(t.Context(), "mine", broker.TaskOrder{Search: new(filter.Search), Replay: true, To: name})),
			"a schedule": s.scheduleTo(name),
		})
		s.got(0)
	})
}

func TestWhatWasAimedAtAURLStaysAwayOnceThatHasCancelled(t *testing.T) {
	withSite(t, func(s *site) {
		defer task.Start(s.Broker, slog.New(slog.DiscardHandler))()
		s.confirmed(hook)
		name := s.wantQueues(1)[0].Name
		sources := []string{"worn", "redriven", "searched", "replayed"}
		for _, source := range sources {
			s.Create(source, nil)
			s.must(s.configure(source, func(v *queue.Settings) {
				v.History, v.HistoryBodies, v.DeadLetter, v.MaxAttempts = time.Hour, true, name, 1
			}))
			for range 3 {
				s.Send(source, "m")
			}
		}
		for range 3 {
			s.On("replayed", "DeleteMessage", object{"ReceiptHandle": s.On("replayed", "ReceiveMessage", nil).Receipt()}).OK()
		}
		s.must(errors.Join(s.scheduleTo(name), errorOf(s.Broker.StartRedrive("redriven", name, 0.1)),
			errorOf(s.Broker.StartTask(t.Context(), "searched", broker.TaskOrder{Search: new(filter.Search), To: name, Rate: 0.1})),
			errorOf(s.Broker.StartTask(t.Context(), "replayed", broker.TaskOrder{Search: new(filter.Search), Replay: true, To: name, Rate: 0.1}))))
		s.On("worn", "ReceiveMessage", object{"VisibilityTimeout": 10}).OK()
		s.got(3) // the first of each task
		s.Publish("t", "m").OK()
		last, _ := s.envelope("Notification")
		s.visit(last["UnsubscribeURL"]).OK()
		undo, _ := s.envelope("UnsubscribeConfirmation")

		time.Sleep(2 * time.Minute)
		s.On("worn", "ReceiveMessage", object{"MaxNumberOfMessages": 10}).OK() // finds the first one out of attempts
		schedule, err := s.Broker.Schedule("s")
		s.must(err)
		s.wantConflicts("not confirmed", map[string]error{"the schedule": errorOf(s.Broker.AdvanceSchedule(schedule, time.Now(), 0, true))})
		s.got(0)
		for _, source := range sources[1:] {
			info, err := s.Broker.Info(queue.Queue, source)
			s.must(err)
			if ended := append(info.Redrives, info.Replays...)[0]; ended.Status != queue.RedriveFailed || !strings.Contains(ended.Failure, "not confirmed") {
				t.Errorf("the task of %s is %+v", source, ended)
			}
		}
		s.visit(undo["SubscribeURL"]).OK()
		time.Sleep(time.Minute)
		s.envelope("Notification") // the dead letter has waited
	})
}
