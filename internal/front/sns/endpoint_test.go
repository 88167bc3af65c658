package sns

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker/brokertest"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/front/aws/awstest"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/service/push"
	"github.com/vowq/vowq/internal/vfs"
)

const hook = "http://10.0.0.1/hook"

// wanted passes the filter policies here.
var wanted = attribute("n", "Number", "2")

// A site is a broker with the topic "t" and the push service, and a web server that
// answers at every address. Time is fake, and connections are pipes in memory.
type site struct {
	*client
	disk *vfs.Mem
	stop func()

	mu     sync.Mutex
	status int // zero takes no connections
	posts  []post
}

type post struct {
	*http.Request
	body string
	at   time.Time
}

func withSite(t *testing.T, test func(s *site)) {
	synctest.Test(t, func(t *testing.T) {
		s := &site{disk: vfs.NewMem(1), status: http.StatusOK}
		s.start(t)
		defer func() { s.stop() }()
		s.SNS("CreateTopic", "Name", "t").OK()
		test(s)
	})
}

func (s *site) start(t *testing.T) {
	b, logger := brokertest.Open(t, s.disk), slog.New(slog.DiscardHandler)
	s.client = newClient(t, b, aws.Options{})
	stopUpkeep, stopPush := StartUpkeep(b, logger), push.Start(b, logger, push.Options{
		Allow: []netip.Prefix{netip.MustParsePrefix("10.0.0.1/32")}, Dial: s.dial,
		ProtocolOf: func(*queue.PushRequest) push.Protocol { return &Poster{Broker: b} },
	})
	s.stop = func() { stopUpkeep(); stopPush(0) }
}

func (s *site) crash() {
	_ = s.Broker.Abandon() // as a kill would
	s.stop()
	s.start(s.T)
}

func (s *site) answerWith(status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status = status
}

func (s *site) dial(context.Context, string, string) (net.Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.status == 0 {
		return nil, errors.New("connection refused")
	}
	ours, theirs := net.Pipe()
	go func(status int) {
		defer theirs.Close()
		if request, err := http.ReadRequest(bufio.NewReader(theirs)); err == nil {
			body, _ := io.ReadAll(request.Body)
			s.mu.Lock()
			s.posts = append(s.posts, post{request, string(body), time.Now()})
			s.mu.Unlock()
			echo := body[max(0, len(body)-400):] // the end of an envelope has its token
			_, _ = fmt.Fprintf(theirs, "HTTP/1.1 %d X\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s", status, len(echo), echo)
		}
	}(s.status)
	return ours, nil
}

// got wants that many requests since its last call.
func (s *site) got(n int) []post {
	s.Helper()
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	posts := s.posts
	if s.posts = nil; len(posts) != n {
		s.Fatalf("got %d requests, want %d: %v", len(posts), n, posts)
	}
	return posts
}

// envelope wants one request, with a signed envelope of that type.
func (s *site) envelope(kind string) (map[string]string, http.Header) {
	s.Helper()
	p := s.got(1)[0]
	e := verified(s.client, p.body)
	if e["Type"] != kind || p.Header.Get("X-Amz-Sns-Message-Type") != kind || p.Header.Get("X-Amz-Sns-Message-Id") != e["MessageId"] ||
		p.Header.Get("X-Amz-Sns-Topic-Arn") != topicARN || e["TopicArn"] != topicARN {
		s.Fatalf("want a %s, got %v %s", kind, p.Header, p.body)
	}
	return e, p.Header
}

func (s *site) visit(url string) reply {
	s.Helper()
	return s.Do(httptest.NewRequest(http.MethodGet, url, nil), "sns", "")
}

func (s *site) ask(url string, attributes ...string) reply {
	s.Helper()
	return s.SNS("Subscribe", append(awstest.Entries(attributes...), "TopicArn", topicARN, "Protocol", protocolOf(url), "Endpoint", url)...)
}

// confirmed subscribes a URL, visits the link that comes, and returns the ARN.
func (s *site) confirmed(url string, attributes ...string) string {
	s.Helper()
	s.ask(url, attributes...).Is("SubscriptionArn", "pending confirmation")
	e, _ := s.envelope("SubscriptionConfirmation")
	return s.visit(e["SubscribeURL"]).OK().Get("SubscriptionArn")
}

func (s *site) listed() reply { return s.SNS("ListSubscriptionsByTopic", "TopicArn", topicARN) }

func (s *site) wantQueues(n int) []queue.Info {
	s.Helper()
	synctest.Wait()
	list, err := s.Broker.List(queue.Queue, "t.", "", 100)
	if err != nil || len(list) != n {
		s.Fatalf("%d queues, want %d; %v", len(list), n, err)
	}
	return list
}

