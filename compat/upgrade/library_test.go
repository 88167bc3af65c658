package upgrade

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
)

func TestSharedRequestsStoreNothingTwiceThroughKills(t *testing.T) {
	for name, programs := range map[string][]string{
		"the release":   {oldRelease(t), oldRelease(t), oldRelease(t)},
		"this checkout": {harness.Binary(t), harness.Binary(t), harness.Binary(t), harness.Binary(t)},
		"an upgrade":    {oldRelease(t), harness.Binary(t), harness.Binary(t)},
	} {
		t.Run(name, func(t *testing.T) {
			broker := harness.StartProgram(t, programs[0])
			q := create(t, connect(t, broker.URL), "q", vowq.Settings{Visibility: time.Hour})
			var ids sync.Map // by body
			var sent atomic.Int64
			var stop atomic.Bool
			var senders sync.WaitGroup
			defer senders.Wait()
			defer stop.Store(true)
			for sender := range 32 {
				senders.Go(func() {
					var body []byte // reused
					for i := 0; !stop.Load(); i++ {
						body = fmt.Append(body[:0], sender, i)
						answer, err := q.Send(t.Context(), vowq.Message{Body: body})
						if err != nil {
							t.Error(err)
							return
						}
						ids.Store(string(body), answer.ID)
						sent.Add(1)
					}
				})
			}
			sendMore := func() {
				enough := sent.Load() + 1000
				await(t, "more sends", func() bool { return sent.Load() > enough || t.Failed() })
			}
			for _, broker.Program = range programs[1:] {
				sendMore()
				broker.Kill()
				broker.Restart()
			}
			sendMore()
			stop.Store(true)
			senders.Wait()

			info, err := q.Info(t.Context())
			if check(t, err); int64(info.Ready) != sent.Load() {
				t.Fatalf("%d messages are stored for %d sends", info.Ready, sent.Load())
			}
			for left := info.Ready; left > 0; {
				got, err := q.Receive(t.Context(), vowq.ReceiveOptions{Max: vowq.MaxBatch})
				check(t, err)
				for _, d := range got {
					if id, _ := ids.LoadAndDelete(string(d.Body)); id != d.ID {
						t.Fatalf("%q has the id %s, and its sender was told %v", d.Body, d.ID, id)
					}
				}
				left -= max(len(got), 1)
			}
		})
	}
}

// One address leads to this checkout's broker and then to the release's, as when
// the leader of a half-upgraded cluster changes.
func TestTheLibraryWorksAFIFOQueueOfTheReleaseAfterOneOfThisCheckout(t *testing.T) {
	const groups, each = 8, 10
	broker := harness.Start(t)
	client := connect(t, broker.URL)
	hold(t, create(t, client, "q", vowq.Settings{}), vowq.Message{})
	broker.Kill()
	broker.Program, broker.Data = oldRelease(t), t.TempDir()
	broker.Restart()

	q := create(t, client, "q", vowq.Settings{FIFO: true})
	var senders sync.WaitGroup
	for group := range groups {
		senders.Go(func() {
			for i := range each {
				if _, err := q.Send(t.Context(), vowq.Message{Body: []byte{byte(group), byte(i)}, Group: fmt.Sprint(group)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	senders.Wait()
	ctx, stop := context.WithTimeout(t.Context(), patience)
	defer stop()
	var next [groups]atomic.Int64
	var handled atomic.Int64
	check(t, q.Work(ctx, func(_ context.Context, d vowq.Delivery) error {
		if want := next[d.Body[0]].Add(1) - 1; want != int64(d.Body[1]) {
			t.Errorf("group %s: message %d came in place of %d", d.Group, d.Body[1], want)
		}
		if handled.Add(1) == groups*each {
			stop()
		}
		return nil
	}, vowq.WorkOptions{Concurrency: 20, Logger: slog.New(slog.DiscardHandler)}))
	info, err := q.Info(t.Context())
	if check(t, err); handled.Load() != groups*each || info.Ready+info.InFlight > 0 {
		t.Errorf("handled %d, and left %+v", handled.Load(), info)
	}
}
