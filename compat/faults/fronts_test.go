// Package faults_test gives the real binary a bad day: kills, damage and a full disk.
package faults_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/nsqio/go-nsq"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

const (
	// patience is generous because test machines are busy.
	patience = 2 * time.Minute
	// visibility is short, so that what a killed broker had delivered comes again soon.
	visibility = 2 * time.Second
	// retryPause keeps clients from spinning while the broker is down.
	retryPause = 10 * time.Millisecond
)

func must[T any](v T, err error) T {
	ok(err)
	return v
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

// A front is one queue, used through one protocol.
type front struct {
	queue string
	// send makes one attempt, unless the client has keys that make a second one safe.
	send func(ctx context.Context, bodies []string) error
	// consume runs until ctx ends or a call fails.
	consume func(ctx context.Context, w watcher) error
}

// A watcher hears what a consumer gets, and says whether to delete it.
type watcher interface {
	delivered(queue, id, body string) (finish bool)
	deleted(queue, body string) // the broker said OK
}

func newClient(t *testing.T, b *harness.Broker) *vowq.Client {
	client := must(vowq.NewClient(vowq.Config{URL: b.URL, RetryFor: patience}))
	t.Cleanup(client.Close)
	return client
}

func nativeFront(t *testing.T, b *harness.Broker, name string, settings vowq.Settings) front {
	q := newClient(t, b).Queue(name)
	settings.Visibility = visibility
	ok(q.Create(t.Context(), settings))
	calls := must(apiclient.New(apiclient.Options{URL: b.URL, RetryFor: patience}))
	t.Cleanup(calls.Close)
	send := func(ctx context.Context, bodies []string) error {
		messages := make([]vowq.Message, len(bodies))
		for i, body := range bodies {
			if messages[i].Body = []byte(body); settings.FIFO {
				messages[i].Group = "all"
			}
		}
		_, err := q.SendBatch(ctx, messages)
		return err
	}
	round := func(ctx context.Context, w watcher) error {
		got, err := q.Receive(ctx, vowq.ReceiveOptions{Max: vowq.MaxBatch, Wait: time.Second})
		var receipts, bodies []string
		for _, d := range got {
			if w.delivered(name, d.ID, string(d.Body)) {
				receipts, bodies = append(receipts, d.Receipt), append(bodies, string(d.Body))
			}
		}
		if len(receipts) == 0 {
			return err
		}
		var settled wire.Settled
		path := wire.Path(wire.Queues, name, "delete")
		_, err = calls.Do(ctx, apiclient.Call{Method: http.MethodPost, Path: path, In: wire.Deletion{Receipts: receipts}, Out: &settled})
		for i, result := range settled.Results {
			if result.Outcome.DeleteErr() == nil {
				w.deleted(name, bodies[i])
			}
		}
		return err
	}
	return front{name, send, repeatedly(round)}
}

func repeatedly(round func(context.Context, watcher) error) func(context.Context, watcher) error {
	return func(ctx context.Context, w watcher) (err error) {
		for err == nil {
			err = round(ctx, w)
		}
		return err
	}
}

func sqsFront(t *testing.T, b *harness.Broker, name string) front {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	client := sqs.NewFromConfig(aws.Config{
		Region: "us-east-1", BaseEndpoint: &b.URL, Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
		Retryer: func() aws.Retryer { return aws.NopRetryer{} },
	})
	attributes := map[string]string{"VisibilityTimeout": fmt.Sprint(visibility.Seconds())}
	url := must(client.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: &name, Attributes: attributes})).QueueUrl
	send := func(ctx context.Context, bodies []string) error {
		batch := &sqs.SendMessageBatchInput{QueueUrl: url}
		for i := range bodies {
			batch.Entries = append(batch.Entries, types.SendMessageBatchRequestEntry{Id: new(strconv.Itoa(i)), MessageBody: &bodies[i]})
		}
		out, err := client.SendMessageBatch(ctx, batch)
		if err == nil && len(out.Failed) > 0 {
			return fmt.Errorf("an entry failed: %s", *out.Failed[0].Message)
		}
		return err
	}
	round := func(ctx context.Context, w watcher) error {
		got, err := client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: url, MaxNumberOfMessages: 10, WaitTimeSeconds: 1})
		if err != nil {
			return err
		}
		batch := &sqs.DeleteMessageBatchInput{QueueUrl: url}
		for i, m := range got.Messages {
			if w.delivered(name, *m.MessageId, *m.Body) {
				batch.Entries = append(batch.Entries, types.DeleteMessageBatchRequestEntry{Id: new(strconv.Itoa(i)), ReceiptHandle: m.ReceiptHandle})
			}
		}
		if len(batch.Entries) == 0 {
			return nil
		}
		out, err := client.DeleteMessageBatch(ctx, batch)
		if err != nil {
			return err
		}
		for _, entry := range out.Successful {
			w.deleted(name, *got.Messages[must(strconv.Atoi(*entry.Id))].Body)
		}
		return nil
	}
	return front{name, send, repeatedly(round)}
}

