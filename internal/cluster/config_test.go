package cluster

import (
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/cluster/transport"
)

func TestConfigCheck(t *testing.T) {
	secret := []byte(strings.Repeat("s", transport.MinSecretSize))
	for want, c := range map[string]Config{
		"include this node": {Name: "x", Peers: []Peer{{"a", "h:1"}}, Secret: secret},
		"not two nodes":     {Name: "a", Peers: []Peer{{"a", "h:1"}, {"b", "h:1"}}, Secret: secret},
		"HOST:PORT":         {Name: "a", Peers: []Peer{{"a", "h:0"}}, Secret: secret},
		"a node's name":     {Name: "a b", Peers: []Peer{{"a b", "h:1"}}, Secret: secret},
		"at most 9":         {Name: "a", Peers: make([]Peer, 10), Secret: secret},
		"at least 16":       {Name: "a", Peers: []Peer{{"a", "[::1]:1"}}, Secret: secret[1:]},
	} {
		wantError(t, c.Check(), want)
	}
}
