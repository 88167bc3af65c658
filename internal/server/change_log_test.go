package server

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/front/sns"
	"github.com/vowq/vowq/internal/front/sqs"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/service/push"
)

// A testLog is a server's log, which a test reads while the server runs.
type testLog struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *testLog) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func (l *testLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

// take returns what was logged since it was last called.
func (l *testLog) take() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.text.Reset()
	return l.text.String()
}

// routineCalls change nothing, or are the daily work of producers and workers. Every GET is one too.
var routineCalls = regexp.MustCompile(`^(GET |Get|List)|^POST /v1/\w+/\{name\}/(messages|batch|receive|delete|release|reject|extend)$|` +
	`/receipts/|/receives/|/unique/|^(Send|Receive|Delete|Change)Message|^Publish|^POST /m?pub$`)

// A changeRig makes calls, and notes which of them it has seen logged.
type changeRig struct {
	t      *testing.T
	s      *Server
	log    testLog
	tested []string
}

func newChangeRig(t *testing.T) *changeRig {
	r := &changeRig{t: t}
	nsq := NSQConfig{HTTP: "127.0.0.1:0", Options: NSQOptions{LogLevel: new(slog.LevelVar)}}
	r.s = started(t, Config{Logger: r.log.logger(), NSQ: nsq, Push: push.Options{
		Dial: func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("no network here") },
	}})
	return r
}

var changeLine = regexp.MustCompile(`msg="administrative change" action=(.*) key="" from=127\.0\.0\.1:\d+ via=(\S+)\n`)

// want checks that a call has logged exactly these lines, given with " | " between them. In every
// call, whatever must stay out of the log holds "hush".
func (r *changeRig) want(call, via, lines string, status int, answer string) {
	r.t.Helper()
	logged := r.log.take()
	var got []string
	for _, line := range changeLine.FindAllStringSubmatch(logged, -1) {
		if via != "api" && strings.HasPrefix(line[1], "create") { // each front has its own defaults
			line[1] = regexp.MustCompile(` changed=("[^"]*"|\w+)`).ReplaceAllString(line[1], "")
		}
		if got = append(got, line[1]); line[2] != via {
			r.t.Errorf("%s is logged as via %s", call, line[2])
		}
	}
	switch {
	case status >= 300:
		r.t.Fatalf("%s: %d %s", call, status, answer)
	case strings.Join(got, " | ") != lines || strings.Count(logged, "\n") != len(got) || strings.Contains(logged, "hush"):
		r.t.Errorf("%s logs\n%swant %s", call, logged, lines)
	case lines != "":
		r.tested = append(r.tested, call)
	}
}

func (r *changeRig) wantAllTested(calls []string, matches func(call, tested string) bool) {
	r.t.Helper()
	if len(calls) < 10 {
		r.t.Errorf("found only the calls %q", calls)
	}
	for _, call := range calls {
		if !routineCalls.MatchString(call) && !slices.ContainsFunc(r.tested, func(tested string) bool { return matches(call, tested) }) {
			r.t.Errorf("%s is not shown to be logged: test it here, or add it to routineCalls", call)
		}
	}
}

func (r *changeRig) native(call, body, lines string) (answer string) {
	r.t.Helper()
	method, path, _ := strings.Cut(call, " ")
	status, answer := fetch(r.t, method, r.s.URL()+"/v1/"+path, body)
	path, _, _ = strings.Cut(path, "?")
	r.want(method+" /v1/"+path, "api", lines, status, answer)
	return answer
}

func (r *changeRig) send(to string) (id string) {
	r.t.Helper()
	return strings.Split(r.native("POST "+to+"/messages?attribute=a=hush", "hush", ""), `"`)[3]
}

