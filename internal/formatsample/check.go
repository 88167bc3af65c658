package formatsample

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/service/task"
)

// Downtime is how long a test waits before it opens a sample. Writing one takes less,
// so the wall clock does not go back.
const Downtime = 2 * time.Minute

// Save copies the files of a data directory, but for those that a start makes again.
func Save(to string, names []string, read func(name string) []byte) {
	ok(os.MkdirAll(to, 0o755))
	for _, name := range names {
		if base := filepath.Base(name); base != "lock" && base != "reserve" && filepath.Ext(base) != ".spare" {
			ok(os.WriteFile(filepath.Join(to, base), read(name), 0o644))
		}
	}
}

// Describe saves in dir what Check expects. b has to have the state that wrote the
// sample, and not one that was read from its files.
func Describe(dir string, b *broker.Broker, first, second queue.Receipt) {
	ok(os.WriteFile(filepath.Join(dir, "inventory.txt"), []byte(Inventory(b, queue.Format)), 0o644))
	ok(os.WriteFile(filepath.Join(dir, "receipts.txt"), fmt.Appendf(nil, "%s\n%s\n", first, second), 0o644))
}

// Check compares a broker that has opened a sample with the description in dir, whose
// name starts with format-N. Then it tries what no listing shows, which changes the state.
func Check(t *testing.T, dir string, b *broker.Broker) {
	t.Helper()
	var format int
	must(fmt.Sscanf(filepath.Base(dir), "format-%d", &format))
	got, want := strings.Split(Inventory(b, format), "\n"), strings.Split(string(must(os.ReadFile(filepath.Join(dir, "inventory.txt")))), "\n")
	for i := range min(len(got), len(want)) { // both end with an empty line, so neither is the other's start
		if got[i] != want[i] {
			t.Fatalf("line %d of %s/inventory.txt is\n%s\nbut the broker finds\n%s", i+1, dir, want[i], got[i])
		}
	}
	receipts := strings.Fields(string(must(os.ReadFile(filepath.Join(dir, "receipts.txt")))))
	for i, era := range eras {
		c := checker{t, b, era}
		if c.firstFormat(must(queue.ParseReceipt(receipts[i]))); format > 1 {
			c.jobs()
			c.push()
			c.topics()
			c.finishedSteps()
			c.filter()
		}
	}
	if format > 1 {
		defer task.Start(b, slog.New(slog.DiscardHandler))()
		ok(b.Advance(20 * time.Minute)) // one slot of the slow redrive
		time.Sleep(time.Second)
		for _, era := range eras {
			checker{t, b, era}.finishedTasks()
		}
	}
}

type checker struct {
	t   *testing.T
	b   *broker.Broker
	era string
}

func (c checker) expect(what string, got, want any) {
	c.t.Helper()
	if !reflect.DeepEqual(got, want) {
		c.t.Errorf("%s%s: got %+v, want %+v", c.era, what, got, want)
	}
}

func (c checker) send(kind queue.Kind, name string, m queue.Message) queue.Sent {
	return must(c.b.Send(kind, c.era+name, m))[0]
}

func (c checker) bodies(name string) (list []string) {
	for _, d := range peek(c.b, queue.Queue, c.era+name) {
		list = append(list, string(d.Body))
	}
	return list
}

func (c checker) info(name string) queue.Info { return must(c.b.Info(queue.Queue, c.era+name)) }

func (c checker) firstFormat(held queue.Receipt) {
	c.expect("orders repeats a key", c.send(queue.Queue, "orders", queue.Message{Key: "order-1"}).Repeat, true)
	deletion := []queue.Settlement{{Action: queue.Delete, Receipt: held}}
	ok(c.b.Settle(c.era+"orders", deletion))
	c.expect("orders takes its receipt", deletion[0].Outcome, queue.Done)

	var delivered, named []string
	for _, d := range must(c.b.Receive(context.Background(), c.era+"ledger.fifo", queue.Want{Max: 10}, 0)) {
		delivered = append(delivered, d.Group)
	}
	c.expect("ledger.fifo delivers while ann's first message is held", delivered, []string{"bob"})
	groups, _, err := c.b.Groups(c.era+"ledger.fifo", "", 10)
	for _, g := range must(groups, err) {
		named = append(named, g.Name)
	}
	c.expect("ledger.fifo has the groups", named, []string{"ann", "bob"})

	c.send(queue.Topic, "events", queue.Message{Body: []byte("late")})
	c.expect("events has its subscriber", slices.Contains(c.bodies("audit"), "late"), true)
}

