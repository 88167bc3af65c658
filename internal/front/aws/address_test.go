package aws_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/front/aws/awstest"
)

func TestSpellingsOfAQueuesURL(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("q", nil)
		c.Create("queue", nil)
		tags := func(url string) reply { return c.Call("ListQueueTags", awstest.Object{"QueueUrl": url}) }
		c.On("q", "TagQueue", awstest.Object{"Tags": awstest.Object{"name": "q"}}).OK()
		c.On("queue", "TagQueue", awstest.Object{"Tags": awstest.Object{"name": "queue"}}).OK()
		for _, path := range []string{"/q", "/queue/q", "/queue/q/", "/sqs/000000000000/q", "/a/b/queue/q", "/queue/000000000000/q"} {
			tags("http://elsewhere:9324"+path).Is("Tags/name", "q")
			c.Post("sqs", path, "Action=ListQueueTags").Is("Tag/Value", "q")
		}
		tags("http://elsewhere/queue/queue").Is("Tags/name", "queue")
		for _, url := range []string{"http://q", "https://q:9324/", "http://h/queue/x", "http://h/sqs/111111111111/q", "http://h/other/q"} {
			tags(url).Fails(400, "AWS.SimpleQueueService.NonExistentQueue", "does not exist")
		}
		c.Post("sqs", "/an/endpoint/", "Action=CreateQueue&QueueName=q").OK()
		c.Post("sqs", "/queue/q", "Action=CreateQueue&QueueName=q").Fails(400, "InvalidAction", "CreateQueue")
	})
}

// signingFor returns a client that names a region as SDKs do. A broker without keys looks no further.
func signingFor(c *client, region string) *client {
	elsewhere := *c
	elsewhere.Sign = func(r *http.Request, service, _ string) {
		r.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=id/20260102/"+region+"/"+service+"/aws4_request, SignedHeaders=host, Signature=0")
	}
	return &elsewhere
}

func TestARNsAreInTheCallersRegion(t *testing.T) {
	for region, partition := range map[string]string{"eu-west-2": "aws", "cn-north-1": "aws-cn"} {
		inBubble(t, func(home *client) {
			c := signingFor(home, region)
			queues, topics := "arn:"+partition+":sqs:"+region+":000000000000:", "arn:"+partition+":sns:"+region+":000000000000:"
			policy := `{"deadLetterTargetArn":"` + queues + `dead","maxReceiveCount":1}`
			c.Create("dead", awstest.Object{"RedriveAllowPolicy": `{"redrivePermission":"byQueue","sourceQueueArns":["` + queues + `q"]}`})
			home.Create("q", awstest.Object{"RedrivePolicy": awstest.RedriveTo("dead", 1)})
			c.Create("q", awstest.Object{"RedrivePolicy": policy}) // the same policy, so no conflict
			c.Attributes("q").Is("Attributes/QueueArn", queues+"q").Is("Attributes/RedrivePolicy", policy)
			home.Attributes("q").Is("Attributes/QueueArn", awstest.QueuePrefix+"q")

			c.SNS("CreateTopic", "Name", "t").Is("TopicArn", topics+"t")
			subscription := c.SNS("Subscribe", "TopicArn", topics+"t", "Protocol", "sqs", "Endpoint", queues+"q").Get("SubscriptionArn")
			if listed := c.SNS("ListSubscriptions").Body.String(); !strings.Contains(listed, subscription) || strings.Contains(listed, "us-east-1") {
				t.Errorf("%s is not as listed in %s", subscription, listed)
			}
			c.SNS("SetSubscriptionAttributes", "SubscriptionArn", subscription, "AttributeName", "RedrivePolicy",
				"AttributeValue", `{"deadLetterTargetArn":"`+queues+`dead"}`).OK()
			home.SNS("SetSubscriptionAttributes", "SubscriptionArn", home.Subscribe("t", "q"), "AttributeName", "RawMessageDelivery", "AttributeValue", "false").OK()
			c.SNS("Publish", "TopicArn", awstest.TopicPrefix+"t", "Message", "the broker's own region works too").OK()
			signingFor(home, "us-west-2").SNS("Publish", "TopicArn", topics+"t", "Message", "m").Fails(400, "InvalidParameter", "us-west-2")

			got := c.On("q", "ReceiveMessage", nil)
			var envelope struct{ TopicArn, UnsubscribeURL string }
			if err := json.Unmarshal([]byte(got.Get("Messages/0/Body")), &envelope); err != nil || envelope.TopicArn != topics+"t" {
				t.Errorf("got %+v, %v", envelope, err)
			}
			c.On("q", "ChangeMessageVisibility", awstest.Object{"ReceiptHandle": got.Receipt(), "VisibilityTimeout": 0}).OK()
			c.On("dead", "ReceiveMessage", awstest.Object{"AttributeNames": []string{"All"}, "VisibilityTimeout": 0}).
				Is("Messages/0/Attributes/DeadLetterQueueSourceArn", queues+"q")
			c.Call("StartMessageMoveTask", awstest.Object{"SourceArn": queues + "dead", "DestinationArn": queues + "q"}).OK()
			c.Call("ListMessageMoveTasks", awstest.Object{"SourceArn": queues + "dead"}).Is("Results/0/DestinationArn", queues+"q")

			home.Do(httptest.NewRequest(http.MethodGet, envelope.UnsubscribeURL, nil), "sns", "").OK() // a link has no signature
			c.SNS("GetSubscriptionAttributes", "SubscriptionArn", subscription).Fails(404, "NotFound", "")
		})
	}
}

func TestAChosenRegionIsInEveryAnswer(t *testing.T) {
	inBubble(t, func(c *client) {
		c = signingFor(newClient(c.T, c.Broker, aws.Options{Config: aws.Config{Region: "us-east-1"}}), "eu-west-2")
		c.SNS("CreateTopic", "Name", "t").Is("TopicArn", awstest.TopicPrefix+"t")
		for _, arn := range []string{awstest.TopicPrefix + "t", "arn:aws:sns:eu-west-2:000000000000:t"} {
			c.SNS("GetTopicAttributes", "TopicArn", arn).OK()
		}
		c.SNS("GetTopicAttributes", "TopicArn", "arn:aws:sns:eu-west-2:111111111111:t").Fails(400, "InvalidParameter", "")
	})
}
