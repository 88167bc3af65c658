package upgrade

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
)

type cluster struct {
	t     *testing.T
	flags []string // all but --node
	nodes map[string]*harness.Broker
}

// startCluster starts a, b and c with one program each.
func startCluster(t *testing.T, programs ...string) *cluster {
	file := filepath.Join(t.TempDir(), "peer-secret")
	check(t, os.WriteFile(file, []byte("a secret that only the nodes know"), 0o600))
	peers := "a=" + harness.Address(t) + ",b=" + harness.Address(t) + ",c=" + harness.Address(t)
	c := &cluster{t, []string{"--peers", peers, "--peer-secret-file", file}, map[string]*harness.Broker{}}
	for i, name := range []string{"a", "b", "c"} {
		c.nodes[name] = harness.StartProgram(t, programs[i], c.flagsOf(name)...)
	}
	c.awaitWhole()
	return c
}

func (c *cluster) flagsOf(name string) []string { return append(slices.Clone(c.flags), "--node", name) }

func (c *cluster) urls() string {
	return c.nodes["a"].URL + "," + c.nodes["b"].URL + "," + c.nodes["c"].URL
}

func (c *cluster) awaitWhole() {
	c.t.Helper()
	await(c.t, "every node to vote", func() bool {
		for _, node := range c.nodes {
			s := statusOf(node)
			if !s.Ready || len(s.Members) != len(c.nodes) {
				return false
			}
			for _, m := range s.Members {
				if !m.Reachable || m.Role != "voter" && m.Role != "leader" {
					return false
				}
			}
		}
		return true
	})
}

func (c *cluster) lead(name string) {
	c.t.Helper()
	await(c.t, name+" to lead", func() bool {
		code, _ := call("POST", c.nodes[name].URL+"/v1/cluster/transfer", fmt.Sprintf(`{"to":%q}`, name))
		return code == http.StatusOK
	})
	c.awaitWhole()
}

func (c *cluster) restart(name, program string) {
	c.t.Helper()
	c.nodes[name].Stop()
	c.nodes[name].Program = program
	c.nodes[name].Restart()
	c.awaitWhole()
}

// wipe kills a node and starts it with an empty directory.
func (c *cluster) wipe(name, program string) {
	node := c.nodes[name]
	node.Kill()
	check(c.t, os.RemoveAll(node.Data))
	node.Program = program
	node.Restart()
}

// snooze needs format 2.
func snooze(t *testing.T, node *harness.Broker, receipt string) (code int, reply string) {
	order, err := json.Marshal(map[string]any{"receipts": []string{receipt}, "snooze": true})
	check(t, err)
	return call("POST", node.URL+"/v1/queues/held/release", string(order))
}

func TestAClusterIsUpgradedOneNodeAtATimeUnderLoad(t *testing.T) {
	old, current := oldRelease(t), harness.Binary(t)
	c := startCluster(t, old, old, old)
	client := connect(t, c.urls())
	stock(t, client, "old-")
	receipt := hold(t, create(t, client, "held", vowq.Settings{Visibility: time.Hour}), vowq.Message{Body: []byte("held")}).Receipt
	l := startLoad(t, client)
	l.awaitProgress()

	c.restart("a", current)
	c.lead("b")
	l.awaitProgress()
	c.lead("a")
	stock(t, client, "mixed-")
	want := inventory(t, client, "old-", "mixed-")
	l.awaitProgress()
	code, reply := snooze(t, c.nodes["b"], receipt)
	wantText(t, fmt.Sprint(code, reply), "409", "conflict", "upgrade vowq on node b and on node c")

	// What the new release writes meanwhile, as a log or a snapshot, the old one reads.
	c.wipe("c", old)
	c.awaitWhole()
	c.nodes["a"].Kill()
	l.awaitProgress()
	c.nodes["a"].Restart()
	c.lead("c")
	wantInventory(t, client, want, "old-", "mixed-")

	// Until the last node is upgraded, one can go back.
	c.restart("b", current)
	c.lead("b")
	l.awaitProgress()
	c.restart("b", old)
	c.lead("b")
	l.awaitProgress()
	c.restart("b", current)
	c.lead("a")
	if format := statusOf(c.nodes["a"]).Format; format != 1 {
		t.Fatalf("the format is %d while node c has the old release", format)
	}

	c.restart("c", current)
	for name, node := range c.nodes {
		await(t, name+" to show format 2 and every version", func() bool {
			s := statusOf(node)
			return s.Format == 2 && len(s.Members) == 3 && s.Members[0].Version != "" && s.Members[1].Version != "" && s.Members[2].Version != ""
		})
	}
	wantText(t, run(t, true, current, "cluster", "status", "--url", c.urls()), "format 2", "VERSION")
	if code, reply = snooze(t, c.nodes["b"], receipt); code != http.StatusOK || !strings.Contains(reply, "done") {
		t.Fatalf("the snooze got %d: %s", code, reply)
	}
	l.awaitProgress()

	// From here on, the old release gets neither a member's directory nor a seat.
	for name, node := range c.nodes {
		node.Kill()
		wantText(t, run(t, false, old, serveArgs(t, node.Data, c.flagsOf(name)...)...), refusal)
		node.Restart()
		c.awaitWhole()
	}
	c.wipe("c", old)
	await(t, "the refusal", func() bool {
		return strings.Contains(c.nodes["c"].Log(), "it has format 2, and this node knows up to 1; upgrade vowq")
	})
	c.wipe("c", current)
	c.lead("c")
	l.finish()
	wantInventory(t, client, want, "old-", "mixed-")
	c.nodes["c"].Kill()
	wantText(t, run(t, false, old, "check", c.nodes["c"].Data), refusal)
}

func TestOldAndNewReleasesFoundAClusterTogether(t *testing.T) {
	old, current := oldRelease(t), harness.Binary(t)
	for founder, programs := range map[string][]string{"old": {old, current, current}, "new": {current, current, old}} {
		t.Run(founder, func(t *testing.T) {
			c := startCluster(t, programs...)
			client := connect(t, c.urls())
			stock(t, client, "")
			want := inventory(t, client, "")
			for name := range c.nodes {
				c.lead(name)
				wantInventory(t, client, want, "")
			}
		})
	}
}