func TestEveryNativeChangeIsLoggedOnce(t *testing.T) {
	r := newChangeRig(t)
	r.native("PUT queues/to", `{"history": 0, "history_max_bytes": 0}`, "create queue=to messages=0")
	for _, noun := range []string{"queue", "topic"} {
		x, subject := noun+"s/x", " "+noun+"=x "
		r.native("PUT "+x, map[string]string{"queue": `{"history": 0, "history_max_bytes": 0}`}[noun], "create"+subject+"messages=0")
		r.native("PUT "+x, "", "")
		r.native("PATCH "+x, `{"max_messages": 9, "tags": {"a": "hush"}}`, "set"+subject+`changed="max_messages 0 -> 9, tags" messages=0`)
		r.native("PATCH "+x, `{"max_messages": 9}`, "")
		r.native("POST "+x+"/pause", "", "set"+subject+`changed="paused false -> true" messages=0`)
		r.native("POST "+x+"/resume", "", "set"+subject+`changed="paused true -> false" messages=0`)
		id := r.send(x)
		r.native("DELETE "+x+"/messages/"+id, "", "cancel"+subject+"id="+id+" messages=1")
		_, _ = r.send(x), r.send(x)
		r.native("POST "+x+"/purge?dry_run=true", "", "")
		r.native("POST "+x+"/purge", "", "purge"+subject+"messages=2")
		r.send(x)
		r.native("POST "+x+"/purge?text=hush", "", "purge"+subject+"filtered=true messages=1")
		r.send(x)
		r.native("DELETE "+x, "", "delete"+subject+"messages=1")
	}

	r.native("PUT queues/q", `{"history_bodies": true, "history_max_bytes": 0}`, `create queue=q changed="history 0s -> 1d, history_bodies false -> true" messages=0`)
	id := r.send("queues/q")
	r.native("PATCH queues/q/messages/"+id, `{"delay": 0}`, "move queue=q id="+id+" messages=1")
	_, _ = r.send("queues/q"), r.send("queues/q")
	r.native("DELETE queues/q/messages/"+id, "", "cancel queue=q id="+id+" messages=1")
	id = r.send("queues/q")
	r.native("DELETE queues/q/messages/"+id, "", "cancel queue=q id="+id+" messages=1")
	r.native("POST queues/q/replay?text=hush", `{"to": "to", "rate": 0.001}`, "replay queue=q to=to filtered=true messages=2")
	r.cancelTask("replay")
	r.native("DELETE queues/q/history?text=hush", "", `"erase history" queue=q messages=2`)
	r.native("POST queues/q/redrive?text=hush", `{"to": "to", "rate": 0.001}`, "redrive queue=q to=to filtered=true messages=2")
	r.cancelTask("redrive")

	r.native("PUT topics/t", "", "create topic=t messages=0")
	r.native("PUT topics/t/subscriptions/q", "", "subscribe topic=t queue=q messages=0")
	r.native("DELETE topics/t/subscriptions/q", "", "unsubscribe topic=t queue=q messages=0")

	const secrets = `"push_url": "https://hush:hush@192.0.2.1/hush?hush=hush", "push_secret": "whsec_hushhushhushhushhushhushhushhush"`
	r.native("PUT queues/p", `{"history": 0, "history_max_bytes": 0, "push_headers": {"A": "hush"}, `+secrets+`}`,
		`create queue=p changed="push_headers, push_secret, push_url" messages=0`)
	const group, shown = "queues/p/groups/a%0Alevel=ERROR%20%22", `"set group" queue=p group="a\nlevel=ERROR \"" changed=`
	r.native("PUT "+group, `{"rate": 5, `+secrets+`}`, shown+`"push_secret, push_url, rate unset -> 5" messages=0`)
	r.native("PATCH "+group, `{"paused": true, "push_url": "", "push_secret": ""}`, shown+`"paused false -> true, push_secret, push_url" messages=0`)
	r.native("DELETE "+group, "", shown+`"paused true -> false, rate 5 -> unset" messages=0`)

	const plan, schedule = `{"cron": "@every 1000h", "queue": "q", "message": {"body": "hush`, ` schedule=s queue=q cron="@every 1000h" `
	r.native("PUT schedules/s", plan+`"}}`, "create"+schedule+"messages=0")
	r.native("PUT schedules/s", plan+`!"}}`, "set"+schedule+"changed=message messages=0")
	r.native("POST schedules/s/pause", "", "pause"+schedule+"messages=0")
	r.native("POST schedules/s/resume", "", "resume"+schedule+"messages=0")
	r.native("POST schedules/s/run", "", "run schedule=s queue=q messages=1")
	r.native("DELETE schedules/s", "", "delete schedule=s messages=0")

	var calls []string
	var path string
	for _, found := range regexp.MustCompile(`(?m)^  (/v1\S*):$|^    (get|put|post|patch|delete):$`).FindAllStringSubmatch(r.native("GET openapi.yaml", "", ""), -1) {
		if found[1] != "" {
			path = found[1]
		} else if !strings.HasPrefix(path, "/v1/cluster") { // compat/cluster has the nodes for those
			calls = append(calls, strings.ToUpper(found[2])+" "+path)
		}
	}
	r.wantAllTested(calls, func(call, tested string) bool {
		return regexp.MustCompile("^" + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(call, `[^/]+`) + "$").MatchString(tested)
	})
}

