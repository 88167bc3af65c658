package formatsample

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// maxListed is the most messages of one queue that get a line each.
const maxListed = 20

// Inventory lets the broker finish what it does unasked, and lists what a user then finds
// of a sample of that format. It stays the same when a type gains a field. Its times are cut
// to ten minutes, so it must be taken within the first ten of the test's clock.
func Inventory(b *broker.Broker, format int) string {
	time.Sleep(time.Second)
	var out strings.Builder
	for _, q := range append(must(b.List(queue.Queue, "", "", 1000)), must(b.List(queue.Topic, "", "", 1000))...) {
		s, c := q.Settings, q.Counts
		if format == 1 {
			fmt.Fprintf(&out, "%s %s: visibility=%s key_window=%s fifo=%t paused=%t rate=%v dead_letter=%d:%s tags=%v notes=%v\n",
				q.Kind, q.Name, s.Visibility, s.KeyWindow, s.FIFO, s.Paused, s.Rate, s.MaxAttempts, s.DeadLetter, s.Tags, s.Notes)
			fmt.Fprintf(&out, "  arrived=%d delivered=%d extended=%d released=%d deleted=%d cancelled=%d purged=%d dead_lettered=%d redriven=%d\n",
				c.Arrived, c.Delivered, c.Extended, c.Released, c.Deleted, c.Cancelled, c.Purged, c.DeadLettered, c.Redriven)
		} else {
			fmt.Fprintf(&out, "%s %s: %s\n  %s\n", q.Kind, q.Name, asJSON(s), asJSON(c))
		}
		listSubscribersAndTasks(&out, &q, format)
		listMessages(&out, peek(b, q.Kind, q.Name), format)
		if format > 1 && q.Kind == queue.Queue {
			listGroupsAndHistory(&out, b, q.Name)
		}
	}
	for _, schedule := range must(b.Schedules("", "", 100)) {
		fmt.Fprintf(&out, "schedule %s\n", asJSON(schedule))
	}
	return out.String()
}

func listSubscribersAndTasks(out *strings.Builder, q *queue.Info, format int) {
	for _, sub := range q.Subscriptions {
		if fmt.Fprintf(out, "  subscriber %s wrapped=%t notes=%v", sub.Queue, sub.Wrapped, sub.Notes); format > 1 {
			fmt.Fprintf(out, " outlives=%t missing=%t", sub.Outlives, sub.Missing)
		}
		out.WriteString("\n")
	}
	for _, owned := range q.Owned {
		fmt.Fprintf(out, "  owns %s subscribed=%t\n", owned.Name, owned.Subscribed)
	}
	for _, task := range q.Redrives {
		if fmt.Fprintf(out, "  redrive %s moved=%d", task.Status, task.Moved); format > 1 {
			fmt.Fprintf(out, " %s", asJSON(task))
		}
		out.WriteString("\n")
	}
	for _, task := range q.Replays {
		fmt.Fprintf(out, "  replay %s\n", asJSON(task))
	}
}

func listMessages(out *strings.Builder, list []queue.Delivery, format int) {
	var lines []string
	for _, d := range list {
		line := fmt.Sprintf("  %s %q %s until=%s attempts=%d key=%q group=%q error=%q source=%q redrives=%d wrapped=%t%s",
			d.ID, d.Body, d.Status, roughly(d.Until), d.Attempts, d.Key, d.Group, d.LastError, d.Source, d.Redrives, d.Wrapped,
			attributes(append(d.Attributes, d.System...)))
		if format > 1 {
			line += fmt.Sprintf(" priority=%d unique=%q deliveries=%d exhausted=%t arrived=%s%s",
				d.Priority, d.Unique, d.Deliveries, d.Exhausted, roughly(d.ArrivedAt), tries(d.Tries))
		}
		lines = append(lines, line+"\n")
	}
	if all := strings.Join(lines, ""); len(lines) > maxListed {
		fmt.Fprintf(out, "%s  ... %d in all, whose lines have the checksum %08x\n", lines[0], len(lines), crc32.ChecksumIEEE([]byte(all)))
	} else {
		out.WriteString(all)
	}
}

func listGroupsAndHistory(out *strings.Builder, b *broker.Broker, name string) {
	groups, _, err := b.Groups(name, "", 100)
	for _, g := range must(groups, err) {
		fmt.Fprintf(out, "  group %s waiting_for=%s paused_until=%s override=%s\n", g.Name, g.WaitingFor, roughly(g.PausedUntil), asJSON(g.Override))
	}
	for _, e := range history(b, name) {
		fmt.Fprintf(out, "  finished %s %q %s purged=%d key=%q unique=%q group=%q priority=%d attempts=%d error=%q result=%q%s%s\n",
			e.ID, e.Body, e.Outcome, e.Purged, e.Key, e.Unique, e.Group, e.Priority, e.Attempts, e.LastError, e.Result, attributes(e.Attributes), tries(e.Tries))
	}
}

func peek(b *broker.Broker, kind queue.Kind, name string) []queue.Delivery {
	return must(b.Peek(kind, name, queue.AnyStatus, 0, queue.MaxReceiveCount))
}

func history(b *broker.Broker, name string) (entries []broker.HistoryEntry) {
	for query, more := (broker.HistoryQuery{}), true; more; more = query.After != 0 {
		page := must(b.SearchHistory(context.Background(), name, query))
		entries, query.After = append(entries, page.Entries...), page.Next
	}
	return entries
}

func attributes(list []queue.Attribute) (text string) {
	for _, a := range list {
		text += fmt.Sprintf(" %s:%s=%q", a.Name, a.Type, a.Value)
	}
	return text
}

func tries(list []queue.Try) (text string) {
	for _, t := range list {
		text += fmt.Sprintf(" try=%d:%s:%s:%q", t.Attempt, t.Worker, t.Ending, t.Error)
	}
	return text
}

func roughly(t time.Time) string { return t.UTC().Truncate(10 * time.Minute).Format(time.DateTime) }

// asJSON is for the types that the format keeps as JSON, whose new keys are left out while they are zero.
func asJSON(v any) []byte { return must(json.Marshal(v)) }
