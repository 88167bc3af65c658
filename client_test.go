package vowq_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"reflect"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/broker/brokertest"
	"github.com/vowq/vowq/internal/front/api"
)

// A link joins a client to a real broker without sockets, so that tests run on
// synctest's clock, and loses what they tell it to.
type link struct {
	broker http.Handler

	receiveLag time.Duration // of a receive on its way to the broker
	answerLag  time.Duration // of every answer on its way back

	mu        sync.Mutex
	downUntil time.Time
	loseOK    map[string]int // by the path's last segment: how many more
	proxied   bool           // while it is down, a proxy answers 404
	largest   int64          // of the requests' bodies
}

func (l *link) RoundTrip(r *http.Request) (*http.Response, error) {
	l.mu.Lock()
	down := time.Now().Before(l.downUntil)
	l.loseOK[path.Base(r.URL.Path)]--
	lose := l.loseOK[path.Base(r.URL.Path)] >= 0
	l.largest = max(l.largest, r.ContentLength)
	l.mu.Unlock()
	w := httptest.NewRecorder()
	if down && l.proxied {
		http.NotFound(w, r)
		return w.Result(), nil
	} else if down {
		return nil, errors.New("connection refused")
	}
	if path.Base(r.URL.Path) == "receive" {
		lag(r, l.receiveLag)
	}
	if r.Context().Err() == nil {
		l.broker.ServeHTTP(w, r)
	}
	lag(r, l.answerLag)
	if lose {
		return nil, io.ErrUnexpectedEOF
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return w.Result(), nil
}

func lag(r *http.Request, d time.Duration) {
	select {
	case <-time.After(d):
	case <-r.Context().Done():
	}
}

func (l *link) cutFor(d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.downUntil = time.Now().Add(d)
}

func (l *link) loseOKs(action string, n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.loseOK[action] = n
}

// A rig has the queue "q", through a link that can fail and through one that cannot.
type rig struct {
	*testing.T
	link          *link
	client        *vowq.Client
	queue, direct *vowq.Queue
}

func withRig(t *testing.T, settings vowq.Settings, test func(r *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, link: &link{broker: api.New(brokertest.New(t), api.Options{}), loseOK: map[string]int{}}}
		r.client = r.connect(r.link, vowq.Config{})
		r.queue = r.client.Queue("q")
		r.direct = r.connect(&link{broker: r.link.broker, loseOK: map[string]int{}}, vowq.Config{}).Queue("q")
		r.must(r.queue.Create(t.Context(), settings))
		test(r)
	})
}

func (r *rig) connect(l *link, config vowq.Config) *vowq.Client {
	config.HTTPClient = &http.Client{Transport: l}
	client, err := vowq.NewClient(config)
	r.must(err)
	return client
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) equal(what string, got, want any) {
	r.Helper()
	if !reflect.DeepEqual(got, want) {
		r.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (r *rig) is(err, want error) {
	r.Helper()
	if !errors.Is(err, want) {
		r.Errorf("got %v, want %v", err, want)
	}
}

func (r *rig) send(bodies ...string) {
	r.Helper()
	for _, body := range bodies {
		_, err := r.direct.Send(r.Context(), vowq.Message{Body: []byte(body)})
		r.must(err)
	}
}

func (r *rig) receive(options vowq.ReceiveOptions) vowq.Delivery {
	r.Helper()
	got, err := r.direct.Receive(r.Context(), options)
	if r.must(err); len(got) != 1 {
		r.Fatalf("received %d messages", len(got))
	}
	return got[0]
}

// backlog is "ready/in flight/delayed" once everything has come to rest.
func (r *rig) backlog() string {
	r.Helper()
	synctest.Wait()
	info, err := r.direct.Info(r.Context())
	r.must(err)
	return fmt.Sprintf("%d/%d/%d", info.Ready, info.InFlight, info.Delayed)
}

func TestALostOKMakesNoSecondMessage(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		r.link.loseOKs("batch", 3)
		same := vowq.Message{Body: []byte("same")}
		sent, err := r.queue.SendBatch(r.Context(), []vowq.Message{same, same})
		r.must(err)
		r.equal("backlog", r.backlog(), "2/0/0")

		d := r.receive(vowq.ReceiveOptions{})
		r.equal("id", d.ID, sent[0].ID)
		r.link.loseOKs("delete", 1)
		r.must(r.queue.Delete(r.Context(), d.Receipt))
		r.equal("backlog", r.backlog(), "1/0/0")
	})
}

func TestAMessageArrivesAsItWasSent(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		m := vowq.Message{
			Body: []byte("\xff\x00"), Attributes: map[string]string{"text": "é", "binary": "\xfe"},
			Key: "order-1", Group: "tenant", Delay: 1500 * time.Millisecond,
		}
		sent, err := r.queue.Send(r.Context(), m)
		r.must(err)
		began := time.Now()
		d := r.receive(vowq.ReceiveOptions{Wait: time.Minute, Visibility: time.Hour})
		r.equal("message", vowq.Message{Body: d.Body, Attributes: d.Attributes, Key: d.Key, Group: d.Group, Delay: time.Since(began)}, m)
		r.equal("hold", time.Until(d.Deadline), time.Hour)

		deadline, err := r.queue.Extend(r.Context(), d.Receipt, 0)
		r.must(err)
		r.equal("extension", time.Until(deadline), 30*time.Second)
		r.must(r.queue.Cancel(r.Context(), sent.ID))
		r.is(r.queue.Release(r.Context(), d.Receipt, 0, ""), vowq.ErrHoldLost)
	})
}

