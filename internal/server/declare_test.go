package server

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/broker"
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

func TestADeclaredGroupChangesOnlyWhatItNames(t *testing.T) {
	disk := vfs.NewMem(1)
	config := Config{Declared: declare.Declarations{{Name: "q", Groups: []declare.Group{{Name: "acme", Rate: new(5.0)}, {Name: "new", Paused: new(true)}}}}}
	s := started(t, onDisk(disk, config))
	must(s.fronts.Load().broker.OverrideGroup("q", "acme", queue.GroupOverride{Rate: new(1.0), MaxInFlight: new(2), Paused: true}))
	must(0, s.Stop())

	b := started(t, onDisk(disk, config)).fronts.Load().broker
	if o := must(b.Group("q", "acme")).Override; *o.Rate != 5 || *o.MaxInFlight != 2 || !o.Paused || !must(b.Group("q", "new")).Override.Paused {
		t.Errorf("got %+v", o)
	}
}

func TestADeclarationThatRemovesMessagesSaysHowMany(t *testing.T) {
	disk := vfs.NewMem(1)
	config := Config{Declared: declare.Declarations{{Origin: "f:3: queues.q", Name: "q"}}}
	s := started(t, onDisk(disk, config))
	must(s.fronts.Load().broker.Send(queue.Queue, "q", queue.Message{}, queue.Message{}))
	must(0, s.Stop())

	for _, c := range []struct {
		retention time.Duration
		removes   bool
	}{{time.Hour, false}, {time.Nanosecond, true}} {
		var log bytes.Buffer
		config.Declared[0].Settings.Retention = new(wire.Duration(c.retention))
		withLog := onDisk(disk, config)
		withLog.Logger = slog.New(slog.NewTextHandler(&log, nil))
		must(0, started(t, withLog).Stop())
		if strings.Contains(log.String(), "WARN") != c.removes || c.removes && !strings.Contains(log.String(), `messages=2 key="" from="f:3: queues.q"`) {
			t.Errorf("a retention of %s logs %s", c.retention, &log)
		}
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

func TestADeclaredScheduleKeepsItsPauseAndFollowsTheFile(t *testing.T) {
	disk := vfs.NewMem(1)
	config := Config{
		Declared:  declare.Declarations{{Name: "q"}},
		Schedules: []declare.Schedule{{Origin: "f:7: schedules.s", Name: "s", Plan: wire.Plan{Cron: "@every 1h", Queue: "q"}}},
	}
	s := started(t, onDisk(disk, config))
	before := must(s.fronts.Load().broker.PauseSchedule("s", broker.ScheduleGuard{Target: "q"}, true))
	must(0, s.Stop())

	config.Schedules[0].Plan.Message.Group = "acme"
	s = started(t, onDisk(disk, config))
	if after := must(s.fronts.Load().broker.Schedule("s")); !after.Paused || !after.Since.Equal(before.Since) || after.Message.Group != "acme" {
		t.Errorf("got %+v", after)
	}
	must(0, s.Stop())

	config.Schedules[0].Plan.Queue = "missing"
	if _, err := Start(onDisk(disk, config)); err == nil || !strings.HasPrefix(err.Error(), `f:7: schedules.s: queue "missing"`) {
		t.Errorf("got %v", err)
	}
}
