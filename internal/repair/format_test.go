package repair_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/repair"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

var newFormat = flag.String("write-format", "", "name of a new directory under testdata, for TestOldFormats to write")

// The same calls are made twice, so that every kind of state is both in the checkpoint
// and in the log after it. Each time the names start with one of these.
var eras = []string{"checkpoint.", "log."}

// TestOldFormats opens a copy of each directory that a release has written. The clock of
// synctest always starts at the same time, so deadlines and key windows are still running.
func TestOldFormats(t *testing.T) {
	if *newFormat != "" {
		synctest.Test(t, func(*testing.T) { writeFormat(filepath.Join("testdata", *newFormat)) })
	}
	formats := must(filepath.Glob("testdata/format-*"))
	if len(formats) == 0 {
		t.Fatal("testdata holds no format")
	}
	for _, format := range formats {
		data := t.TempDir()
		ok(os.CopyFS(data, os.DirFS(filepath.Join(format, "data"))))
		if report := must(repair.Check(background, data, repair.Options{})); !report.Sound() {
			t.Fatalf("%s: %s", format, report.Text(5))
		}
		synctest.Test(t, func(t *testing.T) {
			r := running{store: must(store.Open(data, store.Options{SegmentSize: segmentSize}))}
			r.Broker = must(broker.Alone(r.store, broker.Options{}))
			defer r.Close()
			if got, want := r.inventory(), string(must(os.ReadFile(filepath.Join(format, "inventory.txt")))); got != want {
				t.Errorf("%s/inventory.txt differs from what the broker finds:\n%s", format, got)
			}
			for i, receipt := range strings.Fields(string(must(os.ReadFile(filepath.Join(format, "receipts.txt"))))) {
				expectRulesGoOn(t, r, eras[i], must(queue.ParseReceipt(receipt)))
			}
		})
	}
}

// expectRulesGoOn tries what no listing shows.
func expectRulesGoOn(t *testing.T, r running, era string, held queue.Receipt) {
	t.Helper()
	if sent := must(r.Send(queue.Queue, era+"orders", queue.Message{Key: "order-1"})); !sent[0].Repeat {
		t.Errorf("%sorders has forgotten its key", era)
	}
	deletion := []queue.Settlement{{Action: queue.Delete, Receipt: held}}
	if ok(r.Settle(era+"orders", deletion)); deletion[0].Outcome != queue.Done {
		t.Errorf("the receipt from %sorders is %s", era, deletion[0].Outcome)
	}
	if got := must(r.Receive(background, era+"ledger.fifo", queue.Want{Max: 10}, 0)); len(got) != 1 || got[0].Group != "bob" {
		t.Errorf("while ann's first message is held, %sledger.fifo delivers %+v", era, got)
	}
	time.Sleep(time.Second) // format 1 has no names of groups, and the broker reads them in the background
	if groups, _, err := r.Groups(era+"ledger.fifo", "", 10); err != nil || len(groups) != 2 || groups[0].Name != "ann" || groups[1].Name != "bob" {
		t.Errorf("%sledger.fifo has the groups %+v, %v", era, groups, err)
	}
	must(r.Send(queue.Topic, era+"events", queue.Message{Body: []byte("late")}))
	if _, copied := r.contents()[place{queue.Queue, era + "audit", "late"}]; !copied {
		t.Errorf("%sevents has lost its subscriber", era)
	}
}

// inventory names its fields, so that it stays the same when a type gains one.
func (r running) inventory() string {
	var out strings.Builder
	for _, q := range r.infos() {
		s, c := q.Settings, q.Counts
		fmt.Fprintf(&out, "%s %s: visibility=%s key_window=%s fifo=%t paused=%t rate=%v dead_letter=%d:%s tags=%v notes=%v\n",
			q.Kind, q.Name, s.Visibility, s.KeyWindow, s.FIFO, s.Paused, s.Rate, s.MaxAttempts, s.DeadLetter, s.Tags, s.Notes)
		fmt.Fprintf(&out, "  arrived=%d delivered=%d extended=%d released=%d deleted=%d cancelled=%d purged=%d dead_lettered=%d redriven=%d\n",
			c.Arrived, c.Delivered, c.Extended, c.Released, c.Deleted, c.Cancelled, c.Purged, c.DeadLettered, c.Redriven)
		for _, sub := range q.Subscriptions {
			fmt.Fprintf(&out, "  subscriber %s wrapped=%t notes=%v\n", sub.Queue, sub.Wrapped, sub.Notes)
		}
		for _, task := range q.Redrives {
			fmt.Fprintf(&out, "  redrive %s moved=%d\n", task.Status, task.Moved)
		}
		for _, d := range must(r.Peek(q.Kind, q.Name, queue.AnyStatus, 0, 100)) {
			fmt.Fprintf(&out, "  %s %q %s until=%s attempts=%d key=%q group=%q error=%q source=%q redrives=%d wrapped=%t",
				d.ID, d.Body, d.Status, d.Until.UTC().Format(time.DateTime), d.Attempts, d.Key, d.Group, d.LastError, d.Source, d.Redrives, d.Wrapped)
			for _, a := range append(d.Attributes, d.System...) {
				fmt.Fprintf(&out, " %s:%s=%q", a.Name, a.Type, a.Value)
			}
			out.WriteString("\n")
		}
		if strings.Contains(q.Name, jobsQueue) {
			r.jobsInventory(&out, q.Name)
		}
	}
	return out.String()
}

