package nsq_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/nsqio/go-nsq"

	"github.com/vowq/vowq/compat/harness"
)

func TestKillLosesNothingAndDeliversNothingEarly(t *testing.T) {
	t.Parallel()
	const single, batched, deferred, held = 1000, 2000, 200, 100
	const hidden = 6 * time.Second
	b, channels := harness.Start(t), []string{"a", "b", "c"}
	for _, path := range []string{"/topic/create?", "/channel/create?channel=a&", "/channel/create?channel=b&", "/channel/create?channel=c&"} {
		if got := read(http.Post("http://"+b.NSQHTTP+path+"topic=t", "", nil)); got != "200 " {
			t.Fatal(got)
		}
	}
	p, answers := newProducer(t, b), make(chan *nsq.ProducerTransaction, single+deferred)
	await := func(n int) {
		for range n {
			check((<-answers).Error)
		}
	}
	for i := range single {
		check(p.PublishAsync("t", fmt.Appendf(nil, "single %d", i), answers))
	}
	await(single)
	var batch [][]byte
	for i := range batched {
		batch = append(batch, fmt.Appendf(nil, "batched %d", i))
	}
	check(p.MultiPublish("t", batch))

	due := map[string]time.Time{} // by channel and body
	earliest := time.Now().Add(hidden)
	holder := consume(t, b, "t", "a", "max_in_flight", held, "msg_timeout", hidden)
	for range held {
		due["a"+string(holder.next().Body)] = earliest
	}
	// The OKs of these also say that the deliveries before them are on disk.
	for i := range deferred {
		body := fmt.Sprint("deferred ", i)
		for _, channel := range channels {
			due[channel+body] = time.Now().Add(hidden)
		}
		check(p.DeferredPublishAsync("t", hidden, []byte(body), answers))
	}
	await(deferred)
	b.Kill()
	holder.Stop()
	b.Restart()

	var draining sync.WaitGroup
	for _, channel := range channels {
		draining.Go(func() {
			t.Run(channel, func(t *testing.T) {
				c, seen := consume(t, b, "t", channel), map[string]bool{}
				for len(seen) < single+batched+deferred {
					m := c.next()
					if early := time.Until(due[channel+string(m.Body)]); early > 0 || seen[string(m.Body)] {
						t.Errorf("%q came %s early, or twice", m.Body, early)
					}
					seen[string(m.Body)] = true
					m.Finish()
				}
				awaitQueue(t, native(t, b, "").Queue("t:"+channel), isEmpty)
			})
		})
	}
	draining.Wait()
}