// cancelTask waits for the one message that the task's rate allows at once.
func (r *changeRig) cancelTask(task string) {
	r.t.Helper()
	await(r.t, func() bool {
		return regexp.MustCompile(`"status":"running"[^}]*"moved":1`).MatchString(r.native("GET queues/q", "", ""))
	})
	r.native("DELETE queues/q/"+task, "", `"cancel `+task+`" queue=q to=to filtered=true messages=1`)
}

func (r *changeRig) aws(service, action, form, lines string) (answer string) {
	r.t.Helper()
	if form = "Action=" + action + "&" + form; service == "sns" {
		form += "&Version=2010-03-31"
	}
	status, answer := fetch(r.t, "POST", r.s.URL(), form, "Content-Type", "application/x-www-form-urlencoded")
	r.want(action, service, lines, status, answer)
	return answer
}

func element(answer, name string) string {
	return url.QueryEscape(regexp.MustCompile("<" + name + ">(.*)</" + name + ">").FindStringSubmatch(answer)[1])
}

func same(call, tested string) bool { return call == tested }

func TestEveryChangeThroughSQSIsLoggedOnce(t *testing.T) {
	r := newChangeRig(t)
	const arn = "arn:aws:sqs:us-east-1:000000000000:"
	q := "QueueUrl=" + element(r.aws("sqs", "CreateQueue", "QueueName=q", "create queue=q messages=0"), "QueueUrl")
	r.aws("sqs", "CreateQueue", "QueueName=q", "")
	source := "QueueUrl=" + element(r.aws("sqs", "CreateQueue", "QueueName=source", "create queue=source messages=0"), "QueueUrl")
	r.aws("sqs", "SetQueueAttributes", source+`&Attribute.1.Name=RedrivePolicy&Attribute.1.Value={"maxReceiveCount":2,"deadLetterTargetArn":"`+arn+`q"}`,
		`set queue=source changed="dead_letter none -> q, max_attempts 0 -> 2" messages=0`)
	r.aws("sqs", "TagQueue", q+"&Tag.1.Key=a&Tag.1.Value=hush", "set queue=q changed=tags messages=0")
	r.aws("sqs", "UntagQueue", q+"&TagKey.1=a", "set queue=q changed=tags messages=0")
	r.aws("sqs", "AddPermission", q+"&Label=hush&AWSAccountId.1=111111111111&ActionName.1=SendMessage", "set queue=q changed=notes messages=0")
	r.aws("sqs", "RemovePermission", q+"&Label=hush", "set queue=q changed=notes messages=0")
	r.aws("sqs", "SendMessage", q+"&MessageBody=hush", "")
	r.aws("sqs", "PurgeQueue", q, "purge queue=q messages=1")
	r.native("POST queues/q/batch", `{"messages": [`+strings.Repeat(`{"body": "hush"},`, 499)+`{"body": "hush"}]}`, "")
	task := r.aws("sqs", "StartMessageMoveTask", "MaxNumberOfMessagesPerSecond=1&SourceArn="+arn+"q&DestinationArn="+arn+"source",
		"redrive queue=q to=source filtered=false messages=500")
	status, answer := fetch(t, "POST", r.s.URL(), "Action=CancelMessageMoveTask&TaskHandle="+element(task, "TaskHandle"))
	moved := element(answer, "ApproximateNumberOfMessagesMoved")
	r.want("CancelMessageMoveTask", "sqs", `"cancel redrive" queue=q to=source filtered=false messages=`+moved, status, answer)
	r.aws("sqs", "DeleteQueue", source, "delete queue=source messages="+moved)
	r.wantAllTested(sqs.New(nil, SQSConfig{}).Actions(), same)
}

