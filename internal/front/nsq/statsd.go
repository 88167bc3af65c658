package nsq

import (
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/nsqmap"
)

// reportToStatsd pushes nsqd's metrics, under nsqd's names, until the front closes.
func (f *Front) reportToStatsd() {
	o, self := &f.options.Statsd, f.self("")
	host := strings.NewReplacer(".", "_", ":", "_").Replace(fmt.Sprintf("%s_%d", self.BroadcastAddress, self.HTTPPort))
	prefix := strings.TrimSuffix(strings.ReplaceAll(o.Prefix, "%s", host), ".")
	if prefix != "" {
		prefix += "."
	}
	filter := &statsFilter{memory: !o.NoMemStats, visible: func(name string) bool {
		return !o.ExcludeEphemeral || !strings.Contains(name, nsqmap.EphemeralSuffix)
	}}
	ticker := time.NewTicker(o.Interval)
	defer ticker.Stop()
	// Totals survive a restart, so the first reading only says where they stand.
	for last := new(report); ; {
		if s, err := f.stats(filter); err == nil {
			next := &report{prefix: prefix, before: last.totals, totals: map[string]uint64{}}
			next.add(s)
			if last.totals != nil {
				f.push(next.lines)
			}
			last = next
		}
		select {
		case <-ticker.C:
		case <-f.closing.Done():
			return
		}
	}
}

// A report is the lines of one push.
type report struct {
	prefix         string
	before, totals map[string]uint64
	lines          []string
}

func (r *report) add(s *stats) {
	for i := range s.Topics {
		t := &s.Topics[i]
		topic := "topic." + t.Name + "."
		r.addCommon(topic, &t.commonStats)
		r.count(topic+"message_bytes", t.MessageBytes)
		for j := range t.Channels {
			c := &t.Channels[j]
			channel := topic + "channel." + c.Name + "."
			r.addCommon(channel, &c.commonStats)
			r.gauge(channel+"in_flight_count", c.InFlight)
			r.gauge(channel+"deferred_count", c.Deferred)
			r.gauge(channel+"clients", c.ClientCount)
			r.count(channel+"requeue_count", c.Requeued)
			r.count(channel+"timeout_count", c.TimedOut)
		}
	}
	if s.Memory != nil {
		for _, g := range s.Memory.gauges() {
			if g.name == "gc_total_runs" {
				r.count("mem.gc_runs", g.value)
			} else {
				r.gauge("mem."+g.name, int(g.value))
			}
		}
	}
}

func (r *report) addCommon(subject string, s *commonStats) {
	r.count(subject+"message_count", s.MessageCount)
	r.gauge(subject+"depth", s.Depth)
	r.gauge(subject+"backend_depth", s.BackendDepth)
	for _, p := range s.Latency.Percentiles {
		r.gauge(fmt.Sprintf("%se2e_processing_latency_%.0f", subject, 100*p.Quantile), int(p.Value))
	}
}

func (r *report) gauge(name string, value int) {
	r.lines = append(r.lines, fmt.Sprintf("%s%s:%d|g\n", r.prefix, name, value))
}

func (r *report) count(name string, total uint64) {
	r.totals[name] = total
	if before := r.before[name]; before <= total { // otherwise it was deleted and made anew
		total -= before
	}
	r.lines = append(r.lines, fmt.Sprintf("%s%s:%d|c\n", r.prefix, name, total))
}

// push dials each time, so that it follows a name to its new address.
func (f *Front) push(lines []string) {
	o := &f.options.Statsd
	socket, err := (&net.Dialer{Timeout: f.options.ConnectTimeout}).DialContext(f.closing, "udp", o.Address)
	if err == nil {
		defer socket.Close()
	}
	for err == nil && len(lines) > 0 {
		packet := []byte(lines[0])
		for lines = lines[1:]; len(lines) > 0 && len(packet)+len(lines[0]) <= o.PacketSize; lines = lines[1:] {
			packet = append(packet, lines[0]...)
		}
		_, err = socket.Write(packet)
	}
	if err != nil && f.closing.Err() == nil {
		f.logger.Warn("cannot push to statsd", "address", o.Address, "error", err)
	}
}
