package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
)

func wantMessages(t *testing.T, url string, count int) {
	t.Helper()
	got, err := newQueue(t, url, "q", vowq.Settings{}).Peek(t.Context(), 100)
	if check(t, err); len(got) != count {
		t.Fatalf("the queue has %d messages, want %d", len(got), count)
	}
}

// TestTheOperatorsGuide follows docs/cluster.md from a lone broker to a cluster and back.
func TestTheOperatorsGuide(t *testing.T) {
	lone := harness.Start(t, "--key", key)
	run(t, true, lone.URL, "queue", "create", "q")
	run(t, true, lone.URL, "send", "q", "from before the cluster")
	wantText(t, run(t, true, lone.URL, "cluster", "status"), "runs alone")
	lone.Stop()

	c := newCluster(t)
	c.start("a")
	c.start("b", "--data", lone.Data).Data = lone.Data
	c.start("c")
	c.awaitWhole()
	wantMessages(t, c.nodes["a"].URL, 1)
	wantText(t, run(t, true, c.urls(), "cluster", "transfer", "c"), "node c leads")

	// A new node, and the leader's removal.
	address := harness.Address(t)
	wantText(t, run(t, true, c.urls(), "cluster", "add", "d", address), "--node d", "d="+address)
	wantText(t, run(t, true, c.nodes["c"].URL, "cluster", "status"), "NAME")
	c.start("d", "--peers", c.flags[3]+",d="+address)
	c.awaitWhole()
	run(t, true, c.nodes["a"].URL, "cluster", "remove", "c")
	removed := c.nodes["c"]
	delete(c.nodes, "c")
	await(t, "the removed node to exit", func() bool { return statusOf(removed).Node == "" })
	wantText(t, run(t, false, c.urls(), "cluster", "remove", "c"), "no such node")

	// A damaged node and a wiped one, in turn.
	for name, harm := range map[string]func(dir string) error{
		"a": func(dir string) error { return os.WriteFile(filepath.Join(dir, "checkpoint"), []byte("noise"), 0o600) },
		"d": os.RemoveAll,
	} {
		c.awaitWhole()
		node := c.nodes[name]
		node.Kill()
		check(t, harm(node.Data))
		run(t, true, c.urls(), "send", "q", fmt.Sprint("while ", name, " was away"))
		node.Restart()
		c.awaitWhole()
		run(t, true, c.urls(), "cluster", "transfer", name)
	}
	wantMessages(t, c.urls(), 3)

	// No offline command writes to a member's directory.
	follower, nsqd := c.follower(), t.TempDir()
	follower.Stop()
	check(t, os.WriteFile(filepath.Join(nsqd, "nsqd.dat"), []byte(`{"topics":[{"name":"t"}]}`), 0o600))
	wantText(t, run(t, false, "", "import", "nsqd", nsqd, "--data", follower.Data), "belongs to a cluster")
	follower.Restart()

	name := c.awaitWhole()
	archive, restored := filepath.Join(t.TempDir(), "backup"), filepath.Join(t.TempDir(), "restored")
	run(t, true, c.follower().URL, "backup", archive)

	// The majority is lost for good.
	survivor := c.nodes[name]
	for _, node := range c.nodes {
		if node != survivor {
			node.Kill()
		}
	}
	await(t, "the survivor to notice", func() bool { return !statusOf(survivor).Ready })
	wantText(t, run(t, false, survivor.URL, "backup", archive), "cannot tell whether it has every answered message")
	run(t, true, "", "restore", archive, restored)
	wantMessages(t, harness.Start(t, "--key", key, "--data", restored).URL, 3)

	survivor.Stop()
	run(t, true, "", "check", survivor.Data)
	alone := []string{"serve", "--key", key, "--data", survivor.Data, "--http", harness.Address(t), "--nsq-tcp", "off", "--nsq-http", "off"}
	wantText(t, run(t, false, "", alone...), "belongs to a cluster", "vowq repair --alone")
	run(t, true, "", "repair", "--alone", survivor.Data)
	next := newCluster(t)
	next.start("a")
	next.start("b")
	next.start("c", "--data", survivor.Data)
	next.awaitWhole()
	next.nodes["c"].Kill()
	wantMessages(t, next.urls(), 3)
}
