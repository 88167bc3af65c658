package cluster

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/formatsample"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

var writeFormat = flag.Bool("write-format", false, "make TestOldFormats write the sample of this release's format anew")

// The sample of format 1 holds only so many messages of [rig.fill].
const firstFormatMessages = 30

// sampleSegmentSize keeps the nodes from writing checkpoints for the log's size alone.
const sampleSegmentSize = 32 << 10

// TestOldFormats starts each majority of the members' directories that a release has
// written. The third member comes back with an empty disk.
func TestOldFormats(t *testing.T) {
	if *writeFormat {
		synctest.Test(t, writeSample)
	}
	samples, err := filepath.Glob("testdata/format-*")
	if len(samples) == 0 {
		t.Fatal("testdata holds no format:", err)
	}
	for _, sample := range samples {
		for empty := range 3 {
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(formatsample.Downtime)
				r := newSampleRig(t)
				late := r.all()[empty]
				for _, h := range r.others(late) {
					h.load(filepath.Join(sample, h.name))
					h.start()
				}
				r.leader()
				late.start()
				r.awaitWhole()
				if r.transfer(late); filepath.Base(sample) == "format-1" {
					r.drain(0, firstFormatMessages)
				} else {
					formatsample.Check(t, sample, r.leader().Broker)
				}
			})
		}
	}
}

func newSampleRig(t *testing.T) *rig {
	r := newRig(t, 1, "a", "b", "c")
	r.syncInNoTime()
	return r
}

// syncInNoTime goes before an erasure. Its wipe waits for the log's writer at a mutex, and
// synctest's clock stands still meanwhile, so a writer that slept would never wake.
func (r *rig) syncInNoTime() {
	for _, h := range r.all() {
		h.disk.SetHook(nil)
	}
}

func (h *host) load(from string) {
	entries, err := os.ReadDir(from)
	h.rig.must(err)
	files := h.disk.Process()
	h.rig.must(files.MkdirAll(dataDir))
	for _, entry := range entries {
		contents, err := os.ReadFile(filepath.Join(from, entry.Name()))
		h.rig.must(err)
		f, err := files.Open(filepath.Join(dataDir, entry.Name()), vfs.Overwrite)
		h.rig.must(err)
		_, err = f.WriteAt(contents, 0)
		h.rig.must(errors.Join(err, f.Close()))
	}
}

// writeSample leaves rosters in the checkpoints and in the logs after them, frames of
// several terms, and one directory that was made from a snapshot. The first era's half-done
// work is in b's checkpoint, and the log after it has the steps that a took to finish it.
func writeSample(t *testing.T) {
	to := fmt.Sprint("testdata/format-", queue.Format)
	r := newSampleRig(t)
	for _, h := range r.all() {
		h.segmentSize = sampleSegmentSize
		h.start()
	}
	r.awaitWhole()
	a, b, c := r.all()[0], r.all()[1], r.all()[2]
	var first, second queue.Receipt
	r.transfer(b)
	time.Sleep(40 * time.Second) // a node that has served a snapshot reclaims nothing for a while
	r.writeAs(a, func(w *formatsample.Writer) {
		first = w.FirstEra()
		time.Sleep(5 * time.Second) // for the followers' checkpoints
	})
	r.must(c.kill())
	c.wipe()
	c.disk.SetHook(nil)
	c.start()
	r.awaitWhole()
	r.must(os.RemoveAll(to))
	r.writeAs(b, func(w *formatsample.Writer) {
		w.SigningKey() // a lone broker's sample has it in the checkpoint
		second = w.SecondEra()
		time.Sleep(30 * time.Millisecond) // for the slower follower
		for _, h := range r.all() {
			formatsample.Save(filepath.Join(to, h.name), h.disk.Files(), h.disk.Contents)
		}
	})
	formatsample.Describe(to, r.leader().Broker, first, second)
}

// writeAs makes h the leader, and lends its log to write before it takes calls.
func (r *rig) writeAs(h *host, write func(*formatsample.Writer)) {
	h.onLead.Store(new(func(m testMachine, log *Log, clock int64) Leader {
		keeper := m.Historian()
		s := m.Lead(log, clock).(*servingBroker)
		return lendingBroker{s, func() error {
			if err := errors.Join(s.Retire(), s.Abandon()); err != nil {
				return err
			}
			m.SetHistorian(keeper)
			write(formatsample.NewWriter(m.Replica, lentLog{log}))
			s.Broker = m.Replica.Lead(lentLog{log}, 0, m.options)
			return s.Serve()
		}}
	}))
	r.transfer(h)
	r.await(h.name+" to serve", func() bool { return h.serving.Load() != nil })
}

// A lentLog goes on from where it is, and not from the start of its term.
type lentLog struct{ *Log }

func (l lentLog) Tail() store.Mark { return l.member.store.Tail() }

type lendingBroker struct {
	*servingBroker
	serve func() error
}

func (l lendingBroker) Serve() error { return l.serve() }
