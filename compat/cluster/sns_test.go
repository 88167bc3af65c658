package cluster

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sns"
)

func TestAnSNSHandshakeAndItsKeySurviveAnElection(t *testing.T) {
	t.Parallel()
	type envelope struct{ Type, Message, MessageID, Token, Signature, SigningCertURL string }
	posts, status := make(chan envelope, 256), new(atomic.Int32)
	status.Store(http.StatusOK)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var e envelope
		_ = json.NewDecoder(r.Body).Decode(&e) // the test sees what is missing
		w.WriteHeader(int(status.Load()))
		posts <- e
	}))
	defer site.Close()
	next := func(kind string) envelope {
		t.Helper()
		for {
			select {
			case e := <-posts:
				if e.Type == kind { // an election may repeat the one before
					return e
				}
			case <-time.After(patience):
				t.Fatalf("no %s came", kind)
			}
		}
	}
	c, ctx := startCluster(t, "--push-allow", "127.0.0.1/32"), t.Context()
	throughFollower := func() *sns.Client {
		return sns.NewFromConfig(aws.Config{
			Region: "us-east-1", BaseEndpoint: &c.follower().URL, Credentials: credentials.NewStaticCredentialsProvider(keyID, secret, ""),
		})
	}
	topics := throughFollower()
	topic, err := topics.CreateTopic(ctx, &sns.CreateTopicInput{Name: new("events")})
	check(t, err)
	_, err = topics.Subscribe(ctx, &sns.SubscribeInput{
		TopicArn: topic.TopicArn, Protocol: new("http"), Endpoint: &site.URL,
		Attributes: map[string]string{"DeliveryPolicy": `{"healthyRetryPolicy":{"numRetries":100,"minDelayTarget":1,"maxDelayTarget":1}}`},
	})
	check(t, err)
	token := next("SubscriptionConfirmation").Token
	_, err = topics.ConfirmSubscription(ctx, &sns.ConfirmSubscriptionInput{TopicArn: topic.TopicArn, Token: &token})
	check(t, err)
	status.Store(http.StatusServiceUnavailable)
	_, err = topics.Publish(ctx, &sns.PublishInput{TopicArn: topic.TopicArn, Message: new("order 1")})
	check(t, err)
	before := next("Notification")
	next("Notification") // so the first attempt has ended

	old := c.nodes[c.awaitWhole()]
	old.Kill()
	for len(posts) > 0 {
		<-posts
	}
	await(t, "another leader", func() bool {
		for name, node := range c.nodes {
			if node != old && statusOf(node).Leader == name {
				return true
			}
		}
		return false
	})
	if after := next("Notification"); after != before || after.Message != "order 1" {
		t.Errorf("the new leader posts %+v, and the old one posted %+v", after, before)
	}
	old.Restart()
	_, err = throughFollower().ConfirmSubscription(ctx, &sns.ConfirmSubscriptionInput{TopicArn: topic.TopicArn, Token: &token})
	check(t, err)
	link, err := url.Parse(before.SigningCertURL)
	check(t, err)
	for _, node := range c.nodes {
		answer, err := http.Get(node.URL + link.Path)
		check(t, err)
		text, _ := io.ReadAll(answer.Body)
		check(t, answer.Body.Close())
		wantText(t, string(text), "BEGIN CERTIFICATE")
	}
}
