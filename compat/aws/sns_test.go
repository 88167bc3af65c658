package aws

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	snstypes "github.com/aws/aws-sdk-go-v2/service/sns/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/vowq/vowq/compat/harness"
)

type snsPost struct {
	text, password string

	Type, Message, Token, SubscribeURL, UnsubscribeURL, SignatureVersion string
}

const narrowKeys = `
[keys.reader]
secret = "the reader's secret"
send = ["*"]
receive = ["*"]
`

// The broker stands behind a proxy with TLS, since AWS's validator fetches certificates in no other way.
// The same server is the subscriber.
func TestSNSToHTTPS(t *testing.T) {
	t.Parallel()
	posts, mux, dir := make(chan snsPost, 16), http.NewServeMux(), t.TempDir()
	mux.HandleFunc("POST /hook", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		p := snsPost{text: string(body)}
		_, p.password, _ = r.BasicAuth()
		_ = json.Unmarshal(body, &p) // next sees what is missing
		posts <- p
	})
	site := httptest.NewTLSServer(mux)
	defer site.Close()
	host, roots, config := site.Listener.Addr().String(), filepath.Join(dir, "roots.pem"), filepath.Join(dir, "vowq.toml")
	check(t, os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw}), 0o600))
	check(t, os.WriteFile(config, []byte(narrowKeys), 0o600))
	b := harness.StartUnder(t, []string{"env", "SSL_CERT_FILE=" + roots},
		"--key", keyID+":"+secret, "--config", config, "--push-allow", "127.0.0.1/32", "--public-url", site.URL+"/vowq", "--log-level", "debug")
	behind, err := url.Parse(b.URL)
	check(t, err)
	mux.Handle("/vowq/", httputil.NewSingleHostReverseProxy(behind))

	next := func(kind string) snsPost {
		t.Helper()
		select {
		case p := <-posts:
			if p.Type != kind || p.password != "hush-hush" {
				t.Fatalf("want a %s, got %+v", kind, p)
			}
			return p
		case <-time.After(patience):
			t.Fatalf("no %s came\n%s", kind, b.Log())
			return snsPost{}
		}
	}
	visit := func(link string, status int) string {
		t.Helper()
		answer, err := site.Client().Get(link)
		check(t, err)
		defer answer.Body.Close()
		text, _ := io.ReadAll(answer.Body)
		if answer.StatusCode != status {
			t.Fatalf("%s answers %d, want %d: %s", link, answer.StatusCode, status, text)
		}
		return string(text)
	}

	inLondon := sdkConfig(b)
	inLondon.Region = "eu-west-2"
	queues, topics, ctx := sqs.NewFromConfig(inLondon), sns.NewFromConfig(inLondon), t.Context()
	inLondon.Credentials = credentials.NewStaticCredentialsProvider("reader", "the reader's secret", "")
	reader := sns.NewFromConfig(inLondon)
	topic, err := topics.CreateTopic(ctx, &sns.CreateTopicInput{Name: new("events")})
	check(t, err)
	ask := &sns.SubscribeInput{
		TopicArn: topic.TopicArn, Protocol: new("https"), Endpoint: new("https://me:hush-hush@" + host + "/hook?key=hush-too"), ReturnSubscriptionArn: true,
	}
	_, err = reader.Subscribe(ctx, ask)
	failsAs[*snstypes.AuthorizationErrorException](t, err, "AuthorizationError")
	subscription, err := topics.Subscribe(ctx, ask)
	check(t, err)
	confirmation := next("SubscriptionConfirmation")
	visit(confirmation.SubscribeURL+"0", 400)
	if answer := visit(confirmation.SubscribeURL, 200); !strings.Contains(answer, *subscription.SubscriptionArn) {
		t.Errorf("the confirmation's answer is %s", answer)
	}
	for client, want := range map[*sns.Client]string{topics: "https://me:****@" + host + "/hook?key=hush-too", reader: "https://***@" + host + "/hook?key=***"} {
		listed, err := client.ListSubscriptions(ctx, &sns.ListSubscriptionsInput{})
		if check(t, err); len(listed.Subscriptions) != 1 || *listed.Subscriptions[0].Endpoint != want {
			t.Fatalf("want %s, got %+v", want, listed.Subscriptions)
		}
	}
	_, err = reader.Unsubscribe(ctx, &sns.UnsubscribeInput{SubscriptionArn: subscription.SubscriptionArn})
	failsAs[*snstypes.AuthorizationErrorException](t, err, "AuthorizationError")

	copies := newQueue(t, queues, "copies", nil)
	ofQueue, err := topics.Subscribe(ctx, &sns.SubscribeInput{TopicArn: topic.TopicArn, Protocol: new("sqs"), Endpoint: new("arn:aws:sqs:eu-west-2:000000000000:copies")})
	check(t, err)
	envelopes := []string{confirmation.text}
	var notification snsPost
	for _, version := range []string{"1", "2"} {
		_, err = topics.SetTopicAttributes(ctx, &sns.SetTopicAttributesInput{TopicArn: topic.TopicArn, AttributeName: new("SignatureVersion"), AttributeValue: &version})
		check(t, err)
		_, err = topics.Publish(ctx, &sns.PublishInput{TopicArn: topic.TopicArn, Message: new(awkward), Subject: new("é")})
		check(t, err)
		if notification = next("Notification"); notification.Message != awkward || notification.SignatureVersion != version {
			t.Errorf("got %+v", notification)
		}
		envelopes = append(envelopes, notification.text)
	}
	for _, m := range receive(t, queues, copies, 2) {
		envelopes = append(envelopes, *m.Body)
	}
	validator := command(t, b, "node", append([]string{script(t, "js/validate.js"), host}, envelopes...)...)
	validator.Env = append(validator.Env, "NODE_EXTRA_CA_CERTS="+roots)
	output(t, validator)

	// Without its token a link ends nothing, and a token ends only its own subscription.
	withoutToken, _, _ := strings.Cut(notification.UnsubscribeURL, "&Token=")
	visit(withoutToken, 403)
	visit(withoutToken+"&Token="+confirmation.Token, 403)
	visit(strings.Replace(notification.UnsubscribeURL, *subscription.SubscriptionArn, *ofQueue.SubscriptionArn, 1), 403)
	visit(notification.UnsubscribeURL, 200)
	undo := next("UnsubscribeConfirmation")
	visit(undo.SubscribeURL+"&AuthenticateOnUnsubscribe=true&X-Amz-Credential=a/b/us-east-1/sns", 403)
	_, err = topics.ConfirmSubscription(ctx, &sns.ConfirmSubscriptionInput{TopicArn: topic.TopicArn, Token: &undo.Token, AuthenticateOnUnsubscribe: new("true")})
	check(t, err)
	visit(notification.UnsubscribeURL, 403)
	_, err = topics.Unsubscribe(ctx, &sns.UnsubscribeInput{SubscriptionArn: subscription.SubscriptionArn})
	check(t, err)
	left, err := queues.ListQueues(ctx, &sqs.ListQueuesInput{})
	if check(t, err); len(left.QueueUrls) != 1 {
		t.Errorf("the queues are %v", left.QueueUrls)
	}
	for _, hidden := range []string{"hush", "PRIVATE KEY", confirmation.Token, undo.Token} {
		if strings.Contains(b.Log(), hidden) {
			t.Errorf("the log has %q:\n%s", hidden, b.Log())
		}
	}
}
