package server

import (
	"slices"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/vfs"
	"github.com/vowq/vowq/internal/wire"
)

func TestDeclarationsApplyAtEveryStartAndLeaveTheRestAlone(t *testing.T) {
	disk := vfs.NewMem(1)
	config := Config{Declared: Declarations{
		{Topic: true, Name: "orders", Subscribers: []string{"emails"}},
		{Origin: "f:3: queues.emails", Name: "emails", Settings: wire.Change{Rate: new(100.0), MaxAttempts: new(3), DeadLetter: new("dead")}},
		{Name: "dead"},
	}}
	s := started(t, onDisk(disk, config))
	b := s.fronts.Load().broker
	must(b.Send(queue.Topic, "orders", queue.Message{}))
	must(b.Configure(queue.Queue, "emails", func(s *queue.Settings) error { s.Rate, s.Paused = 1, true; return nil }))
	must(0, b.Subscribe("orders", queue.Subscription{Queue: "emails", Wrapped: true}))
	must(0, s.Stop())

	s = started(t, onDisk(disk, config))
	b = s.fronts.Load().broker
	emails, orders := must(b.Info(queue.Queue, "emails")), must(b.Info(queue.Topic, "orders"))
	if emails.Ready != 1 || emails.Settings.Rate != 100 || !emails.Settings.Paused || emails.Settings.DeadLetter != "dead" ||
		!slices.Equal(emails.Topics, []string{"orders"}) || !orders.Subscriptions[0].Wrapped {
		t.Errorf("got %+v and %+v", emails, orders)
	}
	must(0, s.Stop())

	config.Declared[1].Settings.FIFO = new(true)
	if _, err := Start(onDisk(disk, config)); err == nil || !strings.HasPrefix(err.Error(), "f:3: queues.emails: whether a queue is FIFO") {
		t.Errorf("got %v", err)
	}
}
