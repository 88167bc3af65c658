package cluster

import (
	"errors"
	"io"
	"log"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go"
	"github.com/nsqio/go-nsq"

	"github.com/vowq/vowq/compat/harness"
)

func sqsClient(t *testing.T, node *harness.Broker, attempts int) *sqs.Client {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	return sqs.NewFromConfig(aws.Config{
		Region: "us-east-1", BaseEndpoint: &node.URL, RetryMaxAttempts: attempts,
		Credentials: credentials.NewStaticCredentialsProvider(keyID, secret, ""),
	})
}

func TestAFollowerServesEveryFront(t *testing.T) {
	c := startCluster(t)
	follower := c.follower()

	t.Run("SQS, signed", func(t *testing.T) {
		client, body := sqsClient(t, follower, 10), strings.Repeat("<é&>", 100_000)
		created, err := client.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: aws.String("emails")})
		check(t, err)
		wantText(t, *created.QueueUrl, follower.URL+"/")
		_, err = client.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: created.QueueUrl, MessageBody: &body})
		check(t, err)
		got, err := client.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: created.QueueUrl, WaitTimeSeconds: 20})
		if check(t, err); len(got.Messages) != 1 || *got.Messages[0].Body != body {
			t.Fatalf("got %d messages", len(got.Messages))
		}
	})

	t.Run("metrics", func(t *testing.T) {
		alerts, err := os.ReadFile("../../deploy/prometheus/alerts.yml")
		check(t, err)
		dashboard, err := os.ReadFile("../../deploy/prometheus/grafana-dashboard.json")
		check(t, err)
		names := regexp.MustCompile(`vowq_cluster_\w+`).FindAllString(string(alerts)+string(dashboard), -1)
		if len(names) == 0 {
			t.Fatal("nothing watches the cluster")
		}
		_, served := call("GET", c.nodes[c.awaitWhole()].URL+"/metrics", "")
		wantText(t, served, append(names, "vowq_cluster_voters 3")...)
		_, served = call("GET", follower.URL+"/metrics", "")
		wantText(t, served, "vowq_cluster_voters 3", "vowq_checkpoint_failures_total")
	})

	t.Run("NSQ, across a change of leader", func(t *testing.T) {
		config := nsq.NewConfig()
		config.AuthSecret, config.LookupdPollInterval, config.MsgTimeout = key, 100*time.Millisecond, 2*time.Second
		bodies, quiet := make(chan string, 100), log.New(io.Discard, "", 0)
		consumer, err := nsq.NewConsumer("orders", "mail", config)
		check(t, err)
		consumer.SetLogger(quiet, nsq.LogLevelError)
		consumer.AddHandler(nsq.HandlerFunc(func(m *nsq.Message) error { bodies <- string(m.Body); return nil }))
		await(t, "a subscription", func() bool { return consumer.ConnectToNSQD(follower.NSQTCP) == nil })
		defer consumer.Stop()
		producer, err := nsq.NewProducer(follower.NSQTCP, config)
		check(t, err)
		producer.SetLogger(quiet, nsq.LogLevelError)
		defer producer.Stop()
		expect := func(body string) {
			await(t, body, func() bool { return len(bodies) > 0 && <-bodies == body })
		}

		await(t, "a publish", func() bool {
			code, _ := call("POST", "http://"+follower.NSQHTTP+"/pub?topic=orders", "one")
			return code == 200
		})
		expect("one")
		if leader := c.nodes[c.awaitWhole()]; leader != follower {
			leader.Kill()
			defer leader.Restart()
		}
		await(t, "a publish", func() bool { return producer.Publish("orders", []byte("two")) == nil })
		expect("two")
	})

	t.Run("without a majority", func(t *testing.T) {
		for _, node := range c.nodes {
			if node != follower {
				node.Kill()
			}
		}
		await(t, "the node to notice", func() bool { s := statusOf(follower); return s.Node != "" && s.Leader == "" && !s.Ready })
		_, err := sqsClient(t, follower, 1).ListQueues(t.Context(), &sqs.ListQueuesInput{})
		if _, shaped := errors.AsType[smithy.APIError](err); !shaped || !retry.NewStandard().IsErrorRetryable(err) {
			t.Errorf("SQS: %v", err)
		}
		for url, want := range map[string]string{
			follower.URL + "/readyz":                           "not ready",
			follower.URL + "/v1/queues/emails/messages":        `"retryable":true`,
			follower.URL + "/?Action=ListQueues":               "<ErrorResponse",
			"http://" + follower.NSQHTTP + "/pub?topic=orders": "NOT_READY",
		} {
			if code, reply := call("POST", url, ""); code != http.StatusServiceUnavailable || !strings.Contains(reply, want) {
				t.Errorf("%s: %d %s", url, code, reply)
			}
		}
	})
}
