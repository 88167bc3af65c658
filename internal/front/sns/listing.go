package sns

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

type pageToken struct {
	NextToken string `json:",omitempty"`
}

type listTopicsOutput struct {
	Topics []topicAddress `query:"Topics.member"`
	pageToken
}

func (c call) listTopics(in *pageToken) (out listTopicsOutput, err error) {
	var names []string
	names, out.NextToken, err = c.Page(aws.ByPrefix(c.broker, queue.Topic, ""), in.NextToken, pageSize)
	for _, name := range names {
		out.Topics = append(out.Topics, topicAddress{c.TopicARN.Of(name)})
	}
	return out, err
}

type listSubscriptionsInput struct {
	topicAddress
	pageToken
}

type listSubscriptionsOutput struct {
	Subscriptions []listedSubscription `query:"Subscriptions.member"`
	pageToken
	last string // the topic and queue of the latest, with a slash between
}

type listedSubscription struct{ SubscriptionArn, Owner, Protocol, Endpoint, TopicArn string }

// addSubscriptions adds a topic's subscriptions that come after a queue's name,
// and reports whether the page has room for more.
func (c call) addSubscriptions(out *listSubscriptionsOutput, topic *queue.Info, after string) bool {
	shown := slices.DeleteFunc(subscriptionsOf(topic), func(s subscription) bool { return s.Queue <= after || !c.maySee(&s) })
	slices.SortFunc(shown, func(a, b subscription) int { return cmp.Compare(a.Queue, b.Queue) })
	for _, sub := range shown {
		if len(out.Subscriptions) == pageSize {
			out.NextToken = aws.MakeToken(out.last)
			return false
		}
		out.last = topic.Name + "/" + sub.Queue
		listed := listedSubscription{SubscriptionArn: c.SubscriptionARN(topic.Name, sub.Queue), Owner: c.AccountID, TopicArn: c.TopicARN.Of(topic.Name)}
		if listed.Protocol, listed.Endpoint = c.destination(&sub); sub.pending() {
			listed.SubscriptionArn = "PendingConfirmation"
		}
		out.Subscriptions = append(out.Subscriptions, listed)
	}
	return true
}

func (c call) listSubscriptionsByTopic(in *listSubscriptionsInput) (out listSubscriptionsOutput, err error) {
	info, err := c.describeTopic(in.TopicArn)
	last, tokenErr := aws.ReadToken(in.NextToken)
	_, after, _ := strings.Cut(last, "/")
	c.addSubscriptions(&out, &info, after)
	return out, cmp.Or(err, tokenErr)
}

func (c call) listSubscriptions(in *pageToken) (out listSubscriptionsOutput, err error) {
	last, err := aws.ReadToken(in.NextToken)
	if err != nil {
		return out, err
	}
	topic, after, resumed := strings.Cut(last, "/")
	if resumed {
		info, err := c.broker.Info(queue.Topic, topic)
		if err := aws.IfNotFound(err, nil); err != nil || !c.addSubscriptions(&out, &info, after) {
			return out, err
		}
	}
	err = aws.Scan(c.broker, queue.Topic, "", topic, func(info *queue.Info) bool { return c.addSubscriptions(&out, info, "") })
	return out, err
}
