package repair_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

const (
	dir = "/data"
	// segmentSize is also the size of a checkpoint's blocks, so that it has several.
	segmentSize = 2048
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ok(err error) { must(0, err) }

// A running broker, on a disk that the test can damage.
type running struct {
	*broker.Broker
	store *store.Store
}

func start(disk *vfs.Mem) (r running, err error) {
	if r.store, err = store.Open(dir, store.Options{FS: disk.Process(), SegmentSize: segmentSize}); err == nil {
		r.Broker, err = broker.Alone(r.store, broker.Options{})
	}
	return r, err
}

// A place is one queue's or topic's copy of a message.
type place struct {
	kind queue.Kind
	name string
	body string
}

func (r running) infos() []queue.Info {
	return append(must(r.List(queue.Queue, "", "", 1000)), must(r.List(queue.Topic, "", "", 1000))...)
}

func (r running) contents() map[place]queue.Delivery {
	all := map[place]queue.Delivery{}
	for _, info := range r.infos() {
		for _, d := range must(r.Peek(info.Kind, info.Name, queue.AnyStatus, 0, queue.MaxReceiveCount)) {
			all[place{info.Kind, info.Name, string(d.Body)}] = d
		}
	}
	return all
}

// A history is all that a broker was told and answered.
type history struct {
	random   *rand.Rand
	sent     map[string]bool // bodies
	ids      map[queue.ID]bool
	numbers  map[uint64]bool
	receipts map[string][]queue.Receipt

	// As of the stop.
	held    map[place]queue.Delivery
	records map[string]record // by body
}

// A record is a message as its file holds it.
type record struct {
	file  string
	bytes []byte
}

var queueNames = []string{"dead", "orders", "mail", "ledger.fifo", "audit", "slow"}

func newHistory(seed uint64) *history {
	return &history{
		random: rand.New(rand.NewPCG(seed, 0)), sent: map[string]bool{}, ids: map[queue.ID]bool{},
		numbers: map[uint64]bool{}, receipts: map[string][]queue.Receipt{},
	}
}

func (h *history) create(r running, kind queue.Kind, name string) {
	settings := queue.DefaultSettings()
	settings.FIFO, settings.Visibility = strings.HasSuffix(name, ".fifo"), time.Hour
	if name == "mail" {
		settings.MaxAttempts, settings.DeadLetter = 1, "dead"
	}
	info, _, err := r.Create(kind, name, settings)
	ok(err)
	h.numbers[info.Number] = true
}

func (h *history) declare(r running) {
	for _, name := range queueNames {
		h.create(r, queue.Queue, name)
	}
	h.create(r, queue.Topic, "events")
	h.create(r, queue.Topic, "unheard")
	ok(r.Subscribe("events", queue.Subscription{Queue: "orders"}))
	ok(r.Subscribe("events", queue.Subscription{Queue: "audit"}))
}

func (h *history) send(r running, kind queue.Kind, name string) {
	messages := make([]queue.Message, 1+h.random.IntN(4))
	for i := range messages {
		body := fmt.Appendf(nil, "<%d>", len(h.sent))
		for range h.random.IntN(200) {
			body = append(body, byte(h.random.Uint32()))
		}
		h.sent[string(body)], messages[i].Body = true, body
		switch h.random.IntN(8) {
		case 0:
			messages[i].Key = fmt.Sprint("key", len(h.sent))
		case 1:
			messages[i].Group = fmt.Sprint("group", h.random.IntN(3))
		case 2:
			if name == "slow" {
				messages[i].Delay = 24 * time.Hour
			}
		}
	}
	for _, sent := range must(r.Send(kind, name, messages...)) {
		h.ids[sent.ID] = true
	}
}

func (h *history) work(r running, name string) {
	var list []queue.Settlement
	for _, d := range must(r.Receive(background, name, queue.Want{Max: 10}, 0)) {
		h.receipts[name] = append(h.receipts[name], d.Receipt)
		if n := h.random.IntN(10); n < 8 {
			list = append(list, queue.Settlement{Action: queue.Delete, Receipt: d.Receipt})
		} else if n == 8 {
			list = append(list, queue.Settlement{Action: queue.Release, Receipt: d.Receipt})
		}
	}
	ok(r.Settle(name, list))
}

// run makes calls of every kind. It must run inside synctest, where the broker's clock moves only in Sleep.
func (h *history) run(r running, steps int) {
	for step := range steps {
		time.Sleep(time.Millisecond)
		switch n, name := h.random.IntN(20), queueNames[1+h.random.IntN(len(queueNames)-1)]; {
		case n < 8:
			h.send(r, queue.Queue, name)
		case n < 10:
			h.send(r, queue.Topic, []string{"events", "events", "unheard"}[h.random.IntN(3)])
		case n == 10:
			h.create(r, queue.Queue, fmt.Sprint("late-", step%4))
		case n == 11 && step%4 == 0:
			must(r.Purge(queue.Queue, "audit", false))
		default:
			h.work(r, name)
		}
	}
}

func (h *history) remember(r running) {
	h.held, h.records = r.contents(), map[string]record{}
	for at, d := range h.held {
		file, _ := r.store.Locate(d.Position)
		h.records[at.body] = record{file, make([]byte, d.Size)}
		ok(r.store.ReadAt(h.records[at.body].bytes, d.Position))
	}
}

// live returns a disk whose broker has stopped. Depending on the seed, it has a log
// after its checkpoint or not, and has reclaimed segments or not.
func live(t *testing.T, seed uint64) (*vfs.Mem, *history) {
	t.Helper()
	disk, h := vfs.NewMem(seed), newHistory(seed)
	r := must(start(disk))
	h.declare(r)
	young := seed%4 == 3
	if h.run(r, 12); !young {
		h.run(r, 130)
		ok(r.Checkpoint(background))
		h.run(r, 30)
	}
	h.remember(r)
	if seed%2 == 1 {
		ok(r.Close())
	} else {
		ok(r.Abandon())
	}
	if packs := len(filesEnding(disk, ".pack")); !young && packs == 0 {
		t.Fatalf("seed %d makes no pack", seed)
	}
	return disk, h
}

func filesEnding(disk *vfs.Mem, suffix string) (names []string) {
	for _, name := range disk.Files() {
		if strings.HasSuffix(name, suffix) && !strings.HasPrefix(filepath.Base(name), "aside-") {
			names = append(names, name)
		}
	}
	return names
}

func imageOf(disk *vfs.Mem) map[string]string {
	image := map[string]string{}
	for _, name := range disk.Files() {
		image[name] = string(disk.Contents(name))
	}
	return image
}

// survivors returns the bodies whose whole record its file still holds.
func (h *history) survivors(disk *vfs.Mem) map[string]bool {
	found := map[string]bool{}
	for body, record := range h.records {
		found[body] = bytes.Contains(disk.Contents(record.file), record.bytes)
	}
	return found
}

// expectNoReuse has a broker hand out ids, queue numbers and receipts, and tries the old receipts on it.
func (h *history) expectNoReuse(t *testing.T, r running) {
	t.Helper()
	if info, _, err := r.Create(queue.Queue, "new", queue.DefaultSettings()); err != nil || h.numbers[info.Number] {
		t.Fatalf("a new queue has number %d: %v", info.Number, err)
	}
	for _, name := range queueNames {
		_, _, err := r.Create(queue.Queue, name, queue.DefaultSettings())
		ok(err)
		must(r.Purge(queue.Queue, name, false))
		for _, sent := range must(r.Send(queue.Queue, name, make([]queue.Message, 200)...)) {
			if h.ids[sent.ID] {
				t.Fatalf("id %s is used again", sent.ID)
			}
		}
		must(r.Receive(background, name, queue.Want{Max: 5}, 0))
		var list []queue.Settlement
		for _, receipt := range h.receipts[name] {
			list = append(list, queue.Settlement{Action: queue.Delete, Receipt: receipt})
		}
		ok(r.Settle(name, list))
		for _, s := range list {
			if s.Outcome == queue.Done {
				t.Fatalf("an old receipt deleted a new message of %s", name)
			}
		}
	}
}
