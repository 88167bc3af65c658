package console_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vowq/vowq/compat/harness"
)

func TestALoneBrokerSaysSo(t *testing.T) {
	p := open(t, start(t, "").URL, "#/cluster")
	p.see("h1", "This broker runs alone")
	p.seeNo("#outage p", "")
}

func TestAClusterShowsTheNodesThatItLoses(t *testing.T) {
	t.Parallel()
	secretFile := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(secretFile, []byte(strings.Repeat("secret", 8)), 0o600); err != nil {
		t.Fatal(err)
	}
	peers := fmt.Sprintf("a=%s,b=%s,c=%s", harness.Address(t), harness.Address(t), harness.Address(t))
	node := func(name string) *harness.Broker {
		return harness.Start(t, "--node", name, "--peers", peers, "--peer-secret-file", secretFile)
	}
	a, b, c := node("a"), node("b"), node("c")

	p := open(t, c.URL, "#/cluster")
	p.see("h1", "The cluster serves, and can lose 1 node")
	p.see("td", "Leader", "Voter")
	a.Kill()
	p.see("h1", "stops if it loses another node")
	p.see(`tr[data-key="a"]`, "Out of reach")
	p.press("nav a", "Queues")
	p.see("#outage", "Out of reach: a.")
	p.see("h1", "0 queues")
	b.Kill()
	p.see("#outage", "Node c knows no leader")

	p.press("nav a", "Cluster")
	p.see("h1", "This node cannot serve")
	c.Kill()
	p.hurry()
	p.see("h1", "Node c does not answer")
	p.see(`.stale tr[data-key="b"]`, "Out of reach")
}
