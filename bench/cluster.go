package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

func (b *bench) cluster() {
	three := b.lone()
	three.name, three.promise, three.nodes = "three nodes", "synced on two", 3
	for _, s := range shapes {
		b.compare(s, small, b.lone(), three)
	}
}

func nodeName(i int) string { return string(rune('a' + i)) }

// nodeFlags returns the further flags of each process: none, if it is no cluster.
func (b *bench) nodeFlags(nodes int) (flags [][]string) {
	if nodes == 0 {
		return [][]string{nil}
	}
	secret := filepath.Join(b.dir, "secret")
	check(os.WriteFile(secret, []byte(rand.Text()+rand.Text()), 0o600))
	var peers []string
	for i := range nodes {
		peers = append(peers, nodeName(i)+"="+freeAddress())
	}
	for i := range nodes {
		flags = append(flags, []string{"--node", nodeName(i), "--peers", strings.Join(peers, ","), "--peer-secret-file", secret})
	}
	return flags
}

// leaderOf waits until every node serves.
func leaderOf(nodes []*process) *process {
	for _, p := range nodes {
		p.await(func() { p.call("GET", "/readyz", "") })
	}
	var status struct{ Leader string }
	check(json.Unmarshal(nodes[0].call("GET", "/v1/cluster", ""), &status))
	return nodes[status.Leader[0]-'a']
}

// call is for setting up and looking on, not for timing.
func (p *process) call(method, path, body string) []byte {
	response, err := http.DefaultClient.Do(must(http.NewRequest(method, "http://"+p.http+path, strings.NewReader(body))))
	check(err)
	defer response.Body.Close()
	answer := must(io.ReadAll(response.Body))
	if response.StatusCode/100 != 2 {
		check(fmt.Errorf("%s %s: %s %s", method, path, response.Status, answer))
	}
	return answer
}
