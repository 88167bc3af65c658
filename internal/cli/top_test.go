package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/vowqtest"
)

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
	if first := rows[0]; first.Name != "shop-stuck" || first.Ready != 1 || first.Outlook != "paused" || first.Diagnosis.Findings[0].Code != "paused" {
		t.Errorf("the first row is %+v", first)
	}
	if table := must("top", "--count", "1"); !strings.Contains(table, "paused") || strings.Contains(table, "\x1b") {
		t.Errorf("without a terminal, it printed %q", table)
	}
	if shown := must("queue", "show", "shop-stuck"); !strings.Contains(shown, "delivers nothing, and holds 1 message.") || !strings.Contains(shown, "Resume it.") {
		t.Errorf("queue show printed %s", shown)
	}
	if _, err := run("top", "--interval", "0"); err == nil || !strings.Contains(err.Error(), "--interval is at least") {
		t.Errorf("with no interval: %v", err)
	}
}