// writeFormat takes the inventory from the broker that wrote the files, not from them.
func writeFormat(to string) {
	ok(os.Mkdir(to, 0o755)) // what a release wrote is never written again
	ok(os.Mkdir(filepath.Join(to, "data"), 0o755))
	disk := vfs.NewMem(1)
	r := must(start(disk))
	receipts := everyKindOfState(r, eras[0]).String() + "\n"
	ok(r.Checkpoint(background))
	receipts += everyKindOfState(r, eras[1]).String() + "\n"
	ok(os.WriteFile(filepath.Join(to, "inventory.txt"), []byte(r.inventory()), 0o644))
	ok(os.WriteFile(filepath.Join(to, "receipts.txt"), []byte(receipts), 0o644))
	ok(r.Abandon())
	for _, suffix := range []string{"/meta", "/checkpoint", "/synced", ".pack", ".log", ".history"} {
		names := filesEnding(disk, suffix)
		if len(names) == 0 {
			panic("no file ends in " + suffix)
		}
		for _, name := range names {
			ok(os.WriteFile(filepath.Join(to, "data", filepath.Base(name)), disk.Contents(name), 0o644))
		}
	}
}

// everyKindOfState returns the receipt of a message that is held.
func everyKindOfState(r running, era string) queue.Receipt {
	create := func(kind queue.Kind, name string, settings queue.Settings) {
		settings.Visibility, settings.KeyWindow, settings.MaxMessageSize = time.Hour, 24*time.Hour, 4096
		_, _, err := r.Create(kind, era+name, settings)
		ok(err)
	}
	send := func(kind queue.Kind, name, body string, m queue.Message) queue.ID {
		m.Body = []byte(body)
		return must(r.Send(kind, era+name, m))[0].ID
	}
	receive := func(name string) []queue.Delivery {
		return must(r.Receive(background, era+name, queue.Want{Max: 1}, 0))
	}
	settle := func(name string, s queue.Settlement) queue.Receipt {
		s.Receipt = receive(name)[0].Receipt
		ok(r.Settle(era+name, []queue.Settlement{s}))
		return s.Receipt
	}
	plain := queue.Message{}

	create(queue.Queue, "orders", queue.Settings{})
	send(queue.Queue, "orders", "deleted", plain)
	settle("orders", queue.Settlement{Action: queue.Delete})
	send(queue.Queue, "orders", "held", queue.Message{Key: "order-1"})
	held := settle("orders", queue.Settlement{Action: queue.Extend, Duration: 2 * time.Hour})
	send(queue.Queue, "orders", "released", plain)
	settle("orders", queue.Settlement{Action: queue.Release, Duration: 3 * time.Hour, Error: "provider down"})
	send(queue.Queue, "orders", "delayed", queue.Message{Delay: 48 * time.Hour})
	send(queue.Queue, "orders", "a tenant's", queue.Message{Group: "tenant", Attempts: 2})
	send(queue.Queue, "orders", "ready \x00\xff", queue.Message{
		Attributes: []queue.Attribute{{Name: "icon", Type: "Binary.gif", Value: []byte{1, 2}}},
		System:     []queue.Attribute{{Name: "AWSTraceHeader", Value: []byte("Root=1")}},
	})
	must(r.Cancel(queue.Queue, era+"orders", send(queue.Queue, "orders", "cancelled", plain), 0))
	must(r.Configure(queue.Queue, era+"orders", func(s *queue.Settings) error {
		s.Rate, s.Paused, s.Tags["team"], s.Notes["sqs.Policy"] = 100, true, "shop", "{}"
		return nil
	}))

	create(queue.Queue, "ledger.fifo", queue.Settings{FIFO: true})
	for i, group := range []string{"ann", "ann", "bob"} {
		send(queue.Queue, "ledger.fifo", fmt.Sprint("entry ", i), queue.Message{Group: group})
	}
	receive("ledger.fifo")
	create(queue.Queue, "slow.fifo", queue.Settings{FIFO: true, Delay: 48 * time.Hour})
	send(queue.Queue, "slow.fifo", "delayed by its queue", plain)
	send(queue.Queue, "slow.fifo", "delayed by its sender", queue.Message{Delay: 24 * time.Hour})

	create(queue.Queue, "dead", queue.Settings{})
	create(queue.Queue, "audit", queue.Settings{})
	create(queue.Queue, "mail", queue.Settings{MaxAttempts: 1, DeadLetter: era + "dead"})
	for _, body := range []string{"redriven", "dead letter"} {
		send(queue.Queue, "mail", body, plain)
		settle("mail", queue.Settlement{Action: queue.Release, Error: "bad address"})
		if receive("mail"); body == "redriven" {
			must(r.StartRedrive(era+"dead", era+"audit", 0))
			synctest.Wait()
		}
	}

	create(queue.Topic, "events", queue.Settings{})
	create(queue.Topic, "unheard", queue.Settings{})
	send(queue.Topic, "unheard", "kept by a topic", plain)
	send(queue.Topic, "events", "handed out", plain)
	ok(r.Subscribe(era+"events", queue.Subscription{Queue: era + "audit", Wrapped: true, Notes: map[string]string{"filter": "{}"}}))
	synctest.Wait()
	ok(r.Subscribe(era+"events", queue.Subscription{Queue: era + "mail"}))
	send(queue.Topic, "events", "fanned out", plain)
	must(r.Unsubscribe(era+"events", era+"mail"))

	everyKindOfJob(r, era)

	// Dead bytes make the checkpoint rewrite their neighbours as a pack.
	create(queue.Queue, "dropped", queue.Settings{})
	for range 2 {
		send(queue.Queue, "dropped", strings.Repeat(".", segmentSize), plain)
	}
	must(r.Purge(queue.Queue, era+"dropped", true))
	ok(r.Drop(queue.Queue, era+"dropped"))
	return held
}
