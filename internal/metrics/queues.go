package metrics

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/measure"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/settings"
	"github.com/vowq/vowq/internal/wire"
)

// sharedTimings stands for the queues that share one pair of histograms. No queue can have this name.
const sharedTimings = "(others)"

// A column is a series that every queue has, or every topic.
type column struct {
	family
	label string // beside the queue's or topic's, as name="value"
	read  func(*queue.Info) float64
}

// columnsOf keeps the columns of one family together, as the format demands.
func columnsOf(b *broker.Broker, kind queue.Kind) (columns []column) {
	prefix := kind.String() + "_"
	add := func(kind, name, help, label string, read func(*queue.Info) float64) {
		columns = append(columns, column{family{prefix + name, kind, help}, label, read})
	}
	if kind == queue.Queue {
		const inState = "Messages in each state."
		add(gauge, "messages", inState, `state="ready"`, func(q *queue.Info) float64 { return float64(q.Ready) })
		add(gauge, "messages", inState, `state="in_flight"`, func(q *queue.Info) float64 { return float64(q.InFlight) })
		add(gauge, "messages", inState, `state="delayed"`, func(q *queue.Info) float64 { return float64(q.Delayed) })
		add(gauge, "exhausted_messages", "Messages out of attempts whose dead-letter queue is missing or full.", "",
			func(q *queue.Info) float64 { return float64(q.Exhausted) })
		add(gauge, "size_bytes", "Bytes of the queue's messages.", "", func(q *queue.Info) float64 { return float64(q.Bytes) })
		add(gauge, "oldest_age_seconds", "Time since the oldest message first was ready.", "", func(q *queue.Info) float64 { return q.OldestAge.Seconds() })
		add(gauge, "waiting_receivers", "Receivers that wait for a message.", "", func(q *queue.Info) float64 { return float64(q.Receivers) })
		add(gauge, "paused", "Whether deliveries are paused.", "", func(q *queue.Info) float64 { return number(q.Settings.Paused) })
		add(gauge, "history_bytes", "Bytes of the queue's history.", "", func(q *queue.Info) float64 { return float64(b.HistoryBytes(q.Number)) })
	} else {
		add(gauge, "messages", "Messages kept for subscribers.", "", func(t *queue.Info) float64 { return float64(t.Ready) })
		add(gauge, "subscriptions", "Queues that get a copy.", "", func(t *queue.Info) float64 { return float64(len(t.Subscriptions)) })
	}
	for i := range settings.Counters {
		c := &settings.Counters[i]
		switch read := func(of *queue.Info) float64 { return float64(of.Count(c)) }; {
		case !c.For.Has(kind.Scope()):
		case c.Class == settings.Exit:
			add(counter, "exits_total", "Messages that left the "+kind.String()+".", label("exit", c.Name), read)
		case c.Class == settings.Gauge:
			add(gauge, c.Name, c.Help, "", read)
		case c.Class == settings.Tally:
			add(counter, c.Name+"_total", c.Help, "", read)
		case kind == queue.Queue && c.Operation != "":
			add(counter, "operations_total", "What happened to messages in the queue.", label("operation", c.Operation), read)
		case kind == queue.Topic && c.TopicMetric != "":
			add(counter, c.TopicMetric+"_total", c.Help, "", read)
		}
	}
	slices.SortStableFunc(columns, func(a, b column) int { return strings.Compare(a.name, b.name) })
	return columns
}

const sheetRows = 256

// A sheet has the numbers of some queues or topics: a row for each name, and a
// column for each series. Most columns are all zero, and those are nil.
type sheet struct {
	names   []string
	columns []*[sheetRows]float64
}

func (s *sheet) addRow(of *queue.Info, columns []column) {
	for c := range columns {
		if value := columns[c].read(of); value != 0 {
			if s.columns[c] == nil {
				s.columns[c] = new([sheetRows]float64)
			}
			s.columns[c][len(s.names)] = value
		}
	}
	s.names = append(s.names, of.Name)
}

// queues writes the series of every queue, or of every topic. The format goes
// family by family, so all numbers are read first, and nothing else is kept.
func (w *textWriter) queues(b *broker.Broker, kind queue.Kind) {
	columns := columnsOf(b, kind)
	var sheets []sheet
	w.header(family{kind.String() + "_finding", gauge, "Always 1, for each finding of the " + kind.String() + "'s diagnosis."})
	for info, diagnosis := range b.Survey(kind) { // a broker that has just ended has none, and vowq_ready says why
		if len(sheets) == 0 || len(sheets[len(sheets)-1].names) == sheetRows {
			sheets = append(sheets, sheet{make([]string, 0, sheetRows), make([]*[sheetRows]float64, len(columns))})
		}
		sheets[len(sheets)-1].addRow(info, columns)
		w.findings(info, diagnosis.Findings)
	}
	zeros := new([sheetRows]float64)
	for c := 0; c < len(columns) && w.err == nil; c++ {
		w.header(columns[c].family)
		before, after := around(&columns[c], kind.String())
		for _, s := range sheets {
			values := cmp.Or(s.columns[c], zeros)
			for row, name := range s.names {
				w.line(before, name, after, values[row])
			}
		}
	}
}

// around returns a series' text before and after the name of its queue or topic. Labels are in alphabetical order.
func around(c *column, kind string) (before, after string) {
	switch start := namespace + c.name + "{"; {
	case c.label == "":
		return start + kind + `="`, `"} `
	case c.label < kind:
		return start + c.label + "," + kind + `="`, `"} `
	default:
		return start + kind + `="`, `",` + c.label + "} "
	}
}

func (w *textWriter) findings(of *queue.Info, findings []wire.Finding) {
	for i := range findings {
		if f := &findings[i]; f.Code != "disk_full" { // every queue has it at once, and vowq_disk_full says so
			w.sample("", label("code", f.Code)+","+label("level", f.Level)+","+label(of.Kind.String(), of.Name), 1)
		}
	}
}

func (w *textWriter) timings(b *broker.Broker) {
	all := b.Timings()
	slices.SortFunc(all, func(a, b queue.Timings) int { return strings.Compare(a.Queue, b.Queue) })
	all[0].Queue = sharedTimings
	w.header(family{"queue_wait_seconds", histogram, "Time from a message first being ready to its first delivery."})
	for i := range all {
		w.histogram(label("queue", all[i].Queue), &measure.MessageScale, &all[i].Wait)
	}
	w.header(family{"queue_run_seconds", histogram, "Time from a delivery to its delete, release or reject."})
	for i := range all {
		w.histogram(label("queue", all[i].Queue), &measure.MessageScale, &all[i].Run)
	}
}
