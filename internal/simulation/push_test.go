package simulation

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/front/aws/awstest"
	"github.com/vowq/vowq/internal/front/sns"
	"github.com/vowq/vowq/internal/front/sqs"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/service/push"
	"github.com/vowq/vowq/internal/vfs"
)

const (
	siteURL  = "http://127.0.0.1/"
	topicARN = awstest.TopicPrefix + "news"
)

// A site answers at every URL, over pipes in memory, and notes what it gets.
type site struct {
	mu     sync.Mutex
	random *rand.Rand
	posts  []post
}

type post struct {
	path, body, id string
	token          string // of a request for confirmation
	taken          bool
}

func (s *site) dial(context.Context, string, string) (net.Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.random.IntN(20) == 0 {
		return nil, errors.New("connection refused")
	}
	ours, theirs := net.Pipe()
	go s.serve(theirs, s.random.IntN(6) > 0, time.Duration(s.random.IntN(2)*s.random.IntN(900))*time.Millisecond)
	return ours, nil
}

func (s *site) serve(conn net.Conn, takes bool, after time.Duration) {
	defer conn.Close()
	request, err := http.ReadRequest(bufio.NewReader(conn))
	if err != nil {
		return
	}
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return
	}
	envelope := aws.Envelope{Message: string(body)}
	_ = json.Unmarshal(body, &envelope) // a bare body stays as it is
	id := cmp.Or(request.Header.Get("Webhook-Id"), request.Header.Get("X-Amz-Sns-Message-Id"))
	s.mu.Lock()
	s.posts = append(s.posts, post{request.URL.Path[1:], envelope.Message, id, envelope.Token, takes})
	s.mu.Unlock()
	time.Sleep(after)
	status := map[bool]int{true: http.StatusOK, false: http.StatusInternalServerError}[takes]
	_, _ = fmt.Fprintf(conn, "HTTP/1.1 %d X\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", status) // the broker may be gone
}

// A pushWorld has only push at work. Every body is a number that rises with each send.
type pushWorld struct {
	*world
	t    *testing.T
	site site

	subscribers []*subscriber
	owed        map[string][]string // by path, the answered bodies that it has yet to take
	ids         map[string]string   // by body
	bodies      map[string]string   // by id
	latest      map[string]string   // by FIFO group, the body that came last
	taken       map[[2]string]bool  // by path and body
	repeats     int                 // of what had been taken
}

type subscriber struct {
	path, token           string
	asked                 bool // its Subscribe was answered
	confirming, confirmed bool // its token was shown; and that was answered
}

// groupOf spreads the bodies over three groups.
func groupOf(body string) string { return fmt.Sprint("g", body[len(body)-1]%3) }

func (w *pushWorld) ok(err error) bool {
	if err != nil && !w.hasStruck() {
		violate("a sound call was refused: %v", err)
	}
	return err == nil
}

func (w *pushWorld) callSNS(action string, pairs ...string) (awstest.Reply, bool) {
	client := awstest.Client{T: w.t, Front: aws.NewHandler(sqs.New(w.broker, aws.Config{}), sns.New(w.broker), aws.Options{})}
	reply := client.SNS(action, pairs...)
	return reply, reply.Code == http.StatusOK || w.ok(errors.New(reply.Body.String()))
}

// prepare makes what is missing, and reports whether the broker lived through that.
func (w *pushWorld) prepare() bool {
	for _, name := range []string{"hooks", "ordered"} {
		settings := queue.DefaultSettings()
		settings.PushURL, settings.FIFO = siteURL+name, name == "ordered"
		settings.PushTimeout, settings.Backoff, settings.MaxBackoff = time.Second, time.Second/4, time.Second
		if _, _, err := w.broker.Create(queue.Queue, name, settings); !w.ok(err) {
			return false
		}
	}
	if _, answered := w.callSNS("CreateTopic", "Name", "news"); !answered {
		return false
	}
	topic, err := w.broker.Info(queue.Topic, "news")
	if !w.ok(err) {
		return false
	}
	for _, s := range w.subscribers {
		i := slices.IndexFunc(topic.Owned, func(q queue.OwnedQueue) bool { return q.PushURL == siteURL+s.path })
		if subscribed := i >= 0 && topic.Owned[i].Subscribed; s.asked && i < 0 || s.confirmed && !subscribed || subscribed && !s.confirming {
			violate("%+v is not among the topic's %+v", *s, topic.Owned)
		}
	}
	return true
}

func (w *pushWorld) nextBody() string {
	w.sent++
	return fmt.Sprintf("m%06d", w.sent)
}

func (w *pushWorld) name(body, id string) {
	if id == "" || cmp.Or(w.ids[body], id) != id || cmp.Or(w.bodies[id], body) != body {
		violate("%s has the id %q, but had %q, and that id was %q's", body, id, w.ids[body], w.bodies[id])
	}
	w.ids[body], w.bodies[id] = id, body
}

func (w *pushWorld) send() {
	name, body := pick(w.world, "hooks", "ordered", "ordered"), w.nextBody()
	if sent, err := w.broker.Send(queue.Queue, name, queue.Message{Body: []byte(body), Group: groupOf(body)}); w.ok(err) {
		w.owed[name] = append(w.owed[name], body)
		w.name(body, sent[0].ID.String())
	}
}

func (w *pushWorld) publish() {
	body := w.nextBody()
	if reply, answered := w.callSNS("Publish", "TopicArn", topicARN, "Message", body); answered {
		w.name(body, reply.Get("MessageId"))
		for _, s := range w.subscribers {
			if s.confirmed {
				w.owed[s.path] = append(w.owed[s.path], body)
			}
		}
	}
}

