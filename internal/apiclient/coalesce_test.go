package apiclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker/brokertest"
	"github.com/vowq/vowq/internal/front/api"
	"github.com/vowq/vowq/internal/wire"
	"github.com/vowq/vowq/internal/wire/compact"
)

// trip is how long a request takes, so that callers meet on synctest's clock.
const trip = time.Millisecond

// A fate is what happens to one request. deliver hands it to the broker.
type fate func(r *http.Request, deliver func() *http.Response) (*http.Response, error)

func answerLost(_ *http.Request, deliver func() *http.Response) (*http.Response, error) {
	_ = deliver().Body.Close()
	return nil, io.ErrUnexpectedEOF
}

func requestLost(*http.Request, func() *http.Response) (*http.Response, error) {
	return nil, io.ErrUnexpectedEOF
}

// older is a release that reads every body as JSON, and answers in JSON.
func older(request *http.Request, deliver func() *http.Response) (*http.Response, error) {
	saved := request.Header
	defer func() { request.Header = saved }()
	request.Header = http.Header{}
	return deliver(), nil
}

func frozen(r *http.Request, _ func() *http.Response) (*http.Response, error) {
	<-r.Context().Done()
	return nil, context.Cause(r.Context())
}

// A rig joins a client to a real broker with the queue "q", without sockets.
type rig struct {
	*testing.T
	client *Client
	broker http.Handler

	mu       sync.Mutex
	requests []*http.Request
	fateOf   func(n int, r *http.Request) fate // of the nth request, from 0; nil lets it pass
}

func withRig(t *testing.T, settings string, test func(r *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, broker: api.New(brokertest.New(t), api.Options{})}
		r.client, _ = New(Options{URL: "a,b", HTTP: &http.Client{Transport: r}, Binary: true})
		r.admin(http.MethodPut, settings)
		test(r)
		time.Sleep(time.Second) // for the requests that everyone has left
		synctest.Wait()
		if n := len(r.client.sends.lanes) + len(r.client.deletes.lanes) + len(r.client.extensions.lanes); n > 0 {
			t.Errorf("%d lanes are left", n)
		}
	})
}

func (r *rig) admin(method, settings string) {
	w := httptest.NewRecorder()
	if r.broker.ServeHTTP(w, httptest.NewRequest(method, "/v1/queues/q", strings.NewReader(settings))); w.Code >= 300 {
		r.Error(w.Body)
	}
}

func (r *rig) RoundTrip(request *http.Request) (*http.Response, error) {
	r.mu.Lock()
	var happens fate
	if r.fateOf != nil {
		happens = r.fateOf(len(r.requests), request)
	}
	r.requests = append(r.requests, request)
	r.mu.Unlock()
	time.Sleep(trip)
	deliver := func() *http.Response {
		w := httptest.NewRecorder()
		r.broker.ServeHTTP(w, request)
		return w.Result()
	}
	if happens != nil {
		return happens(request, deliver)
	}
	return deliver(), nil
}

func (r *rig) plan(fates ...fate) {
	r.requests, r.fateOf = nil, func(n int, _ *http.Request) fate {
		if n < len(fates) {
			return fates[n]
		}
		return nil
	}
}

func message(body, group string) wire.Message {
	return wire.Draft{Body: []byte(body), Group: group}.Message()
}

type outcome struct {
	wire.Sent
	err error
}

// start sends in the background, and returns once the call waits.
func (r *rig) start(ctx context.Context, m wire.Message) <-chan outcome {
	done := make(chan outcome, 1)
	go func() {
		sent, err := r.client.Send(ctx, wire.Queues, "q", m)
		done <- outcome{sent, err}
	}()
	synctest.Wait()
	return done
}

// share sends "lead" in request 0, and the messages together in request 1.
func (r *rig) share(messages ...wire.Message) (outcomes []outcome) {
	calls := []<-chan outcome{r.start(r.Context(), message("lead", "lead"))}
	for _, m := range messages {
		calls = append(calls, r.start(r.Context(), m))
	}
	for _, call := range calls {
		outcomes = append(outcomes, <-call)
	}
	return outcomes[1:]
}

