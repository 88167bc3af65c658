package aws

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	snstypes "github.com/aws/aws-sdk-go-v2/service/sns/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/smithy-go"
)

func receive(t *testing.T, client *sqs.Client, url *string, count int) []types.Message {
	t.Helper()
	got, err := client.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{
		QueueUrl: url, MaxNumberOfMessages: 10, MessageAttributeNames: []string{"All"},
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{"All"},
	})
	if check(t, err); len(got.Messages) != count {
		t.Fatalf("got %d messages, want %d", len(got.Messages), count)
	}
	return got.Messages
}

func TestGoSDKAcrossAKill(t *testing.T) {
	t.Parallel()
	b := start(t)
	client, ctx := sqs.NewFromConfig(sdkConfig(b)), t.Context()
	url := newQueue(t, client, "orders.fifo", map[string]string{
		"FifoQueue": "true", "ContentBasedDeduplication": "true", "VisibilityTimeout": "3600",
	})
	send := func(body string) string {
		sent, err := client.SendMessage(ctx, &sqs.SendMessageInput{
			QueueUrl: url, MessageBody: &body, MessageGroupId: &body,
			MessageAttributes: map[string]types.MessageAttributeValue{"raw": {DataType: new("Binary"), BinaryValue: []byte{0, 255}}},
		})
		check(t, err)
		return *sent.MessageId
	}
	send("deleted")
	send("held")
	held := receive(t, client, url, 2)
	_, err := client.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: url, ReceiptHandle: held[0].ReceiptHandle})
	check(t, err)
	id := send("waiting")

	b.Kill()
	b.Restart()

	if again := send("waiting"); again != id {
		t.Errorf("a repeated send is %s, and the first was %s", again, id)
	}
	if m := receive(t, client, url, 1)[0]; *m.MessageId != id || string(m.MessageAttributes["raw"].BinaryValue) != "\x00\xff" {
		t.Errorf("got %+v", m)
	}
	_, err = client.ChangeMessageVisibility(ctx, &sqs.ChangeMessageVisibilityInput{QueueUrl: url, ReceiptHandle: held[1].ReceiptHandle})
	check(t, err)
	if m := receive(t, client, url, 1)[0]; *m.Body != "held" || m.Attributes["ApproximateReceiveCount"] != "2" {
		t.Errorf("got %s with %v", *m.Body, m.Attributes)
	}
}

func failsAs[E smithy.APIError](t *testing.T, err error, code string) {
	t.Helper()
	if typed, ok := errors.AsType[E](err); !ok || typed.ErrorCode() != code {
		t.Errorf("got %v, want a %T with the code %s", err, typed, code)
	}
}

func TestGoSDKErrors(t *testing.T) {
	t.Parallel()
	config := sdkConfig(start(t))
	client, ctx := sqs.NewFromConfig(config), t.Context()
	url := newQueue(t, client, "q", nil)

	_, err := client.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: new("none")})
	failsAs[*types.QueueDoesNotExist](t, err, "AWS.SimpleQueueService.NonExistentQueue")
	_, err = client.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: new("q"), Attributes: map[string]string{"DelaySeconds": "1"}})
	failsAs[*types.QueueNameExists](t, err, "QueueAlreadyExists")
	_, err = client.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: url, ReceiptHandle: new("x")})
	failsAs[*types.ReceiptHandleIsInvalid](t, err, "ReceiptHandleIsInvalid")
	_, err = client.SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: url, MessageBody: new("a"), DelaySeconds: 901})
	failsAs[smithy.APIError](t, err, "InvalidParameterValue")
	_, err = sns.NewFromConfig(config).Publish(ctx, &sns.PublishInput{TopicArn: new("arn:aws:sns:us-east-1:000000000000:none"), Message: new("a")})
	failsAs[*snstypes.NotFoundException](t, err, "NotFound")

	config.Credentials = credentials.NewStaticCredentialsProvider(keyID, "wrong", "")
	config.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	_, err = sqs.NewFromConfig(config).ListQueues(ctx, nil)
	failsAs[smithy.APIError](t, err, "SignatureDoesNotMatch")
}

func TestGoSDKFanOutAcrossAKill(t *testing.T) {
	t.Parallel()
	b := start(t)
	queues, topics, ctx := sqs.NewFromConfig(sdkConfig(b)), sns.NewFromConfig(sdkConfig(b)), t.Context()
	topic, err := topics.CreateTopic(ctx, &sns.CreateTopicInput{Name: new("events")})
	check(t, err)
	subscribe := func(name string, attributes map[string]string) *string {
		url := newQueue(t, queues, name, nil)
		_, err := topics.Subscribe(ctx, &sns.SubscribeInput{
			TopicArn: topic.TopicArn, Protocol: new("sqs"), Endpoint: new("arn:aws:sqs:us-east-1:000000000000:" + name), Attributes: attributes,
		})
		check(t, err)
		return url
	}
	all := subscribe("all", nil)
	paid := subscribe("paid", map[string]string{"RawMessageDelivery": "true", "FilterPolicy": `{"state":["paid"]}`})
	publish := func(state string) {
		_, err := topics.Publish(ctx, &sns.PublishInput{
			TopicArn: topic.TopicArn, Message: new(awkward), Subject: &state,
			MessageAttributes: map[string]snstypes.MessageAttributeValue{"state": {DataType: new("String"), StringValue: &state}},
		})
		check(t, err)
	}
	publish("paid")
	b.Kill()
	b.Restart()
	publish("open")

	if m := receive(t, queues, paid, 1)[0]; *m.Body != awkward {
		t.Errorf("got %q", *m.Body)
	}
	var envelope struct{ Type, Subject, Message, TopicArn string }
	check(t, json.Unmarshal([]byte(*receive(t, queues, all, 2)[0].Body), &envelope))
	if envelope.Type != "Notification" || envelope.Subject != "paid" || envelope.Message != awkward || envelope.TopicArn != *topic.TopicArn {
		t.Errorf("got %+v", envelope)
	}
}
