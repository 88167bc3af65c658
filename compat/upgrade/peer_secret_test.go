package upgrade

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/vowq/vowq/compat/harness"
)

// The release knows one secret, which may have several lines, as `openssl rand -base64 64` gives.
func TestANodeOfTheReleaseTakesPartInARotationOfThePeerSecret(t *testing.T) {
	const old, next = "the old peer secret,\nin two lines\n", "the new peer secret\n"
	dir, peers := t.TempDir(), "a="+harness.Address(t)+",b="+harness.Address(t)
	write := func(node, text string) { check(t, os.WriteFile(filepath.Join(dir, node), []byte(text), 0o600)) }
	write("a", old)
	write("b", old+"also "+next)
	c := &cluster{t: t, nodes: map[string]*harness.Broker{}}
	for name, program := range map[string]string{"a": oldRelease(t), "b": harness.Binary(t)} {
		c.nodes[name] = harness.StartProgram(t, program, "--node", name, "--peers", peers, "--peer-secret-file", filepath.Join(dir, name))
	}
	c.awaitWhole()

	write("b", next+"also "+old)
	c.nodes["b"].Signal(syscall.SIGHUP)
	await(t, "the reload", func() bool { return strings.Contains(c.nodes["b"].Log(), "msg=reloaded") })
	write("a", next)
	c.restart("a", oldRelease(t))
}