func TestAURLGetsNothingUntilItConfirms(t *testing.T) {
	withSite(t, func(s *site) {
		s.ask(hook).Is("SubscriptionArn", "pending confirmation")
		first, header := s.envelope("SubscriptionConfirmation")
		if header.Get("X-Amz-Sns-Subscription-Arn") != "" || header.Get("Content-Type") != defaultContentType {
			t.Errorf("the confirmation has %v", header)
		}
		s.Publish("t", "early").OK()
		if _, err := s.Broker.Send(queue.Topic, "t", queue.Message{Body: []byte("early")}); err != nil {
			t.Fatal(err)
		}
		arn := s.SNS("Subscribe", "TopicArn", topicARN, "Protocol", "http", "Endpoint", hook, "ReturnSubscriptionArn", "true").OK().Get("SubscriptionArn")
		s.envelope("SubscriptionConfirmation")
		s.listed().Is("Subscriptions/member/SubscriptionArn", "PendingConfirmation").Is("Subscriptions/member/Endpoint", hook)
		s.SNS("GetSubscriptionAttributes", "SubscriptionArn", arn).Is("Attributes/PendingConfirmation", "true").Is("Attributes/Protocol", "http")
		s.SNS("GetTopicAttributes", "TopicArn", topicARN).Is("Attributes/SubscriptionsPending", "1").Is("Attributes/SubscriptionsConfirmed", "0")
		s.SNS("Unsubscribe", "SubscriptionArn", arn).Fails(400, "InvalidParameter", "pending confirmation")
		for _, token := range []string{"", "short", first["Token"][:queue.OwnedIDLength], first["Token"] + "0"} {
			refused(t, s.SNS("ConfirmSubscription", "TopicArn", topicARN, "Token", token), "Token")
		}
		refused(t, s.SNS("ConfirmSubscription", "TopicArn", awstest.TopicPrefix+"u", "Token", first["Token"]), "Token")

		s.crash()
		s.SNS("ConfirmSubscription", "TopicArn", topicARN, "Token", first["Token"]).Is("SubscriptionArn", arn)
		s.visit(first["SubscribeURL"]).Is("SubscriptionArn", arn)
		s.ask(hook).Is("SubscriptionArn", arn)
		s.listed().Is("Subscriptions/member/SubscriptionArn", arn)
		s.got(0)
		id := s.Publish("t", "late", append(attribute("n", "Number", "1"), "Subject", "s")...).OK().Get("MessageId")
		e, header := s.envelope("Notification")
		if e["Message"] != "late" || e["MessageId"] != id || e["Subject"] != "s" || e["SigningCertURL"] != first["SigningCertURL"] ||
			header.Get("X-Amz-Sns-Subscription-Arn") != arn || header.Get("X-Amz-Sns-Rawdelivery") != "" {
			t.Errorf("got %v %v", header, e)
		}
	})
}

func TestAConfirmationIsRepeatedUntilItArrivesOrExpires(t *testing.T) {
	withSite(t, func(s *site) {
		s.answerWith(0)
		s.ask(hook).OK()
		s.ask("http://10.0.0.2/behind-the-guard").OK()
		time.Sleep(time.Minute)
		s.crash()
		s.answerWith(http.StatusOK)
		time.Sleep(time.Hour)
		e, _ := s.envelope("SubscriptionConfirmation")
		s.wantQueues(2)
		time.Sleep(tokenLifetime - time.Hour - time.Minute)
		s.listed().Is("Subscriptions/member", "")
		refused(t, s.visit(e["SubscribeURL"]), "Token")
		time.Sleep(upkeepPeriod)
		s.wantQueues(0)
		s.confirmed(hook)
		time.Sleep(tokenLifetime + upkeepPeriod)
		s.Publish("t", "a").OK()
		s.envelope("Notification")
	})
}

