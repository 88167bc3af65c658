package aws

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
)

// manualsLocation passes the prefix on, and replaces the host.
func manualsLocation(t *testing.T) string {
	page, err := os.ReadFile("../../docs/proxy.md")
	check(t, err)
	return string(regexp.MustCompile("(?s)```nginx\n(.*?)```").FindSubmatch(page)[1])
}

const (
	keepsHost   = "proxy_set_header Host $http_host;"
	stripsPath  = "location = /queues { proxy_pass http://127.0.0.1:9324/; } location /queues/ { proxy_pass http://127.0.0.1:9324/; }"
	largeBodies = "client_max_body_size 2m;"
)

// behindNginx returns a broker, or a cluster's follower, as its clients see it.
func behindNginx(t *testing.T, locations, prefix string, follower bool) (public, direct *harness.Broker) {
	address := harness.Address(t)
	public = &harness.Broker{URL: "http://" + address + prefix}
	if follower {
		_, direct = startPair(t, "--public-url", public.URL)
	} else {
		direct = harness.Start(t, "--key", keyID+":"+secret, "--public-url", public.URL)
	}
	harness.Nginx(t, address, strings.ReplaceAll(locations, "http://127.0.0.1:9324", direct.URL))
	return public, direct
}

func TestEachWayToSetUpAProxy(t *testing.T) {
	t.Parallel()
	for name, way := range map[string]struct {
		locations, prefix string
		follower          bool
	}{
		"the manual's":                {manualsLocation(t), "/queues", false},
		"it changes nothing":          {keepsHost + manualsLocation(t), "/queues", false},
		"it strips the prefix":        {keepsHost + largeBodies + stripsPath, "/queues", false},
		"it changes both, a follower": {largeBodies + stripsPath, "/queues", true},
		"no prefix":                   {largeBodies + "location / { proxy_pass http://127.0.0.1:9324; }", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			public, direct := behindNginx(t, way.locations, way.prefix, way.follower)
			useSQSAndSNS(t, public, direct)
			useOurOwnClients(t, public)
			for _, path := range []string{"", "/", "/console"} {
				response, err := http.Get(public.URL + path)
				check(t, err)
				page, err := io.ReadAll(response.Body)
				check(t, err)
				if check(t, response.Body.Close()); response.Request.URL.String() != public.URL+"/console/" || !strings.Contains(string(page), "<script") {
					t.Errorf("%q leads to %s: %s", path, response.Request.URL, page)
				}
			}
		})
	}
}

func useSQSAndSNS(t *testing.T, public, direct *harness.Broker) {
	client, topics, ctx := sqs.NewFromConfig(sdkConfig(public)), sns.NewFromConfig(sdkConfig(public)), t.Context()
	url := newQueue(t, client, "orders", nil)
	if past := newQueue(t, sqs.NewFromConfig(sdkConfig(direct)), "orders", nil); *url != public.URL+"/000000000000/orders" || *past != *url {
		t.Errorf("the queue's URL is %s, and past the proxy %s", *url, *past)
	}
	// Some SDKs call the queue's URL in the place of their endpoint.
	for _, at := range []string{*url, public.URL + "/queue/orders"} {
		largest := strings.Repeat("a", 1<<20)
		_, err := client.SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: &at, MessageBody: &largest}, func(o *sqs.Options) { o.BaseEndpoint = &at })
		check(t, err)
		receive(t, client, url, 1)
	}
	stranger := sdkConfig(public) // a client of its own, since one keeps the signing key of each id
	stranger.Credentials = credentials.NewStaticCredentialsProvider(keyID, "wrong", "")
	_, err := sqs.NewFromConfig(stranger).ListQueues(ctx, nil)
	if err == nil || !strings.Contains(err.Error(), "SignatureDoesNotMatch") {
		t.Errorf("a wrong secret: %v", err)
	}

	attributes, err := client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: url, AttributeNames: []types.QueueAttributeName{"QueueArn"}})
	check(t, err)
	topic, err := topics.CreateTopic(ctx, &sns.CreateTopicInput{Name: new("news")})
	check(t, err)
	_, err = topics.Subscribe(ctx, &sns.SubscribeInput{TopicArn: topic.TopicArn, Protocol: new("sqs"), Endpoint: new(attributes.Attributes["QueueArn"])})
	check(t, err)
	_, err = topics.Publish(ctx, &sns.PublishInput{TopicArn: topic.TopicArn, Message: new("hello")})
	check(t, err)
	var envelope struct{ UnsubscribeURL string }
	if check(t, json.Unmarshal([]byte(*receive(t, client, url, 1)[0].Body), &envelope)); !strings.HasPrefix(envelope.UnsubscribeURL, public.URL+"/?") {
		t.Errorf("the envelope's link is %s", envelope.UnsubscribeURL)
	}
}

func useOurOwnClients(t *testing.T, public *harness.Broker) {
	const name = "news:a#ephemeral" // which a path has to escape
	run := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), harness.Binary(t), args...)
		cmd.Env = append(harness.Environment(), "VOWQ_URL="+public.URL+"/", "VOWQ_KEY="+keyID+":"+secret)
		return string(output(t, cmd))
	}
	run("queue", "create", name)
	client, err := vowq.NewClient(vowq.Config{URL: public.URL, Key: keyID + ":" + secret})
	check(t, err)
	defer client.Close()
	_, err = client.Queue(name).Send(t.Context(), vowq.Message{Body: []byte("through the proxy")})
	check(t, err)
	if printed := run("receive", name); !strings.Contains(printed, "through the proxy") {
		t.Errorf("got %s", printed)
	}
}

// Python's and JavaScript's clients sign an endpoint's path in ways of their own.
func TestOtherSDKsThroughAProxyAndAFollower(t *testing.T) {
	t.Parallel()
	public, _ := behindNginx(t, largeBodies+stripsPath, "/queues", true)
	output(t, command(t, public, "node", script(t, "js/consume.js")))
	for _, bin := range []string{"/usr/bin", harness.Tool(t, "aws", "bin")} {
		output(t, command(t, public, filepath.Join(bin, "python3"), script(t, "python/behind_proxy.py")))
	}
}
