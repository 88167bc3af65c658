package metrics

import (
	"slices"
	"strings"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/diagnosis"
	"github.com/vowq/vowq/internal/measure"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/settings"
	"github.com/vowq/vowq/internal/wire"
)

// readStep is how many queues are described at a time.
const readStep = 128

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

// A sheet has the numbers of some queues or topics: a row for each name, and a column for each series.
type sheet struct {
	names []string
	cells []float64
}

// queues writes the series of every queue, or of every topic. The format goes
// family by family, so all numbers are read first, and nothing else is kept.
func (w *textWriter) queues(b *broker.Broker, kind queue.Kind) {
	columns := columnsOf(b, kind)
	var sheets []sheet
	w.header(family{kind.String() + "_finding", gauge, "Always 1, for each finding of the " + kind.String() + "'s diagnosis."})
	for after := ""; w.err == nil; {
		list, _ := b.List(kind, "", after, readStep) // a broker that has just ended lists nothing, and vowq_ready says why
		if len(list) == 0 {
			break
		}
		s := sheet{make([]string, len(list)), make([]float64, 0, len(list)*len(columns))}
		for i := range list {
			s.names[i], after = list[i].Name, list[i].Name
			for c := range columns {
				s.cells = append(s.cells, columns[c].read(&list[i]))
			}
		}
		sheets = append(sheets, s)
		b.Diagnose(list, diagnosis.Anyone{}, func(i int, d wire.Diagnosis) { w.findings(&list[i], d.Findings) })
	}
	for c := range columns {
		w.header(columns[c].family)
		before, after := around(&columns[c], kind.String())
		for _, s := range sheets {
			for row, name := range s.names {
				w.line(before, name, after, s.cells[row*len(columns)+c])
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
