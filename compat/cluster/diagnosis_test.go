package cluster

import (
	"strings"
	"testing"

	"github.com/vowq/vowq"
)

func TestANewLeaderDiagnosesFromTheStateAndNotFromOldCounts(t *testing.T) {
	c := startCluster(t)
	newQueue(t, c.urls(), "q", vowq.Settings{MaxMessages: 3})
	for range 3 {
		run(t, true, c.urls(), "send", "q", "job")
	}
	leader := c.awaitWhole()
	c.nodes[leader].Stop()
	delete(c.nodes, leader)
	for _, node := range c.nodes { // one of them passes the call on
		var reply string
		await(t, "the lack of workers to be found", func() bool {
			_, reply = call("GET", node.URL+"/v1/queues/q", "")
			return strings.Contains(reply, `"code":"no_receivers"`)
		})
		wantText(t, reply, `"code":"full"`, `"code":"stalled"`, `"rates":{"arrived":0,`)
	}
}