// drain receives all that is ready, by body, and fails if a body or a key is there twice.
func (r *rig) drain() map[string]wire.Delivery {
	r.plan()
	stored, keys := map[string]wire.Delivery{}, map[string]bool{}
	for {
		got, err := r.client.ReceiveToEnd(r.Context(), Receive{Queue: "q", Query: url.Values{"max": {"1000"}}})
		if err != nil {
			r.Fatal(err)
		}
		if len(got.Messages) == 0 {
			return stored
		}
		for _, d := range got.Messages {
			body, _ := d.Bytes()
			if _, twice := stored[string(body)]; twice || keys[d.Key] || d.Key == "" {
				r.Errorf("%.20q or its key %q is stored twice", body, d.Key)
			}
			stored[string(body)], keys[d.Key] = d, true
		}
	}
}

// verdicts checks each outcome against what is stored, and puts it in a word.
func (r *rig) verdicts(messages []wire.Message, outcomes []outcome) string {
	var words []string
	stored := r.drain()
	for i, o := range outcomes {
		d, found := stored[string(messages[i].BodyBase64)]
		refusal, refused := errors.AsType[*wire.Error](o.err)
		switch {
		case o.err == nil && d.ID != o.ID, refused && refusal.Code == wire.QueueFull && found:
			r.Errorf("message %d was answered %+v, and is stored as %q", i, o, d.ID)
		case o.err == nil:
			words = append(words, "ok")
		case refused:
			words = append(words, string(refusal.Code))
		default:
			words = append(words, "doubt")
		}
	}
	return strings.Join(words, " ")
}

func TestALoneCallerWaitsForNobodyAndOthersShareARequest(t *testing.T) {
	withRig(t, `{}`, func(r *rig) {
		began := time.Now()
		if <-r.start(r.Context(), message("alone", "")); time.Since(began) != trip {
			t.Errorf("a lone send took %v", time.Since(began))
		}
		var messages []wire.Message
		for i := range 1500 {
			messages = append(messages, message(fmt.Sprint(i), ""))
		}
		r.plan()
		outcomes := r.share(messages...)
		if len(r.requests) != 3 || r.requests[1].Header.Get("Content-Type") != compact.ContentType {
			t.Errorf("%d requests, the second with %v", len(r.requests), r.requests[1].Header)
		}
		prefix := r.requests[1].Header.Get(wire.RequestKeyHeader)
		if key := r.drain()["7"].Key; outcomes[7].err != nil || key != prefix+"7" || !wire.IsGeneratedKey(key) {
			t.Errorf("key %q in request %q: %v", key, prefix, outcomes[7].err)
		}
	})
}

func TestASharedRequestAnswersEachMessageOnItsOwn(t *testing.T) {
	keyed, timed := message("keyed", ""), message("timed", "")
	keyed.Key, timed.At = "mine", wire.UTC(time.Unix(1, 0))
	mixed := []wire.Message{keyed, message("long one", "a"), timed, message("b", ""), message("cc", "c")}
	large := []wire.Message{message("over the size limit", ""), message("aa", ""), keyed, message("b", "")}
	full := []wire.Message{message("a", ""), message("full", "lead"), keyed, message("bb", "b")}
	fullFirst := []wire.Message{message("f", "lead"), message("larger", ""), keyed}
	for name, c := range map[string]struct {
		messages []wire.Message
		fates    []fate
		want     string
		requests int
	}{
		"lost answers":                {mixed, []fate{nil, answerLost, answerLost}, "ok ok ok ok ok", 4},
		"too large":                   {large, nil, "too_large ok ok ok", 6},
		"a full group":                {full, nil, "ok queue_full ok ok", 4},
		"too large, in doubt":         {large, []fate{nil, answerLost}, "too_large ok ok ok", 7},
		"a full group, in doubt":      {full, []fate{nil, requestLost}, "ok doubt ok ok", 7},
		"the first refused, in doubt": {fullFirst, []fate{nil, requestLost}, "doubt doubt ok", 5},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, `{"max_message_size": 10, "group_max_messages": 1}`, func(r *rig) {
				r.plan(c.fates...)
				outcomes := r.share(c.messages...)
				requests := len(r.requests)
				if got := r.verdicts(c.messages, outcomes); got != c.want || requests > c.requests {
					t.Errorf("got %q in %d requests, want %q in %d", got, requests, c.want, c.requests)
				}
			})
		})
	}
}

