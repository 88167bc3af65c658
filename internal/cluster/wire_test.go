package cluster

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

// Nodes of different releases work together, so a renamed field must keep its key.
func TestWhatNodesSayKeepsItsKeys(t *testing.T) {
	const leaders = `[{"id":1,"term":2,"after":3,"start":4}]`
	for text, into := range map[string]any{
		`{"kind":"seat","cluster":1,"knows":2,"name":"a","address":"h:1","id":3,"index":4,"position":5,"size":6,"purpose":"nsq",` +
			`"resume":true,"pings":true}`: new(request),

		`{"error":"e","cause":"refused","greeting":{"name":"a","state":"member","store":1,"peers":["a"],"roster":{"cluster":1,` +
			`"version":2,"forming":true,"seats":[{"name":"a","address":"h:1","id":3,"voter":true,"former":["h:2"]}],` +
			`"format":2,"lineage":` + leaders + `}},"index":4,"resume":true,"pings":true}`: new(reply),

		`{"room":[1,2],"knows":2,"version":"v1","wants_lineage":true,"unapplied":7,"received":8,"lineage":` + leaders +
			`,"term":3,"serving":true,"stalled":true,"clock":4,` +
			`"keep":5,"members":[{"name":"a","address":"h:1","role":"voter","reachable":true,"lag":6,"version":"v1","format":2}]}`: new(peerStatus),
	} {
		if err := json.NewDecoder(strings.NewReader(text)).Decode(into); err != nil {
			t.Fatal(err)
		}
		if again, err := json.Marshal(into); err != nil || !bytes.Equal(again, []byte(text)) {
			t.Errorf("%s\nbecame %s (%v)", text, again, err)
		}
	}
}
