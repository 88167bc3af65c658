package nsq

import (
	"encoding/json"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func (r *rig) statsOfTopic() topicStats {
	synctest.Wait()
	var s stats
	if err := json.Unmarshal([]byte(r.call("GET /stats?format=json", "")[len("200 "):]), &s); err != nil {
		r.Fatal(err)
	}
	return s.Topics[0]
}

func (r *rig) expectLatency(got latency, count int, seconds ...float64) {
	r.Helper()
	same(r, got.Count, count)
	same(r, len(got.Percentiles), len(seconds))
	for i, p := range got.Percentiles {
		if value := p.Value.Seconds(); value < seconds[i] || value > 1.011*seconds[i] {
			r.Fatalf("%v is at %v, want %v s", p.Quantile, p.Value, seconds[i])
		}
	}
}

func TestLatencyPercentiles(t *testing.T) {
	inBubble(t, Options{LatencyPercentiles: []float64{0.5, 1, 0.9}, LatencyWindow: 4 * time.Minute}, func(r *rig) {
		slow, quick := r.consumer("t:a", 20), r.consumer("t:b", 20)
		r.expectLatency(r.statsOfTopic().Latency, 0, 0, 0, 0)
		r.publish("t", slices.Repeat([]string{"m"}, 20)...)
		for range 20 {
			time.Sleep(time.Second)
			slow.send("FIN " + slow.message("m", 1) + "\n")
		}
		quick.send("REQ " + quick.message("m", 1) + " 3600000\nTOUCH " + quick.message("m", 1) + "\n")
		for range 5 {
			quick.send("FIN " + quick.message("m", 1) + "\n")
		}
		topic := r.statsOfTopic()
		r.expectLatency(topic.Channels[0].Latency, 20, 20, 18, 10)
		r.expectLatency(topic.Channels[1].Latency, 5, 20, 20, 20)
		r.expectLatency(topic.Latency, 25, 20, 20, 13)
		holds(r, r.call("GET /stats?format=json", ""), `{"count":20,"percentiles":[{"quantile":1,"value":20000000000},{"quantile":0.9,`)
		holds(r, r.call("GET /stats", ""), "e2e%: 20.0s, 20.0s, 20.0s\n")
		pushed := report{totals: map[string]uint64{}}
		pushed.add(&stats{Topics: []topicStats{topic}})
		same(r, slices.Contains(pushed.lines, "topic.t.channel.a.e2e_processing_latency_100:20000000000|g\n"), true)

		r.post("/channel/delete?topic=t&channel=b")
		r.post("/channel/create?topic=t&channel=b")
		time.Sleep(2 * time.Minute)
		r.expectLatency(r.statsOfTopic().Latency, 20, 20, 18, 10)
		time.Sleep(2 * time.Minute)
		r.expectLatency(r.statsOfTopic().Latency, 0, 0, 0, 0)
	})
}