func TestARefusalOfWhatIsAlreadyStoredMakesNoSecondCopy(t *testing.T) {
	withRig(t, `{}`, func(r *rig) {
		r.plan(nil, func(request *http.Request, deliver func() *http.Response) (*http.Response, error) {
			defer r.admin(http.MethodPatch, `{"max_message_size": 3}`)
			return answerLost(request, deliver)
		})
		messages := []wire.Message{message("large", ""), message("a", ""), message("b", "")}
		if got := r.verdicts(messages, r.share(messages...)); got != "doubt ok doubt" {
			t.Error(got)
		}
	})
}

func TestAnAttemptThatArrivesAfterTheRefusalMakesNoSecondCopy(t *testing.T) {
	withRig(t, `{"max_message_size": 4}`, func(r *rig) {
		var late func() *http.Response
		r.plan(nil, func(_ *http.Request, deliver func() *http.Response) (*http.Response, error) {
			late = deliver
			return nil, io.ErrUnexpectedEOF
		})
		messages := []wire.Message{message("large", ""), message("a", ""), message("b", "")}
		outcomes := r.share(messages...)
		r.admin(http.MethodPatch, `{"max_message_size": 100}`)
		if err := late().Body.Close(); err != nil || r.verdicts(messages, outcomes) != "too_large ok ok" {
			t.Errorf("%+v", outcomes)
		}
	})
}

func TestAnEndedContextTouchesNoOtherCallAndFreesItsBuffer(t *testing.T) {
	withRig(t, `{}`, func(r *rig) {
		r.plan(nil, older, requestLost) // the turn to JSON reads the bodies once more
		early, endEarly := context.WithCancel(r.Context())
		late, endLate := context.WithTimeout(r.Context(), trip*3/2)
		defer endLate()
		reused := message("left late", "")
		r.start(r.Context(), message("lead", ""))
		leftEarly, leftLate, stays := r.start(early, message("left early", "")), r.start(late, reused), r.start(r.Context(), message("stays", ""))
		endEarly()
		if a, b := <-leftEarly, <-leftLate; !errors.Is(a.err, context.Canceled) || !errors.Is(b.err, context.DeadlineExceeded) {
			t.Errorf("got %v and %v", a.err, b.err)
		}
		clear(reused.BodyBase64)
		answer := <-stays
		if stored := r.drain(); len(stored) != 3 || stored["stays"].ID != answer.ID || stored["left late"].ID == "" {
			t.Errorf("%+v; stored: %v", answer, stored)
		}
	})
}

func TestAStuckRequestHoldsUpNobodyAndEndsWithItsLastCaller(t *testing.T) {
	withRig(t, `{}`, func(r *rig) {
		r.plan(frozen, frozen)
		lead, endLead := context.WithCancel(r.Context())
		short, end := context.WithTimeout(r.Context(), time.Second)
		defer end()
		r.start(lead, message("stuck", ""))
		stuck := r.start(short, message("stuck too", ""))
		time.Sleep(2 * maxQueueing)
		began := time.Now()
		if o := <-r.start(r.Context(), message("passes", "")); o.err != nil || time.Since(began) != maxQueueing+trip {
			t.Errorf("%v after %v", o.err, time.Since(began))
		}
		endLead()
		<-stuck
		synctest.Wait()
		if <-r.start(r.Context(), message("next", "")); r.requests[3].URL.Host != "b" {
			t.Error("callers with short deadlines did not leave the frozen node")
		}
	})
}

