package broker_test

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
)

const bodySize = 256

// BenchmarkSend reports sends a second, and their ratio to a bare loop that
// runs on the same disk just before and after. Set TMPDIR to choose the disk.
func BenchmarkSend(b *testing.B) {
	for _, senders := range []int{1, 64} {
		b.Run("senders="+strconv.Itoa(senders), func(b *testing.B) {
			dir := b.TempDir()
			br := must(broker.Alone(must(store.Open(filepath.Join(dir, "data"), store.Options{})), broker.Options{}))
			defer func() { must(0, br.Close()) }()
			_, _, err := br.Create(queue.Queue, "q", queue.DefaultSettings())
			must(0, err)

			before := bareSyncRate(dir)
			var sent atomic.Int64
			var running sync.WaitGroup
			b.ReportAllocs()
			b.ResetTimer()
			for range senders {
				running.Go(func() {
					messages, answers := []queue.Message{{Body: make([]byte, bodySize)}}, make([]queue.Sent, 0, 1)
					for sent.Add(1) <= int64(b.N) {
						_, commit, err := br.Submit(queue.Queue, "q", messages, answers)
						must(0, err)
						must(0, commit.Wait())
					}
				})
			}
			running.Wait()
			b.StopTimer()
			rate, bare := float64(b.N)/b.Elapsed().Seconds(), (before+bareSyncRate(dir))/2
			b.ReportMetric(rate, "sends/s")
			b.ReportMetric(bare, "bare-syncs/s")
			b.ReportMetric(rate/bare, "x-bare")
		})
	}
}

// bareSyncRate is the fastest kind of pwrite and fdatasync: over blocks that
// are already written and synced.
func bareSyncRate(dir string) float64 {
	const writes = 5000
	f := must(os.Create(filepath.Join(dir, "bare")))
	defer f.Close()
	for range writes*bodySize/4096 + 1 { // page by page, or the cache would use huge ones
		must(f.Write(make([]byte, 4096)))
	}
	must(0, f.Sync())
	body, began := make([]byte, bodySize), time.Now()
	for i := range writes {
		must(f.WriteAt(body, int64(i*bodySize)))
		must(0, unix.Fdatasync(int(f.Fd())))
	}
	return writes / time.Since(began).Seconds()
}
