package ops_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/vowq/vowq/compat/harness"
)

func TestMetricsPassPromtoolAndFeedTheAlertsAndTheDashboard(t *testing.T) {
	b := harness.Start(t)
	vowq(t, b, "queue", "create", "q")
	vowq(t, b, "topic", "create", "t")
	vowq(t, b, "send", "q", "a")
	vowq(t, b, "send", "q", "b", "--group", "shop")
	vowq(t, b, "receive", "q")
	vowq(t, b, "queue", "pause", "q")
	scrape := call(t, "GET", b.URL+"/metrics", "")

	promtool := harness.Tool(t, "prometheus", "usr", "bin", "promtool")
	check := exec.Command(promtool, "check", "metrics")
	check.Stdin = strings.NewReader(scrape)
	run(t, check)
	run(t, exec.Command(promtool, "test", "rules", "../../deploy/prometheus/alerts_test.yml"))

	for line := range strings.Lines(scrape) {
		if !strings.HasPrefix(line, "vowq_") && !strings.HasPrefix(line, "process_") && !strings.HasPrefix(line, "#") {
			t.Errorf("a name without the prefix: %s", line)
		}
	}
	for _, want := range []string{
		`vowq_queue_messages{queue="q",state="ready"} 1`, `vowq_queue_messages{queue="q",state="in_flight"} 1`,
		`vowq_queue_operations_total{operation="send",queue="q"} 2`, `vowq_topic_messages{topic="t"} 0`, "vowq_ready 1", "vowq_disk_full 0",
		`vowq_queue_exits_total{exit="rejected",queue="q"} 0`, `vowq_topic_exits_total{exit="handed_out",topic="t"} 0`, `vowq_topic_sends_total{topic="t"} 0`,
		`vowq_queue_kept_sends_total{queue="q"} 0`, `vowq_queue_groups{queue="q"} 1`,
		`vowq_queue_finding{code="paused",level="warning",queue="q"} 1`, `vowq_queue_wait_seconds_count{queue="q"} 1`,
	} {
		if !strings.Contains(scrape, want+"\n") {
			t.Errorf("no line %s", want)
		}
	}

	// A lone broker has no cluster series; compat/cluster looks for those.
	alerts := string(must(os.ReadFile("../../deploy/prometheus/alerts.yml")))
	used := alerts + string(must(os.ReadFile("../../deploy/prometheus/grafana-dashboard.json")))
	for _, name := range regexp.MustCompile(`(vowq|process)_\w+`).FindAllString(used, -1) {
		if !strings.HasPrefix(name, "vowq_cluster_") && !regexp.MustCompile(`(?m)^`+name+`[ {]`).MatchString(scrape) {
			t.Errorf("%s is used, but not served", name)
		}
	}
	tested, manual := string(must(os.ReadFile("../../deploy/prometheus/alerts_test.yml"))), string(must(os.ReadFile("../../docs/operations.md")))
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(alerts, -1) {
		if !strings.Contains(tested, "alertname: "+alert[1]+"\n") || !strings.Contains(manual, "`"+alert[1]+"`") {
			t.Errorf("%s lacks a test in which it fires, or its row in the manual", alert[1])
		}
	}
	if b.Stop(); strings.Count(b.Log(), "\n") != strings.Count(b.Log(), `level=INFO msg="administrative change"`) {
		t.Errorf("all was well, but it logged %s", b.Log())
	}
}