func TestDeletesAndExtensionsShareRequestsAndKeepTheirOwnAnswers(t *testing.T) {
	withRig(t, `{}`, func(r *rig) {
		for i := range 50 {
			<-r.start(r.Context(), message(fmt.Sprint(i), ""))
		}
		held := r.drain()
		for _, verb := range []string{"extend", "delete", "delete beside a bad receipt"} {
			r.plan()
			var callers sync.WaitGroup
			for body, d := range held {
				callers.Go(func() {
					visibility, began := time.Duration(len(body))*time.Hour, time.Now()
					if verb == "extend" {
						if deadline, err := r.client.Extend(r.Context(), "q", d.Receipt, visibility); err != nil || deadline.Sub(began).Round(time.Second) != visibility {
							t.Errorf("extended by %v until %v: %v", visibility, deadline, err)
						}
					} else if err := r.client.Delete(r.Context(), "q", d.Receipt); err != nil {
						t.Error(err)
					}
				})
			}
			if synctest.Wait(); strings.Contains(verb, "bad") && !hasCode(r.client.Delete(r.Context(), "q", "bad"), wire.Invalid) {
				t.Error("a bad receipt passed")
			}
			if callers.Wait(); !strings.Contains(verb, "bad") && len(r.requests) > 4 {
				t.Errorf("%s took %d requests", verb, len(r.requests))
			}
		}
		if time.Sleep(3 * time.Hour); len(r.drain()) > 0 {
			t.Error("deleted messages came again")
		}
	})
}

func TestTheClientFollowsTheBrokerBetweenBinaryAndJSON(t *testing.T) {
	withRig(t, `{}`, func(r *rig) {
		r.plan(nil, nil, older, older, older, nil, nil)
		for i := range 6 {
			if o := <-r.start(r.Context(), message(fmt.Sprint(i), "")); o.err != nil || o.Repeat {
				t.Errorf("send %d: %+v", i, o)
			}
		}
		var types []string
		for _, request := range r.requests {
			types = append(types, strings.TrimPrefix(path.Base(request.Header.Get("Content-Type")), "vnd.vowq."))
		}
		if got := strings.Join(types, " "); got != "json compact compact json json json compact" || len(r.drain()) != 6 {
			t.Error(got)
		}
	})
}

func TestNoMixOfLossesAndRefusalsStoresAMessageTwice(t *testing.T) {
	for seed := range uint64(20) {
		withRig(t, `{"max_message_size": 20, "group_max_messages": 20}`, func(r *rig) {
			const callers, each = 16, 25
			random := rand.New(rand.NewPCG(seed, 0))
			messages, outcomes := make([]wire.Message, callers*each), make([]outcome, callers*each)
			for i := range messages {
				messages[i] = message(fmt.Sprint(i), []string{"", "", "", "", "", "", "g"}[random.IntN(7)])
				switch random.IntN(30) {
				case 0:
					messages[i].BodyBase64 = append(messages[i].BodyBase64, bytes.Repeat([]byte("x"), 20)...)
				case 1:
					messages[i].Key = fmt.Sprint("key-", i)
				case 2:
					messages[i].Unique = fmt.Sprint("unique-", i)
				}
			}
			r.fateOf = func(int, *http.Request) fate { return []fate{nil, nil, nil, answerLost, requestLost}[random.IntN(5)] }
			var group sync.WaitGroup
			for caller := range callers {
				group.Go(func() {
					for i := caller; i < len(messages); i += callers {
						outcomes[i].Sent, outcomes[i].err = r.client.Send(r.Context(), wire.Queues, "q", messages[i])
					}
				})
			}
			group.Wait()
			if ok := strings.Count(r.verdicts(messages, outcomes), "ok"); ok < len(messages)/2 {
				t.Errorf("seed %d: only %d sends succeeded", seed, ok)
			}
		})
	}
}
