package sns

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

// maxNoticeAttempts is about as many as the default backoff fits into a token's lifetime.
const maxNoticeAttempts = 60

// A Poster is the protocol in which the push service serves the subscriptions of URLs.
type Poster struct {
	Broker *broker.Broker
	// PublicURL starts the links in an envelope. If it is empty they start with the
	// address under which the subscriber reached the broker.
	PublicURL string
}

// Serves reports whether a request is from the queue of such a subscription.
func (*Poster) Serves(r *queue.PushRequest) bool { return r.Notes[topicARNNote] != "" }

func (p *Poster) policyOf(r *queue.PushRequest) deliveryPolicy {
	topic, _ := p.Broker.Settings(queue.Topic, r.Notes[queue.OwnerNote]) // a deleted topic has the defaults
	return effectivePolicy(topic.Notes, r.Notes)
}

// Request returns the body to post, and sets SNS's headers.
func (p *Poster) Request(r *queue.PushRequest, header http.Header) ([]byte, error) {
	d := r.Delivery
	for _, a := range d.System {
		if a.Name == publishedFor+protocolOf(r.URL) {
			d.Body = a.Value
		}
	}
	topicARN, notice := r.Notes[topicARNNote], aws.SystemValue(&d, noticeType)
	header.Set("User-Agent", "Amazon Simple Notification Service Agent") // libraries tell SNS's requests by it
	header.Set("X-Amz-Sns-Message-Type", cmp.Or(notice, "Notification"))
	header.Set("X-Amz-Sns-Message-Id", aws.MessageID(d.ID, 0))
	header.Set("X-Amz-Sns-Topic-Arn", topicARN)
	header.Set("Content-Type", defaultContentType)
	if notice == "" {
		header.Set("Content-Type", p.policyOf(r).Request.ContentType)
	}
	if notice != "SubscriptionConfirmation" {
		header.Set("X-Amz-Sns-Subscription-Arn", subscriptionARN(r.Queue, r.Notes))
	}
	if notice == "" && r.Notes[rawNote] != "" {
		header.Set("X-Amz-Sns-Rawdelivery", "true")
		return d.Body, nil
	}

	e, origin := aws.NewEnvelope(&d, topicARN), cmp.Or(p.PublicURL, r.Notes[originNote])
	if notice == "" {
		e.UnsubscribeURL = origin + "/?Action=Unsubscribe&SubscriptionArn=" + inQuery(subscriptionARN(r.Queue, r.Notes)) +
			"&Token=" + r.Notes[unsubscribeTokenNote]
	} else {
		e.Type, e.Token = notice, r.Notes[confirmTokenNote]
		e.SubscribeURL = origin + "/?Action=ConfirmSubscription&TopicArn=" + inQuery(topicARN) + "&Token=" + e.Token
	}
	return e.Seal(p.Broker, origin)
}

// inQuery escapes the one character of a name that needs it. AWS leaves the colons as they are.
func inQuery(arn string) string { return strings.ReplaceAll(arn, "#", "%23") }

// Judge follows the delivery policy. As on AWS only a 429, a 5xx and no answer are worth a retry.
func (p *Poster) Judge(result *queue.PushResult, answer *http.Response) {
	r := result.Request
	worthRetry := answer == nil || answer.StatusCode == http.StatusTooManyRequests || answer.StatusCode/100 == 5
	switch {
	case answer != nil && answer.StatusCode/100 == 2:
		result.Verdict = queue.PushDone
	case aws.SystemValue(&r.Delivery, noticeType) == "":
		if retry := p.policyOf(r).Retry; worthRetry && int(r.Attempts) <= retry.Retries {
			result.Wait = max(retry.pause(int(r.Attempts)), time.Nanosecond) // none at all would mean the default backoff
		} else {
			result.GiveUp = true
		}
	case worthRetry && r.Attempts < maxNoticeAttempts:
	case r.Notes[notePrefix+redrivePolicy] == "":
		result.GiveUp = true
	default: // a notice is no dead letter
		result.Verdict = queue.PushDone
	}
}