// A batch of 32 MiB has to fit the API's 48 MiB of JSON, whatever its bytes.
func TestNoBodyGrowsByHalfOnItsWay(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		quotes := bytes.Repeat([]byte(`"`), 10_000)
		_, err := r.queue.Send(r.Context(), vowq.Message{Body: quotes})
		r.must(err)
		r.equal("body", r.receive(vowq.ReceiveOptions{}).Body, quotes)
		if r.link.largest > 14_000 {
			r.Errorf("%d bytes took a request of %d", len(quotes), r.link.largest)
		}
	})
}

func TestRefusalsMatchTheirErrors(t *testing.T) {
	withRig(t, vowq.Settings{MaxMessages: 1, MaxMessageSize: 10}, func(r *rig) {
		ctx, began := r.Context(), time.Now()
		send := func(queue string, m vowq.Message) error {
			_, err := r.client.Queue(queue).Send(ctx, m)
			return err
		}
		r.is(send("none", vowq.Message{}), vowq.ErrNotFound)
		r.is(send("", vowq.Message{}), vowq.ErrInvalid)
		r.is(send("q", vowq.Message{Body: make([]byte, 11)}), vowq.ErrInvalid)
		r.is(send("q", vowq.Message{Key: "\xff"}), vowq.ErrInvalid)
		r.must(send("q", vowq.Message{}))
		r.is(send("q", vowq.Message{}), vowq.ErrFull)
		r.is(r.queue.Create(ctx, vowq.Settings{MaxMessages: 2}), vowq.ErrConflict)
		r.is(r.queue.Cancel(ctx, ""), vowq.ErrInvalid)
		r.is(r.queue.Cancel(ctx, ".."), vowq.ErrInvalid)
		r.equal("time spent on retries", time.Since(began), time.Duration(0))

		r.link.loseOKs("batch", 1)
		if err := send("q", vowq.Message{}); err == nil || errors.Is(err, vowq.ErrFull) {
			r.Errorf("after an attempt in doubt: %v", err)
		}

		first := r.receive(vowq.ReceiveOptions{})
		r.receive(vowq.ReceiveOptions{Wait: time.Minute})
		r.is(r.queue.Delete(ctx, first.Receipt), vowq.ErrHoldLost)
	})
}

func TestSettingsAreStoredAndChangedOneByOne(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		want := vowq.Settings{
			Visibility: 1, Delay: 2, Retention: 3, KeyWindow: 4, MaxMessageSize: 5, FIFO: true, Paused: true, Rate: 6,
			MaxInFlight: 7, Backoff: 8, MaxBackoff: 9, MaxAttempts: 10, DeadLetter: "q", MaxMessages: 11, MaxBytes: 12,
			GroupRate: 13, GroupMaxInFlight: 14, GroupMaxMessages: 15, StrictPriority: true, History: 16 * time.Second, HistoryMaxBytes: 17 << 20,
			PushURL: "https://example.com/hook", PushHeaders: map[string]string{}, PushTimeout: 18, PushConcurrency: 19,
			Tags: map[string]string{"a": "1", "b": ""},
		}
		ctx, queue := r.Context(), r.client.Queue("a:b#c")
		r.must(queue.Create(ctx, want))
		r.must(queue.Configure(ctx, func(s *vowq.Settings) {
			r.equal("settings", *s, want)
			r.must(queue.Configure(ctx, func(meanwhile *vowq.Settings) { meanwhile.MaxInFlight = 70 }))
			s.Rate = 0
			delete(s.Tags, "a")
		}))
		want.Rate, want.MaxInFlight, want.Tags = 0, 70, map[string]string{"b": ""}
		info, err := queue.Info(ctx)
		r.must(err)
		r.equal("settings", info.Settings, want)
	})
}

func TestTraceContextTravelsFromSendToHandler(t *testing.T) {
	type traceKey struct{}
	withRig(t, vowq.Settings{}, func(r *rig) {
		queue := r.connect(r.link, vowq.Config{
			Inject: func(ctx context.Context, attributes map[string]string) {
				attributes["traceparent"], attributes["own"] = ctx.Value(traceKey{}).(string), "replaced"
			},
			Extract: func(ctx context.Context, attributes map[string]string) context.Context {
				return context.WithValue(ctx, traceKey{}, attributes["traceparent"])
			},
		}).Queue("q")
		attributes := map[string]string{"own": "kept"}
		_, err := queue.Send(context.WithValue(r.Context(), traceKey{}, "00-abc"), vowq.Message{Attributes: attributes})
		r.must(err)
		r.equal("the sender's attributes", len(attributes), 1)

		ctx, stop := context.WithCancel(r.Context())
		r.must(queue.Work(ctx, func(ctx context.Context, d vowq.Delivery) error {
			r.equal("trace", fmt.Sprint(ctx.Value(traceKey{}), " ", d.Attributes["own"]), "00-abc kept")
			stop()
			return nil
		}, vowq.WorkOptions{}))
	})
}
