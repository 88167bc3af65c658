package nsq

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"
)

// latency is the time from a publish to its FIN, as /stats gives it. nsqadmin and
// nsq_stat crash without it, so it is there even if nothing is measured.
type latency struct {
	Count       int          `json:"count"`
	Percentiles []percentile `json:"percentiles"`
}

type percentile struct {
	Quantile float64       `json:"quantile"`
	Value    time.Duration `json:"value"`
}

// bucketGrowth is how much longer the times of each bucket are than those of the one before.
const bucketGrowth = 1.01

// A histogram counts times to within 1%, so it has at most some 4,400 buckets.
type histogram struct {
	buckets map[int]int
	count   int
	longest time.Duration
}

func (h *histogram) add(took time.Duration) {
	if h.buckets == nil {
		h.buckets = map[int]int{}
	}
	h.buckets[int(math.Ceil(math.Log(float64(max(took, 1)))/math.Log(bucketGrowth)))]++
	h.count, h.longest = h.count+1, max(h.longest, took)
}

// addTo needs a sum that has its map.
func (h *histogram) addTo(sum *histogram) {
	for bucket, count := range h.buckets {
		sum.buckets[bucket] += count
	}
	sum.count, sum.longest = sum.count+h.count, max(sum.longest, h.longest)
}

// at returns the time that this share of all did not pass.
func (h *histogram) at(share float64) time.Duration {
	left := int(math.Ceil(share * float64(h.count)))
	for _, bucket := range slices.Sorted(maps.Keys(h.buckets)) {
		if left -= h.buckets[bucket]; left <= 0 {
			return time.Duration(min(math.Pow(bucketGrowth, float64(bucket)), float64(h.longest)))
		}
	}
	return 0
}

// A latencyWindow is one channel's recent times. As in nsqd, it forgets half a window at a time.
type latencyWindow struct {
	half time.Duration

	mu           sync.Mutex
	older, newer histogram
	newerSince   time.Time
}

func (w *latencyWindow) add(published time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	w.moveTo(now)
	w.newer.add(now.Sub(published))
}

func (w *latencyWindow) addTo(sum *histogram) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.moveTo(time.Now())
	w.older.addTo(sum)
	w.newer.addTo(sum)
}

func (w *latencyWindow) moveTo(now time.Time) {
	halves := now.Sub(w.newerSince) / w.half
	if halves == 0 {
		return
	}
	w.older, w.newer, w.newerSince = w.newer, histogram{}, w.newerSince.Add(halves*w.half)
	if halves > 1 {
		w.older = histogram{}
	}
}

// A latencyIndex has the windows of channels, by the name of their queue. A nil one measures nothing.
type latencyIndex struct {
	quantiles []float64 // highest first, as nsqd lists them
	window    time.Duration

	mu      sync.Mutex
	byQueue map[string]*latencyWindow
}

func newLatencyIndex(o *Options) *latencyIndex {
	if len(o.LatencyPercentiles) == 0 {
		return nil
	}
	quantiles := slices.Sorted(slices.Values(o.LatencyPercentiles))
	slices.Reverse(quantiles)
	return &latencyIndex{quantiles: quantiles, window: o.LatencyWindow, byQueue: map[string]*latencyWindow{}}
}

// windowFor returns nil once joined has ended: the channel is gone, and nothing would forget it again.
func (x *latencyIndex) windowFor(joined context.Context, queueName string) *latencyWindow {
	if x == nil {
		return nil
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if joined.Err() != nil {
		return nil
	}
	if x.byQueue[queueName] == nil {
		x.byQueue[queueName] = &latencyWindow{half: x.window / 2, newerSince: time.Now()}
	}
	return x.byQueue[queueName]
}

func (x *latencyIndex) forget(queueName string) {
	if x == nil {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.byQueue, queueName)
}

// over returns the percentiles of these channels together.
func (x *latencyIndex) over(queueNames ...string) latency {
	if x == nil || len(queueNames) == 0 {
		return latency{}
	}
	sum := histogram{buckets: map[int]int{}}
	for _, name := range queueNames {
		x.mu.Lock()
		w := x.byQueue[name]
		x.mu.Unlock()
		if w != nil {
			w.addTo(&sum)
		}
	}
	l := latency{Count: sum.count}
	for _, quantile := range x.quantiles {
		l.Percentiles = append(l.Percentiles, percentile{quantile, sum.at(quantile)})
	}
	return l
}
