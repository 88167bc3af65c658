package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/wire"
	"github.com/vowq/vowq/vowqtest"
)

func TestTopExplainsTenSecondsOfAQueue(t *testing.T) {
	const old = wire.Duration(time.Minute)
	totals := func(totals wire.Totals) wire.Counts { return wire.Counts{Totals: totals} }
	for _, c := range []struct {
		readyBefore     int
		after           wire.Info
		outlook, status string
	}{
		{0, wire.Info{}, "empty", ""},
		{0, wire.Info{Delayed: 5}, "all delayed", ""},
		{5, wire.Info{Delayed: 5, OldestAge: old}, "not moving", "waiting to retry"},
		{5, wire.Info{Delayed: 5, Exhausted: 5, OldestAge: old}, "not moving", "cannot dead-letter"},
		{0, wire.Info{Counts: wire.Counts{Tallies: wire.Tallies{StaleReceipts: 2}}}, "empty", ""},
		{0, wire.Info{InFlight: 28, Counts: totals(wire.Totals{Arrived: 400, Deleted: 372})}, "keeping up", ""},
		{7, wire.Info{Ready: 7, OldestAge: old}, "not moving", "no receivers"},
		{7, wire.Info{Ready: 7, OldestAge: old, Settings: wire.Settings{Paused: true}}, "not moving", "paused"},
		{7, wire.Info{Ready: 7, OldestAge: old, Settings: wire.Settings{DeadLetter: "q"}}, "not moving", "holds dead letters"},
		{7, wire.Info{Ready: 7, OldestAge: old, Receivers: 1, Settings: wire.Settings{FIFO: true}}, "not moving", "waiting in order"},
		{7, wire.Info{Ready: 6, InFlight: 1, OldestAge: old}, "not moving", "receivers are busy or gone"},
		{9, wire.Info{Ready: 7, InFlight: 2, OldestAge: old, Settings: wire.Settings{MaxInFlight: 2}}, "not moving", "held back by its cap"},
		{900, wire.Info{Ready: 7, OldestAge: old, Counts: totals(wire.Totals{Purged: 893})}, "not moving", "no receivers"},
		{4200, wire.Info{
			Ready: 3600, OldestAge: old, Settings: wire.Settings{Rate: 100},
			Counts: totals(wire.Totals{Arrived: 400, Delivered: 1000, Deleted: 1000}),
		}, "empty in 1m", "held back by its rate"},
		{100, wire.Info{
			Delayed: 500, OldestAge: old, Counts: totals(wire.Totals{Arrived: 400, Delivered: 900, Released: 900}),
		}, "growing by 40.0/s", "work is failing"},
		{500, wire.Info{
			Ready: 503, OldestAge: old, Counts: totals(wire.Totals{Arrived: 403, Delivered: 400, Deleted: 400}),
		}, "not shrinking", ""},
		{1, wire.Info{
			InFlight: 1, OldestAge: old, Counts: wire.Counts{Totals: wire.Totals{TimedOut: 1}, Tallies: wire.Tallies{StaleReceipts: 1}},
		}, "not moving", "timeout shorter than the work"},
	} {
		var view top
		start := time.Now()
		view.record([]wire.Info{{Name: "q", Ready: c.readyBefore}}, start)
		c.after.Name = "q"
		row := view.record([]wire.Info{c.after}, start.Add(10*time.Second))[0]
		if status := strings.Join(row.Status, ", "); row.Outlook != c.outlook || status != c.status {
			t.Errorf("got %q and %q, want %q and %q", row.Outlook, status, c.outlook, c.status)
		}
	}
}

func TestTopRatesCoverTheWindowOfOneQueue(t *testing.T) {
	var view top
	start, info := time.Now(), wire.Info{Name: "q"}
	var row topRow
	for second := range 60 {
		info.Counts.Arrived += uint64(5 + second/30*15)
		row = view.record([]wire.Info{info}, start.Add(time.Duration(second)*time.Second))[0]
	}
	if got := perSecond(row.In); got != "20.0" || len(view.readings) != 11 {
		t.Errorf("%s a second from %d readings, want 20.0 from 11", got, len(view.readings))
	}
	if row := view.record([]wire.Info{{Name: "q", CreatedAt: start}}, start.Add(time.Minute))[0]; row.In != nil {
		t.Errorf("a queue that was created again has a rate of %v", *row.In)
	}
}

func TestTopReadsABroker(t *testing.T) {
	b := vowqtest.New(t)
	b.Queue("other", vowq.Settings{})
	b.Queue("shop-calm", vowq.Settings{})
	run := func(args ...string) (string, error) {
		var out strings.Builder
		root := newRoot()
		root.SetOut(&out)
		root.SetArgs(append(args, "--url", b.URL))
		err := root.ExecuteContext(t.Context())
		return out.String(), err
	}
	must := func(args ...string) string {
		t.Helper()
		out, err := run(args...)
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	must("queue", "create", "shop-stuck")
	must("queue", "pause", "shop-stuck")
	must("send", "shop-stuck", "hello")

	lines := strings.Split(must("top", "shop-", "--count", "2", "--interval", "100ms", "--json"), "\n")
	var rows []topRow
	if err := json.Unmarshal([]byte(lines[1]), &rows); err != nil || len(lines) != 3 || len(rows) != 2 {
		t.Fatalf("%v in %q", err, lines)
	}
	if first := rows[0]; first.Name != "shop-stuck" || first.Ready != 1 || first.Outlook != "not moving" || first.In == nil {
		t.Errorf("the first row is %+v", first)
	}
	if table := must("top", "--count", "1"); !strings.Contains(table, "paused") || strings.Contains(table, "\x1b") {
		t.Errorf("without a terminal, it printed %q", table)
	}
	if _, err := run("top", "--interval", "0"); err == nil || !strings.Contains(err.Error(), "--interval is at least") {
		t.Errorf("with no interval: %v", err)
	}
}
