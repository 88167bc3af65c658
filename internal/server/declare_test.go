package server

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/declare"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/vfs"
	"github.com/vowq/vowq/internal/wire"
)

func TestDeclarationsApplyAtEveryStartAndLeaveTheRestAlone(t *testing.T) {
	disk := vfs.NewMem(1)
	config := Config{Declared: declare.Declarations{
		{Topic: true, Name: "orders", Subscribers: []string{"emails"}},
		{Origin: "f:3: queues.emails", Name: "emails", Settings: wire.Change{Rate: new(100.0), GroupRate: new(5.0), MaxAttempts: new(3), DeadLetter: new("dead")}},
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
	if emails.Ready != 1 || emails.Settings.Rate != 100 || emails.Settings.GroupRate != 5 || !emails.Settings.Paused || emails.Settings.DeadLetter != "dead" ||
		!slices.Equal(emails.Topics, []string{"orders"}) || !orders.Subscriptions[0].Wrapped {
		t.Errorf("got %+v and %+v", emails, orders)
	}
	must(0, s.Stop())

	config.Declared[1].Settings.FIFO = new(true)
	if _, err := Start(onDisk(disk, config)); err == nil || !strings.HasPrefix(err.Error(), "f:3: queues.emails: fifo is fixed") {
		t.Errorf("got %v", err)
	}
}

// Every leader applies them, so one that ended a node would end one after the other.
func TestARefusedDeclarationDoesNotEndALeader(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret")
	must(0, os.WriteFile(secret, []byte("0123456789abcdef"), 0o600))
	s := started(t, Config{
		Cluster:  ClusterConfig{Node: "a", Peers: "a=127.0.0.1:9325", Listen: "127.0.0.1:0", SecretFile: secret},
		Declared: declare.Declarations{{Name: "emails", Settings: wire.Change{MaxAttempts: new(3), DeadLetter: new("missing")}}},
	})
	for !s.ready() {
		select {
		case <-s.Failed():
			t.Fatal("the node has ended")
		case <-time.After(10 * time.Millisecond):
		}
	}
	must(s.fronts.Load().broker.Info(queue.Queue, "emails"))
}