func TestWhatAURLGets(t *testing.T) {
	withSite(t, func(s *site) {
		arn := s.confirmed("http://me:p%40ss@10.0.0.1/a:b@c?key=value", rawDelivery, "true", filterPolicy, `{"n":[2]}`,
			deliveryPolicyAttribute, `{"requestPolicy":{"headerContentType":"text/csv"}}`)
		s.listed().Is("Subscriptions/member/Endpoint", "http://me:****@10.0.0.1/a:b@c?key=value")
		s.Publish("t", "filtered out", attribute("n", "Number", "1")...).OK()
		for message, want := range map[string]string{`{"default":"d","sqs":"q"}`: "d", `{"default":"d","http":"h","https":"s"}`: "h", `{"default":"d","http":""}`: ""} {
			s.Publish("t", message, append(wanted, "MessageStructure", "json")...).OK()
			p := s.got(1)[0]
			if user, password, _ := p.BasicAuth(); p.body != want || user != "me" || password != "p@ss" || p.RequestURI != "/a:b@c?key=value" ||
				p.Header.Get("X-Amz-Sns-Rawdelivery") != "true" || p.Header.Get("Content-Type") != "text/csv" {
				t.Errorf("of %s it got %s %v %q", message, p.RequestURI, p.Header, p.body)
			}
		}
		s.ask("http://me:new@10.0.0.1/a:b@c?key=value").Is("SubscriptionArn", arn)
		refused(t, setAttribute(s.client, arn, rawDelivery, "false"), "DeliveryPolicy: requestPolicy")
		setAttribute(s.client, arn, deliveryPolicyAttribute, "").OK()
		setAttribute(s.client, arn, rawDelivery, "false").OK()
		setAttribute(s.client, arn, filterPolicy, "").OK()
		s.Publish("t", "wanted", attribute("n", "Number", "1")...).OK()
		if _, header := s.envelope("Notification"); header.Get("Authorization") != "Basic bWU6bmV3" {
			t.Errorf("after a new password it got %v", header)
		}
		if _, err := s.Broker.Send(queue.Topic, "t", queue.Message{Body: []byte{0xff}, Attributes: []queue.Attribute{{Name: "a", Value: []byte("b")}}}); err != nil {
			t.Fatal(err)
		}
		const attributes = `"MessageAttributes":{"a":{"Type":"String","Value":"b"},"vowq.encoding":{"Type":"String","Value":"base64"}}`
		if body := s.got(1)[0].body; verified(s.client, body)["Message"] != "/w==" || !strings.Contains(body, attributes) {
			t.Errorf("a native message came as %s", body)
		}
	})
}

func offsets(posts []post) string {
	var list []time.Duration
	for _, p := range posts {
		list = append(list, p.at.Sub(posts[0].at).Round(time.Second))
	}
	return fmt.Sprint(list)
}

func TestRetriesFollowThePolicyAndEndInTheDeadLetterQueue(t *testing.T) {
	withSite(t, func(s *site) {
		arn := s.confirmed(hook)
		want := func(status, requests int, times string) {
			t.Helper()
			s.answerWith(status)
			s.Publish("t", fmt.Sprint(status)).OK()
			if time.Sleep(10 * time.Minute); offsets(s.got(requests)) != times {
				t.Errorf("status %d: the requests did not come at %s", status, times)
			}
		}
		want(503, 4, "[0s 20s 40s 1m0s]")
		want(404, 1, "[0s]")
		if q := s.wantQueues(1)[0]; q.Rejected != 2 {
			t.Errorf("%d are counted as rejected", q.Rejected)
		}

		s.Create("dead", nil)
		s.Create("dead.fifo", nil)
		redriveTo := func(name string) reply {
			return setAttribute(s.client, arn, redrivePolicy, `{"deadLetterTargetArn":"`+awstest.QueuePrefix+name+`"}`)
		}
		redriveTo("none").Fails(400, "InvalidParameter", "does not exist")
		refused(t, redriveTo("dead.fifo"), "RedrivePolicy")
		redriveTo("dead").OK()
		const ofTopic = `{"http":{"defaultHealthyRetryPolicy":{"numRetries":1,"minDelayTarget":7},"disableSubscriptionOverrides":%t}}`
		setTopic(s.client, deliveryPolicyAttribute, fmt.Sprintf(ofTopic, false)).OK()
		want(429, 2, "[0s 7s]")
		setAttribute(s.client, arn, deliveryPolicyAttribute, `{"healthyRetryPolicy":{"numRetries":3,"numNoDelayRetries":1,"minDelayTarget":2}}`).OK()
		want(500, 4, "[0s 0s 2s 22s]")
		setTopic(s.client, deliveryPolicyAttribute, fmt.Sprintf(ofTopic, true)).OK()
		want(502, 2, "[0s 7s]")
		want(0, 0, "[]")
		want(204, 1, "[0s]")
		dead := s.On("dead", "ReceiveMessage", object{"MaxNumberOfMessages": 10}).Is("Messages/4", "")
		for i, message := range []string{"429", "500", "502", "0"} {
			if e := verified(s.client, dead.Get(fmt.Sprintf("Messages/%d/Body", i))); e["Message"] != message {
				t.Errorf("dead letter %d is %v", i, e)
			}
		}
	})
}