func TestEveryChangeThroughSNSIsLoggedOnce(t *testing.T) {
	r := newChangeRig(t)
	r.native("PUT queues/q", `{"history": 0, "history_max_bytes": 0}`, "create queue=q messages=0")
	arn := element(r.aws("sns", "CreateTopic", "Name=t", `create topic=t messages=0`), "TopicArn")
	topic := "TopicArn=" + arn
	r.aws("sns", "SetTopicAttributes", topic+"&AttributeName=DisplayName&AttributeValue=hush", "set topic=t changed=notes messages=0")
	r.aws("sns", "TagResource", "ResourceArn="+arn+"&Tags.member.1.Key=a&Tags.member.1.Value=hush", "set topic=t changed=tags messages=0")
	r.aws("sns", "UntagResource", "ResourceArn="+arn+"&TagKeys.member.1=a", "set topic=t changed=tags messages=0")
	r.aws("sns", "AddPermission", topic+"&Label=hush&AWSAccountId.member.1=111111111111&ActionName.member.1=Publish", "set topic=t changed=notes messages=0")
	r.aws("sns", "RemovePermission", topic+"&Label=hush", "set topic=t changed=notes messages=0")
	subscription := "SubscriptionArn=" + element(r.aws("sns", "Subscribe", topic+"&Protocol=sqs&Endpoint=arn:aws:sqs:us-east-1:000000000000:q",
		"subscribe topic=t queue=q messages=0"), "SubscriptionArn")
	r.aws("sns", "SetSubscriptionAttributes", subscription+`&AttributeName=FilterPolicy&AttributeValue={"a":["hush"]}`, `"set subscription" topic=t queue=q messages=0`)
	r.aws("sns", "Unsubscribe", subscription, "unsubscribe topic=t queue=q messages=0")

	// A URL's subscription is a queue, whose name the broker chooses.
	status, answer := fetch(t, "POST", r.s.URL(), "Action=Subscribe&"+topic+"&Protocol=https&Endpoint=https://hush:hush@192.0.2.1/hush?hush=hush")
	own := must(r.s.fronts.Load().broker.List(queue.Queue, "t", "", 1))[0]
	r.want("Subscribe", "sns", "create queue="+own.Name+" messages=0", status, answer)
	r.aws("sns", "ConfirmSubscription", topic+"&Token="+own.Settings.Notes["endpoint.confirm_token"], "subscribe topic=t queue="+own.Name+" messages=0")
	r.aws("sns", "DeleteTopic", topic, "delete topic=t messages=0 | delete queue="+own.Name+" messages=1")
	r.wantAllTested(sns.New(nil).Actions(), same)
}

func TestEveryChangeThroughNSQsHTTPIsLoggedOnce(t *testing.T) {
	r := newChangeRig(t)
	_, address := r.s.NSQAddresses()
	nsq := func(call, body, lines string) {
		t.Helper()
		method, path, _ := strings.Cut(call, " ")
		status, answer := fetch(t, method, "http://"+address+path, body)
		r.want(strings.Split(call, "?")[0], "nsq-http", lines, status, answer)
	}
	const topic, channel = "?topic=t", "?topic=t&channel=c"
	nsq("POST /topic/create"+topic, "", `create topic=t messages=0`)
	nsq("POST /pub?topic=new", "hush", `create topic=new messages=0`)
	nsq("POST /pub"+topic, "hush", "")
	nsq("POST /topic/empty"+topic, "", "purge topic=t messages=1")
	nsq("POST /channel/create"+channel, "", `create queue=t:c messages=0 | subscribe topic=t queue=t:c messages=0`)
	nsq("POST /pub"+topic, "hush", "")
	nsq("POST /channel/empty"+channel, "", "purge queue=t:c messages=1")
	for noun, subject := range map[string]string{"topic": "topic=t", "channel": "queue=t:c"} {
		nsq("POST /"+noun+"/pause"+channel, "", "set "+subject+` changed="paused false -> true" messages=0`)
		nsq("POST /"+noun+"/unpause"+channel, "", "set "+subject+` changed="paused true -> false" messages=0`)
	}
	nsq("POST /topic/tombstone"+topic+"&node="+address, "", "tombstone topic=t messages=0")
	nsq("POST /channel/delete"+channel, "", "delete queue=t:c messages=0")
	nsq("POST /topic/delete?topic=new", "", "delete topic=new messages=1")
	nsq("PUT /config/log_level", "debug", "set option=log_level value=debug messages=0")
	nsq("PUT /config/nsqlookupd_tcp_addresses", "[]", "set option=nsqlookupd_tcp_addresses messages=0")

	var calls []string
	for _, route := range regexp.MustCompile(`"(/[\w/]+)": +\{http.Method(\w+)`).FindAllSubmatch(must(os.ReadFile("../front/nsq/http.go")), -1) {
		calls = append(calls, strings.ToUpper(string(route[2]))+" "+string(route[1]))
	}
	r.wantAllTested(calls, same)
}

func TestWhatAnNSQClientMakesIsLoggedUnlessItIsEphemeral(t *testing.T) {
	var log testLog
	s := started(t, Config{Logger: log.logger(), NSQ: bothNSQPorts, Keys: []auth.Key{keyWith("shop:hush", auth.Admin)}})
	producer := dialNSQ(t, s, "shop:hush")
	producer.ask("PUB t", "hush")
	wantLogged(t, log.take(), "action=create topic=t", "key=shop from="+producer.LocalAddr().String()+" via=nsq\n")
	if got := dialNSQ(t, s, "shop:hush").ask("SUB t tail#ephemeral", ""); got != "OK" {
		t.Fatal(got)
	}
	if must(0, s.Stop()); log.take() != "" {
		t.Error("an ephemeral channel is logged")
	}
}
