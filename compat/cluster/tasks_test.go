package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/vowq/vowq"
)

type task struct {
	Status       string
	Total, Moved int
}

func TestAFilteredRedriveAndAReplayOutliveTheirLeaders(t *testing.T) {
	const each = 600 // of the groups "acme" and "other"
	ctx, c := t.Context(), startCluster(t)
	queues := map[string]*vowq.Queue{}
	for _, name := range []string{"dead", "done", "redriven", "replayed"} {
		queues[name] = newQueue(t, c.urls(), name, vowq.Settings{HistoryBodies: true})
	}
	messages := make([]vowq.Message, 2*each)
	for i := range messages {
		messages[i] = vowq.Message{Body: fmt.Append(nil, i), Group: []string{"acme", "other"}[i%2]}
	}
	for _, name := range []string{"dead", "done"} {
		for _, half := range [][]vowq.Message{messages[:each], messages[each:]} {
			_, err := queues[name].SendBatch(ctx, half)
			check(t, err)
		}
	}
	done := func(context.Context, vowq.Delivery) error { return nil }
	check(t, queues["done"].Work(ctx, done, vowq.WorkOptions{Concurrency: 100, UntilIdle: true}))

	node := c.follower()
	for path, to := range map[string]string{"dead/redrive": "redriven", "done/replay": "replayed"} {
		code, reply := call("POST", node.URL+"/v1/queues/"+path, fmt.Sprintf(`{"to": %q, "rate": 100, "filter": {"group": "acme"}}`, to))
		if code != http.StatusAccepted {
			t.Fatalf("%s: %d %s", path, code, reply)
		}
	}
	// During an election a node may not answer, which leaves a task zero.
	progress := func() (redrive, replay task) {
		var info struct{ Redrives, Replays [1]task }
		_, reply := call("GET", node.URL+"/v1/queues/dead", "")
		_ = json.Unmarshal([]byte(reply), &info)
		redrive = info.Redrives[0]
		_, reply = call("GET", node.URL+"/v1/queues/done", "")
		_ = json.Unmarshal([]byte(reply), &info)
		return redrive, info.Replays[0]
	}
	await(t, "both to be under way", func() bool {
		redrive, replay := progress()
		return redrive.Moved > 20 && replay.Moved > 20
	})
	leader := c.nodes[c.awaitWhole()]
	if redrive, replay := progress(); redrive.Status == "completed" || replay.Status == "completed" {
		t.Fatalf("one has ended before the election: %+v, %+v", redrive, replay)
	}
	leader.Kill()
	leader.Restart()
	leader = c.nodes[c.awaitWhole()]
	leader.Stop()
	leader.Restart()
	await(t, "both to end", func() bool {
		redrive, replay := progress()
		return redrive.Status == "completed" && replay.Status == "completed"
	})
	if redrive, replay := progress(); redrive != (task{"completed", each, each}) || replay != redrive {
		t.Errorf("the redrive is %+v, and the replay %+v", redrive, replay)
	}

	for name, first := range map[string]int{"dead": 1, "redriven": 0, "replayed": 0} {
		copies := map[string]int{}
		for m, err := range queues[name].Find(ctx, vowq.Filter{}) {
			if check(t, err); (m.ReplayOf != "") != (name == "replayed") {
				t.Fatalf("%s has %q as a replay of %q", name, m.Body, m.ReplayOf)
			}
			copies[string(m.Body)]++
		}
		for n := first; n < 2*each; n += 2 {
			if got := copies[fmt.Sprint(n)]; got != 1 || len(copies) != each {
				t.Fatalf("%s has %d copies of message %d, among %d different ones", name, got, n, len(copies))
			}
		}
	}
}