// subscribe gives only the first URL envelopes, since signing is slow.
func (w *pushWorld) subscribe() {
	if len(w.subscribers) == 6 {
		return
	}
	s := &subscriber{path: fmt.Sprint("subscriber", len(w.subscribers))}
	attributes := awstest.Entries("RawMessageDelivery", fmt.Sprint(len(w.subscribers) > 0),
		"DeliveryPolicy", `{"healthyRetryPolicy":{"numRetries":100,"minDelayTarget":1,"maxDelayTarget":1}}`)
	w.subscribers = append(w.subscribers, s)
	_, s.asked = w.callSNS("Subscribe", append(attributes, "TopicArn", topicARN, "Protocol", "http", "Endpoint", siteURL+s.path)...)
}

func (w *pushWorld) confirm() {
	w.audit()
	for _, s := range w.subscribers {
		if s.token != "" && !s.confirmed {
			s.confirming = true
			_, s.confirmed = w.callSNS("ConfirmSubscription", "TopicArn", topicARN, "Token", s.token)
		}
	}
}

// audit goes through the requests that have come since it last ran.
func (w *pushWorld) audit() {
	w.site.mu.Lock()
	posts := w.site.posts
	w.site.posts = nil
	w.site.mu.Unlock()
	for _, p := range posts {
		if i := slices.IndexFunc(w.subscribers, func(s *subscriber) bool { return s.path == p.path }); p.token != "" {
			w.subscribers[i].token = cmp.Or(w.subscribers[i].token, p.token)
			continue
		} else if i >= 0 && !w.subscribers[i].confirming {
			violate("%s gets %s before it has confirmed", p.path, p.body)
		}
		if w.name(p.body, p.id); p.path == "ordered" {
			w.checkOrder(p.body)
		}
		if w.taken[[2]string{p.path, p.body}] {
			w.repeats++
		}
		if p.taken {
			w.taken[[2]string{p.path, p.body}] = true
			w.owed[p.path] = slices.DeleteFunc(w.owed[p.path], func(body string) bool { return body == p.body })
		}
	}
}

func (w *pushWorld) checkOrder(body string) {
	group := groupOf(body)
	if body < w.latest[group] {
		violate("%s is posted after %s", body, w.latest[group])
	}
	w.latest[group] = body
	if i := slices.IndexFunc(w.owed["ordered"], func(earlier string) bool { return groupOf(earlier) == group && earlier < body }); i >= 0 {
		violate("%s is posted before %s has been taken", body, w.owed["ordered"][i])
	}
}

func (w *pushWorld) withPushRunning(story func()) {
	poster := &sns.Poster{Broker: w.broker}
	stop := push.Start(w.broker, slog.New(slog.DiscardHandler), push.Options{
		Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, Dial: w.site.dial,
		ProtocolOf: func(r *queue.PushRequest) push.Protocol {
			if poster.Serves(r) {
				return poster
			}
			return nil
		},
	})
	defer w.pass(time.Second) // for the site's slow answers
	defer stop(0)
	story()
}

func (w *pushWorld) life() {
	wait := func() { w.pass(w.somePeriod()) }
	for range 40 {
		w.arm(1+w.random.IntN(pick(w.world, 40, 150, 400)), pick(w.world, vfs.Cut, vfs.Cut, vfs.Kill, vfs.Fail))
		if w.start(); !w.prepare() {
			w.end(true)
			continue
		}
		w.withPushRunning(func() {
			if w.random.IntN(4) == 0 {
				w.subscribe()
			}
			for steps := w.random.IntN(30); steps > 0 && !w.hasStruck(); steps-- {
				pick(w.world, w.send, w.send, w.send, w.publish, w.confirm, w.checkpoint, wait, wait, synctest.Wait)()
			}
			w.end(w.random.IntN(3) > 0)
		})
		w.audit()
		w.pass(pick(w.world, 0, 30*time.Second))
	}
	w.arm(0, vfs.None)
	w.start()
	w.prepare()
	w.withPushRunning(func() {
		w.pass(3 * time.Hour) // a request for confirmation backs off up to an hour
		w.confirm()
		w.publish()
		w.pass(10 * time.Minute)
	})
	w.audit()
	for path, bodies := range w.owed {
		if len(bodies) > 0 {
			violate("%s never takes %.50s", path, strings.Join(bodies, " "))
		}
	}
	for _, s := range w.subscribers {
		if s.asked && !s.confirmed {
			violate("%s is never asked to confirm", s.path)
		}
	}
}

func TestPushThroughCrashes(t *testing.T) {
	var taken, repeats, subscribers int
	for seed, played := *firstSeed, 0; played <= *crashes/8; seed++ {
		err := inWorld(t, seed, func(machine *world) {
			w := &pushWorld{
				world: machine, t: t, site: site{random: rand.New(rand.NewPCG(seed, 1))}, owed: map[string][]string{},
				ids: map[string]string{}, bodies: map[string]string{}, latest: map[string]string{}, taken: map[[2]string]bool{},
			}
			w.life()
			played, taken, repeats, subscribers = played+w.crashes, taken+len(w.taken), repeats+w.repeats, subscribers+len(w.subscribers)
		})
		if err != nil {
			t.Fatalf("%v\nrepeat: go test ./internal/simulation -run %s -seed %d -crashes 1", err, t.Name(), seed)
		}
	}
	if t.Logf("%d messages taken, %d repeated, %d URLs subscribed", taken, repeats, subscribers); taken == 0 || repeats == 0 || subscribers == 0 {
		t.Error("the run checked too little")
	}
}
