//go:build namespaces

package cluster

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/compat/harness"
)

var namespaceFaults = flag.Int("namespace-faults", 12, "how many faults five nodes in network namespaces meet; needs root and iproute2")

// hubVariable names the hub to the test's second process, which runs inside it.
const hubVariable = "NAMESPACE_HUB"

var fiveNodes = []string{"a", "b", "c", "d", "e"}

// A network is a namespace for each node, and a hub with a bridge between them. The
// clients are in the hub. Nothing joins it to the machine's own network.
type network struct {
	t   *testing.T
	hub string
}

func (n network) namespace(node string) string { return n.hub + "-" + node }

func addressOf(node string) string { return fmt.Sprint("10.0.0.", 1+slices.Index(fiveNodes, node)) }

func (n network) run(format string, args ...any) {
	n.t.Helper()
	words := strings.Fields(fmt.Sprintf(format, args...))
	if said, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
		n.t.Fatalf("%s: %v\n%s", strings.Join(words, " "), err, said)
	}
}

func (n network) build() {
	add := func(name string) {
		n.run("ip netns add %s", name)
		n.t.Cleanup(func() { n.run("ip netns delete %s", name) })
		n.run("ip -n %s link set lo up", name)
	}
	add(n.hub)
	n.run("ip -n %s link add hub0 address 02:00:00:00:00:01 up type bridge", n.hub)
	n.run("ip -n %s address add 10.0.0.100/24 dev hub0", n.hub)
	for _, node := range fiveNodes {
		add(n.namespace(node))
		n.run("ip -n %s link add to-%s up master hub0 type veth peer name eth0 netns %s", n.hub, node, n.namespace(node))
		n.run("ip -n %s address add %s/24 dev eth0", n.namespace(node), addressOf(node))
		n.run("ip -n %s link set eth0 up", n.namespace(node))
	}
}

// swallow loses what one node sends to another, by addressing its frames to nobody.
// Unlike with a route or a link that is down, neither end is told.
func (n network) swallow(from, to string) (heal func()) {
	n.run("ip -n %s neighbor replace %s lladdr 02:00:00:00:00:ff nud permanent dev eth0", n.namespace(from), addressOf(to))
	return func() { n.run("ip -n %s neighbor delete %s dev eth0", n.namespace(from), addressOf(to)) }
}

func TestFiveNodesInNamespaces(t *testing.T) {
	if hub := os.Getenv(hubVariable); hub != "" {
		network{t, hub}.storm()
		return
	}
	harness.Binary(t) // built while modules can still be fetched
	n := network{t, fmt.Sprint("vowq-test-", os.Getpid())}
	n.build()
	// The second process ends first, so that this one can delete the namespaces.
	limit := 2*patience + time.Duration(*namespaceFaults)*20*time.Second
	inHub := exec.Command("ip", "netns", "exec", n.hub, os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$",
		fmt.Sprint("-test.timeout=", limit), fmt.Sprint("-namespace-faults=", *namespaceFaults))
	inHub.Env, inHub.Stdout, inHub.Stderr = append(os.Environ(), hubVariable+"="+n.hub), t.Output(), t.Output()
	check(t, inHub.Run())
}

func (n network) startCluster() *cluster {
	c := newCluster(n.t)
	var peers []string
	for _, node := range fiveNodes {
		peers = append(peers, node+"="+addressOf(node)+":9325")
	}
	for _, node := range fiveNodes {
		own := []string{"--node", node, "--peers", strings.Join(peers, ","), "--http", addressOf(node) + ":9324", "--nsq-tcp", "off", "--nsq-http", "off"}
		c.nodes[node] = harness.StartUnder(n.t, []string{"ip", "netns", "exec", n.namespace(node)}, slices.Concat(c.flags, own)...)
	}
	c.awaitWhole()
	return c
}

// A fault strikes the leader, who is first in struck, and one other node. It returns what undoes it.
type fault func(struck, rest []string) (heal []func())

func (n network) faults(c *cluster) map[string]fault {
	oneWay := func(from, to []string) (heal []func()) {
		for _, a := range from {
			for _, b := range to {
				heal = append(heal, n.swallow(a, b))
			}
		}
		return heal
	}
	apart := func(struck, rest []string) []func() { return append(oneWay(struck, rest), oneWay(rest, struck)...) }
	kill := func(struck, _ []string) (heal []func()) {
		for _, node := range struck {
			c.nodes[node].Kill()
			heal = append(heal, c.nodes[node].Restart)
		}
		return heal
	}
	return map[string]fault{
		"two are cut off":      apart,
		"two are not heard":    oneWay,
		"two hear nothing":     func(struck, rest []string) []func() { return oneWay(rest, struck) },
		"two are killed":       kill,
		"two lose sight of it": func(struck, rest []string) []func() { return apart(struck[:1], rest[:2]) },
		"two are cut off, and then all are killed": func(struck, rest []string) []func() {
			heal := apart(struck, rest)
			time.Sleep(2 * time.Second)
			for _, restart := range kill(fiveNodes, nil) {
				restart()
			}
			return heal
		},
	}
}

// storm requires sends to be answered during each fault, since each leaves a majority together.
func (n network) storm() {
	c := n.startCluster()
	faults := n.faults(c)
	c.underLoad(func(l *load) {
		for left := *namespaceFaults; left > 0; {
			for name, strike := range faults {
				if left--; left < 0 || n.t.Failed() {
					return
				}
				leader := c.awaitWhole()
				rest := slices.DeleteFunc(slices.Clone(fiveNodes), func(node string) bool { return node == leader })
				rand.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
				l.awaitSends()
				heal := strike([]string{leader, rest[0]}, rest[1:])
				n.t.Logf("%s leads, and %s: sends paused for %v", leader, name, l.awaitSends().Round(time.Millisecond))
				time.Sleep(rand.N(3 * time.Second))
				for _, undo := range heal {
					undo()
				}
			}
		}
	})
}
