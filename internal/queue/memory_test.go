package queue

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestWhatWaitsTakesFewBytes(t *testing.T) {
	const count, batch = 40_000, 100
	random, body := rand.New(rand.NewPCG(1, 1)), make([]byte, 200)
	for name, test := range map[string]struct {
		limit   int64
		message func(n int) Message
		fails   bool
	}{
		"a delay of 30 days": {32, func(int) Message { return Message{Body: body, Delay: 30 * day} }, false},
		"any time in a year": {32, func(int) Message { return Message{Body: body, Delay: time.Duration(random.Int64N(int64(MaxDelay)))} }, false},
		"a key":              {44, func(n int) Message { return Message{Body: body, Key: fmt.Sprint(n)} }, false},
		"an error of 4 KB":   {100, func(int) Message { return Message{Body: body} }, true},
	} {
		r := newRig(t)
		must(r.Create(Queue, "q", r.NativeSettings(Queue)))
		before := liveHeap()
		for n := 0; n < count; n += batch {
			r.jump(time.Millisecond)
			must(r.send(Queue, "q", numbered(batch, func(i int) Message { return test.message(n + i) })...))
			if test.fails {
				r.failAll("q", strings.Repeat("e", MaxErrorLength), time.Hour)
			}
			r.Seal(nil, frameGap)
		}
		if each := (liveHeap() - before) / count; each > test.limit {
			t.Errorf("a message with %s takes %d bytes", name, each)
		} else {
			t.Logf("%s: %d bytes", name, each)
		}
		runtime.KeepAlive(r)
	}
}

func (r *rig) failAll(name, text string, delay time.Duration) {
	var list []Settlement
	for _, d := range must(r.Receive(name, Want{Max: MaxReceiveCount}, nil)).Deliveries {
		list = append(list, Settlement{Action: Release, Receipt: d.Receipt, Error: text, Duration: delay})
	}
	must(0, r.Settle(name, list))
}

func TestLoadingSubscriptionsIsLinear(t *testing.T) {
	bytesFor := func(subscribers int) (replayed, loaded uint64) {
		r := wideTopic(t, subscribers, DefaultSettings())
		r.takeCheckpoint()
		return allocated(func() { r.recovered(nil, 0) }), allocated(func() { must(0, NewState(testStore).Load(bytes.NewReader(r.checkpoint))) })
	}
	fewReplayed, fewLoaded := bytesFor(400)
	if replayed, loaded := bytesFor(4000); replayed > 12*fewReplayed || loaded > 12*fewLoaded {
		t.Errorf("ten times as many take %d times the bytes to replay, and %d times to load", replayed/fewReplayed, loaded/fewLoaded)
	}
}

func TestAPreparedSnapshotCopiesOnlyWhatHasChangedSince(t *testing.T) {
	const queues = 3 * maxStep
	r, steps := wideTopic(t, queues, DefaultSettings()), 1
	for next := r.state.PrepareSnapshot(0); next != 0; next = r.state.PrepareSnapshot(next) {
		steps++
	}
	must(r.send(Queue, "q7", Message{}))
	var snapshot *Snapshot
	if each := allocated(func() { snapshot = r.state.Snapshot() }) / queues; each > 16 || steps < 3 {
		t.Errorf("after %d steps it took %d bytes for each queue", steps, each)
	}
	var out bytes.Buffer
	if must(0, snapshot.Encode(&out)); !bytes.Equal(out.Bytes(), encoded(r.state)) {
		t.Error("it differs from one that was not prepared")
	}
}