func post(ctx context.Context, url, body string) error {
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, answer)
	}
	return err
}

func nsqConfig() *nsq.Config {
	c := nsq.NewConfig()
	c.DialTimeout, c.WriteTimeout, c.MaxInFlight, c.MaxAttempts = patience, patience, 200, 0
	c.MsgTimeout, c.LookupdPollInterval = visibility, 50*time.Millisecond // which also spaces reconnections
	return c
}

// nsqHTTPFront publishes over HTTP, and consumes over TCP.
func nsqHTTPFront(t *testing.T, b *harness.Broker, topic string) front {
	base := "http://" + b.NSQHTTP
	ok(post(t.Context(), base+"/topic/create?topic="+topic, ""))
	ok(post(t.Context(), base+"/channel/create?channel=work&topic="+topic, ""))
	name := topic + ":work"
	send := func(ctx context.Context, bodies []string) error {
		return post(ctx, base+"/mpub?topic="+topic, strings.Join(bodies, "\n"))
	}
	consume := func(ctx context.Context, w watcher) error {
		consumer := must(nsq.NewConsumer(topic, "work", nsqConfig()))
		consumer.SetLogger(nil, nsq.LogLevelError)
		consumer.AddHandler(nsq.HandlerFunc(func(m *nsq.Message) error {
			if !w.delivered(name, string(m.ID[:]), string(m.Body)) {
				m.RequeueWithoutBackoff(0)
			}
			return nil
		}))
		defer consumer.Stop()
		if err := consumer.ConnectToNSQD(b.NSQTCP); err != nil {
			return err
		}
		<-ctx.Done()
		return ctx.Err()
	}
	return front{name, send, consume}
}

func nsqTCPFront(t *testing.T, b *harness.Broker, topic string) front {
	f := nsqHTTPFront(t, b, topic)
	producer := must(nsq.NewProducer(b.NSQTCP, nsqConfig()))
	producer.SetLogger(nil, nsq.LogLevelError)
	t.Cleanup(producer.Stop)
	f.send = func(_ context.Context, bodies []string) error {
		var raw [][]byte
		for _, body := range bodies {
			raw = append(raw, []byte(body))
		}
		return producer.MultiPublish(topic, raw)
	}
	return f
}

// keepUp runs work again after each failure, until stop is called.
func keepUp(t *testing.T, work func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			if err := work(ctx); err != nil && !errors.Is(err, context.Canceled) {
				time.Sleep(retryPause)
			}
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// drain consumes until the queue is empty, and gives up only when it stops shrinking.
func (f front) drain(t *testing.T, b *harness.Broker, w watcher) {
	t.Helper()
	defer keepUp(t, func(ctx context.Context) error { return f.consume(ctx, w) })()
	q := newClient(t, b).Queue(f.queue)
	for before, since := -1, time.Now(); ; time.Sleep(retryPause) {
		info := must(q.Info(t.Context()))
		switch left := info.Ready + info.InFlight + info.Delayed; {
		case left == 0:
			return
		case left != before:
			before, since = left, time.Now()
		case time.Since(since) > patience:
			t.Fatalf("%s stays at %+v", f.queue, info)
		}
	}
}
