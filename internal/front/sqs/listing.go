package sqs

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/queue"
)

const (
	maxQueuesPerPage = 1000
	scanStep         = 1000
)

// scan calls visit for the queues or topics after a name, until it returns false.
func (c *call) scan(kind queue.Kind, prefix, after string, visit func(*queue.Info) bool) error {
	for {
		list, err := c.broker.List(kind, prefix, after, scanStep)
		for i := range list {
			if after = list[i].Name; !visit(&list[i]) {
				return nil
			}
		}
		if err != nil || len(list) < scanStep {
			return err
		}
	}
}

// A lister calls visit for the names after one, in order, until it returns false.
type lister func(after string, visit func(name string) bool) error

func (c *call) named(kind queue.Kind, prefix string) lister {
	return func(after string, visit func(string) bool) error {
		return c.scan(kind, prefix, after, func(info *queue.Info) bool { return visit(info.Name) })
	}
}

func (c *call) sourcesOf(deadLetter string) lister {
	return func(after string, visit func(string) bool) error {
		sources, err := c.broker.DeadLetterSources(deadLetter)
		for _, name := range sources {
			if name > after && !visit(name) {
				break
			}
		}
		return err
	}
}

// page returns the next names that the caller may see, and a token if there are more.
func (c *call) page(list lister, token string, size int) (names []string, next string, err error) {
	after, err := readToken(token)
	if err != nil {
		return nil, "", err
	}
	err = list(after, func(name string) bool {
		switch {
		case !c.key.May(auth.See, name):
		case len(names) == size:
			next = makeToken(names[size-1])
		default:
			names = append(names, name)
		}
		return next == ""
	})
	return names, next, err
}

// A token holds the last name of its page, so it outlives changes and restarts.
func makeToken(last string) string { return base64.URLEncoding.EncodeToString([]byte(last)) }

func readToken(token string) (string, error) {
	last, err := base64.URLEncoding.DecodeString(token)
	if err != nil {
		return "", invalidValue.with("Invalid NextToken value.")
	}
	return string(last), nil
}

type paging struct {
	MaxResults *int
	NextToken  string
}

func (c *call) queueURLs(in paging, list lister) (urls []string, next string, err error) {
	if err := checkRange("MaxResults", in.MaxResults, 1, maxQueuesPerPage, "MaxResults must be an integer between 1 and 1000."); err != nil {
		return nil, "", err
	}
	urls, next, err = c.page(list, in.NextToken, valueOr(in.MaxResults, maxQueuesPerPage))
	for i, name := range urls {
		urls[i] = c.queueURL(name)
	}
	if in.MaxResults == nil {
		next = ""
	}
	return urls, next, err
}

type listQueuesInput struct {
	paging
	QueueNamePrefix string
}

type listQueuesOutput struct {
	URLs      []string `json:"QueueUrls,omitempty" query:"QueueUrl"`
	NextToken string   `json:",omitempty"`
}

func (c *call) listQueues(in *listQueuesInput) (out listQueuesOutput, err error) {
	if c.onQueuePath() {
		return out, c.wrongAction()
	}
	out.URLs, out.NextToken, err = c.queueURLs(in.paging, c.named(queue.Queue, in.QueueNamePrefix))
	return out, err
}

type listSourcesInput struct {
	queueAddress
	paging
}

type listSourcesOutput struct {
	URLs      []string `json:"queueUrls,omitempty" query:"QueueUrl"`
	NextToken string   `json:",omitempty"`
}

func (c *call) listDeadLetterSources(in *listSourcesInput) (out listSourcesOutput, err error) {
	name, _, err := c.openQueue(in.queueAddress, auth.See)
	if err == nil {
		out.URLs, out.NextToken, err = c.queueURLs(in.paging, c.sourcesOf(name))
	}
	return out, err
}

type listSubscriptionsInput struct {
	topicAddress
	continuation
}

type listSubscriptionsOutput struct {
	Subscriptions []listedSubscription `query:"Subscriptions.member"`
	continuation
	last string // the topic and queue of the latest, with a slash between
}

type listedSubscription struct{ SubscriptionArn, Owner, Protocol, Endpoint, TopicArn string }

// addSubscriptions adds a topic's subscriptions that come after a queue's name,
// and reports whether the page has room for more.
func (c *call) addSubscriptions(out *listSubscriptionsOutput, topic *queue.Info, after string) bool {
	var names []string
	for _, sub := range topic.Subscriptions {
		if sub.Queue > after && c.key.May(auth.See, topic.Name) && c.key.May(auth.See, sub.Queue) {
			names = append(names, sub.Queue)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		if len(out.Subscriptions) == snsPageSize {
			out.NextToken = makeToken(out.last)
			return false
		}
		out.last = topic.Name + "/" + name
		out.Subscriptions = append(out.Subscriptions, listedSubscription{
			c.subscriptionARN(topic.Name, name), c.accountID, "sqs", c.queueARN.of(name), c.topicARN.of(topic.Name),
		})
	}
	return true
}

func (c *call) listSubscriptionsByTopic(in *listSubscriptionsInput) (out listSubscriptionsOutput, err error) {
	info, err := c.describeTopic(in.TopicArn)
	last, tokenErr := readToken(in.NextToken)
	_, after, _ := strings.Cut(last, "/")
	c.addSubscriptions(&out, &info, after)
	return out, cmp.Or(err, tokenErr)
}

func (c *call) listSubscriptions(in *continuation) (out listSubscriptionsOutput, err error) {
	last, err := readToken(in.NextToken)
	if err != nil {
		return out, err
	}
	topic, after, resumed := strings.Cut(last, "/")
	if resumed {
		info, err := c.broker.Info(queue.Topic, topic)
		if err := ifNotFound(err, nil); err != nil || !c.addSubscriptions(&out, &info, after) {
			return out, err
		}
	}
	err = c.scan(queue.Topic, "", topic, func(info *queue.Info) bool { return c.addSubscriptions(&out, info, "") })
	return out, err
}