func TestThrottles(t *testing.T) {
	withSite(t, func(s *site) {
		arn := s.confirmed(hook, rawDelivery, "true")
		setTopic(s.client, deliveryPolicyAttribute, `{"http":{"defaultThrottlePolicy":{"maxReceivesPerSecond":1}}}`).OK()
		for range 3 {
			s.Publish("t", "a").OK()
		}
		if time.Sleep(time.Minute); offsets(s.got(3)) != "[0s 1s 2s]" {
			t.Error("the topic's throttle does not hold")
		}
		setAttribute(s.client, arn, deliveryPolicyAttribute, `{"throttlePolicy":{"maxReceivesPerSecond":5}}`).OK()
		effective := s.SNS("GetSubscriptionAttributes", "SubscriptionArn", arn).Get("Attributes/EffectiveDeliveryPolicy")
		if rate := s.wantQueues(1)[0].Settings.Rate; rate != 5 || !strings.Contains(effective, `"maxReceivesPerSecond":5`) {
			t.Errorf("the rate is %v, by %s", rate, effective)
		}
		// What a crash in the middle of SetTopicAttributes leaves.
		if _, err := s.Broker.Configure(queue.Topic, "t", func(topic *queue.Settings) error {
			return setTopicAttribute(topic, deliveryPolicyAttribute, `{"http":{"disableSubscriptionOverrides":true}}`)
		}); err != nil {
			t.Fatal(err)
		}
		if s.crash(); s.wantQueues(1)[0].Settings.Rate != 0 {
			t.Error("a start does not bring the rate up to date")
		}
	})
}

func TestEachWayToEndASubscriptionLeavesNoQueue(t *testing.T) {
	withSite(t, func(s *site) {
		arn := s.confirmed(hook, filterPolicy, `{"n":[2]}`)
		s.Publish("t", "a", wanted...).OK()
		note, _ := s.envelope("Notification")
		s.visit(note["UnsubscribeURL"]).OK()
		undo, _ := s.envelope("UnsubscribeConfirmation")
		s.visit(note["UnsubscribeURL"]).OK()
		s.Publish("t", "missed", wanted...).OK()
		s.listed().Is("Subscriptions/member", "")
		s.visit(undo["SubscribeURL"]).Is("SubscriptionArn", arn)
		s.Publish("t", "filtered out", attribute("n", "Number", "1")...).OK()
		s.Publish("t", "b", wanted...).OK()
		s.envelope("Notification")
		s.visit(note["UnsubscribeURL"]).OK()
		s.envelope("UnsubscribeConfirmation")
		time.Sleep(tokenLifetime + upkeepPeriod)
		s.wantQueues(0)

		s.confirmed(hook)
		s.Sign = func(r *http.Request, _, _ string) {
			r.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=any/20000101/us-east-1/sns/aws4_request")
		}
		s.SNS("Unsubscribe", "SubscriptionArn", arn).OK()
		s.wantQueues(0)

		s.confirmed(hook)
		if _, err := s.Broker.Unsubscribe("t", s.wantQueues(1)[0].Name); err != nil {
			t.Fatal(err)
		}
		s.wantQueues(0)

		s.confirmed(hook)
		s.ask(hook + "/pending").OK()
		s.got(1)
		if _, _, err := s.Broker.Create(queue.Queue, queue.OwnedName("t", "mine"), queue.DefaultSettings()); err != nil {
			t.Fatal(err)
		}
		s.SNS("DeleteTopic", "TopicArn", topicARN).OK()
		if s.crash(); s.wantQueues(1)[0].Name != "t.http-mine" {
			t.Error("the topic took a queue that was not its own")
		}
		s.got(0)
	})
}

func TestURLsThatAreRefused(t *testing.T) {
	inBubble(t, func(c *client) {
		subscribe := func(topic, url string) reply {
			return c.SNS("Subscribe", "TopicArn", awstest.TopicPrefix+topic, "Protocol", "http", "Endpoint", url)
		}
		long := strings.Repeat("l", maxTopicNameLength)
		for _, name := range []string{"t", long} {
			c.SNS("CreateTopic", "Name", name).OK()
		}
		c.SNS("CreateTopic", append(awstest.Entries(fifoTopic, "true"), "Name", "t.fifo")...).OK()
		for _, url := range []string{"", "https://u:secret@a/", "http://", "http://u:secret@a/\r\nX: y", "http://u:secret@a:x/", "http://u:****@a/"} {
			got := subscribe("t", url)
			if refused(t, got, "Endpoint"); strings.Contains(got.Body.String(), "secret") {
				t.Errorf("the refusal quotes the URL: %s", got.Body)
			}
		}
		refused(t, subscribe("t.fifo", hook), "Invalid protocol type: http")
		subscribe("none", hook).Fails(404, "NotFound", "Topic does not exist")
		subscribe(long, hook).OK()

		name, _ := queueOfURL("t", "http", hook)
		if _, _, err := c.Broker.Create(queue.Queue, name, queue.DefaultSettings()); err != nil {
			t.Fatal(err)
		}
		subscribe("t", hook).Fails(400, "InvalidParameter", "in use")
		for i := range queue.MaxOwned {
			subscribe("t", fmt.Sprint(hook, i)).OK()
		}
		subscribe("t", hook+"/more").Fails(403, "SubscriptionLimitExceeded", "1000")
		name, _ = queueOfURL("t", "http", hook+"0")
		refused(t, c.TrySubscribe("t", name), "Endpoint Reason: the queue belongs")
	})
}