func (c checker) jobs() {
	c.expect("jobs delivers, though every group is held back", len(must(c.b.Receive(context.Background(), c.era+"jobs", queue.Want{Max: 10}, 0))), 0)
	c.expect("jobs repeats the key of a skipped send", c.send(queue.Queue, "jobs", queue.Message{Key: "stands for the snoozed one"}).Repeat, true)
	sent := c.send(queue.Queue, "jobs", queue.Message{Unique: "index", IfPending: queue.Replace, Delay: 9 * time.Hour, MaxWait: 4 * time.Hour})
	newest, _, err := c.b.PendingUnique(c.era+"jobs", "", "index")
	c.expect("jobs replaces", sent.Effect, queue.Replaced)
	c.expect("jobs counts max_wait from the first send", roughly(must(newest, err).Until), "2000-01-01 04:00:00")

	var remembered []string
	for _, e := range history(c.b, c.era+"private") {
		remembered = append(remembered, string(e.Body))
	}
	c.expect("private remembers", remembered, []string{"kept"})
}

// push makes no request. It only asks what would be sent, which shows the secrets.
func (c checker) push() {
	secrets := map[string]string{}
	for _, r := range must(c.b.Push(c.era+"hooks", nil, 10)).Requests {
		if secrets[r.URL] = r.Secret; r.URL == queueURL {
			c.expect("hooks has the headers", r.Headers, map[string]string{"Authorization": "Bearer sample"})
		}
	}
	c.expect("hooks signs with", secrets, map[string]string{queueURL: queueSecret, groupURL: groupSecret})
}

func (c checker) topics() {
	_, _, err := c.b.Create(queue.Queue, c.era+"gone", queue.DefaultSettings())
	ok(err)
	c.send(queue.Topic, "notices", queue.Message{Body: []byte("adopted")})
	c.expect("gone adopts its orphan", c.bodies("gone"), []string{"adopted"})

	ok(c.b.Drop(queue.Topic, c.era+"alerts"))
	c.expect("alerts leaves queues behind", len(must(c.b.List(queue.Queue, c.era+"alerts", "", 10))), 0)
}

// finishedSteps looks at the work that a broker takes up by itself.
func (c checker) finishedSteps() {
	ends := map[string]int{}
	for _, d := range peek(c.b, queue.Queue, c.era+"shifted.fifo") {
		ends[roughly(d.Until)]++
	}
	c.expect("shifted.fifo ends its delays", ends, map[string]int{"2000-01-02 12:00:00": shifted})

	var sent []string
	for i := range fanOutMessages {
		sent = append(sent, strconv.Itoa(i))
	}
	for i := range fanOutSubscribers {
		c.expect(subscriberName(i), c.bodies(subscriberName(i)), sent)
	}
	c.expect("latecomer gets what was sent before it came", len(c.bodies("latecomer")), 0)
	c.expect("wide keeps", len(peek(c.b, queue.Topic, c.era+"wide")), 0)

	var purges []int
	for _, e := range history(c.b, c.era+"thinned") {
		purges = append(purges, e.Purged)
	}
	c.expect("thinned remembers the purges", purges, []int{2, 1})
}

func (c checker) filter() {
	c.expect("searched has the filter", must(filter.DecodeSearch(c.info("searched").Replays[0].Filter)), &everyCondition)
}

func (c checker) finishedTasks() {
	for name, want := range map[string][]string{
		"failed": {"from vanished"}, "retried": {"from retried", "from retried"},
		"mixed": {"blue"}, "picked": {"red 1", "red 2"}, "again": {"red 1", "red 2"},
	} {
		c.expect(name, c.bodies(name), want)
	}
	for name, ended := range map[string]queue.Redrive{"failed": c.info("failed").Redrives[0], "mixed": c.info("mixed").Redrives[0], "sent": c.info("sent").Replays[0]} {
		c.expect(name+" has its task", fmt.Sprint(ended.Status, " ", ended.Moved), "completed 2")
	}
}
