package nsq

import (
	"fmt"
	"net"
	"runtime"
	"strings"
	"time"
	"unicode"
)

// text is the form of /stats that is meant for a terminal.
func (s *stats) text() string {
	var out strings.Builder
	started := time.Unix(s.StartTime, 0)
	fmt.Fprintf(&out, "nsqd v%s (built w/%s)\nstart_time %s\nuptime %s\n\nHealth: %s\n",
		s.Version, runtime.Version(), started.Format(time.RFC3339), time.Since(started), s.Health)
	if s.Memory != nil {
		out.WriteString("\nMemory:\n")
		for _, g := range s.Memory.gauges() {
			fmt.Fprintf(&out, "   %-25s\t%d\n", g.name, g.value)
		}
	}
	out.WriteString("\nTopics:" + noneIf(len(s.Topics) == 0))
	for i := range s.Topics {
		s.Topics[i].writeText(&out)
	}
	out.WriteString("\nProducers:" + noneIf(len(s.Producers) == 0))
	for i := range s.Producers {
		s.Producers[i].writeAsProducer(&out)
	}
	return out.String()
}

func noneIf(none bool) string {
	if none {
		return " None\n"
	}
	return ""
}

func (s *commonStats) mark() string {
	if s.Paused {
		return "*P "
	}
	return "   "
}

func (l *latency) text() string {
	var values []string
	for _, p := range l.Percentiles {
		value, unit := float64(p.Value), "ns"
		for _, larger := range []string{"us", "ms", "s"} {
			if value > 1000 {
				value, unit = value/1000, larger
			}
		}
		values = append(values, fmt.Sprintf("%.1f%s", value, unit))
	}
	return strings.Join(values, ", ")
}

func (t *topicStats) writeText(out *strings.Builder) {
	fmt.Fprintf(out, "\n%s[%-15s] depth: %-5d be-depth: %-5d msgs: %-8d e2e%%: %s\n",
		t.mark(), t.Name, t.Depth, t.BackendDepth, t.MessageCount, t.Latency.text())
	for i := range t.Channels {
		c := &t.Channels[i]
		fmt.Fprintf(out, "   %s[%-25s] depth: %-5d be-depth: %-5d inflt: %-4d def: %-4d re-q: %-5d timeout: %-5d msgs: %-8d e2e%%: %s\n",
			c.mark(), c.Name, c.Depth, c.BackendDepth, c.InFlight, c.Deferred, c.Requeued, c.TimedOut, c.MessageCount, c.Latency.text())
		for j := range c.Clients {
			client := &c.Clients[j]
			fmt.Fprintf(out, "        [%s] state: %d inflt: %-4d rdy: %-4d fin: %-8d re-q: %-8d msgs: %-8d connected: %s\n",
				client.label(), client.State, client.InFlight, client.Ready, client.Finished, client.Requeued, client.Delivered, client.age())
		}
	}
}

func (c *clientStats) writeAsProducer(out *strings.Builder) {
	var total uint64
	var topics []string
	for _, published := range c.PubCounts {
		total += published.Count
		topics = append(topics, fmt.Sprintf("%s=%d", published.Topic, published.Count))
	}
	fmt.Fprintf(out, "\n   [%s] msgs: %-8d topics: %s connected: %s\n", c.label(), total, strings.Join(topics, ","), c.age())
}

// label drops control characters, since a client chooses these names.
func (c *clientStats) label() string {
	_, port, _ := net.SplitHostPort(c.RemoteAddress)
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, fmt.Sprintf("%s %-21s", c.Version, c.Hostname+":"+port+" "+c.UserAgent))
}

func (c *clientStats) age() time.Duration {
	return time.Since(time.Unix(c.ConnectedAt, 0)).Truncate(time.Second)
}
