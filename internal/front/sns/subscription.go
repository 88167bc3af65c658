package sns

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

var errNoSubscription = notFound.With("Subscription does not exist")

type subscriptionAddress struct{ SubscriptionArn string }

// findSubscription looks up an ARN, if the caller may see its topic and its queue.
func (c call) findSubscription(in subscriptionAddress) (topic string, sub queue.Subscription, err error) {
	rest, err := c.nameInARN("SubscriptionArn", in.SubscriptionArn)
	cut := strings.LastIndexByte(rest, ':')
	if err != nil || cut < 0 {
		return "", sub, cmp.Or[error](err, invalid("SubscriptionId"))
	}
	topic, id := rest[:cut], rest[cut+1:]
	info, err := c.describeTopic(c.TopicARN.Of(topic))
	i := slices.IndexFunc(info.Subscriptions, func(s queue.Subscription) bool { return aws.SubscriptionID(topic, s.Queue) == id })
	if i < 0 {
		return "", sub, cmp.Or[error](aws.IfNotFound(err, nil), errNoSubscription)
	}
	if sub = info.Subscriptions[i]; !c.Key.May(auth.See, sub.Queue) {
		return "", sub, aws.AccessDenied.With("This key may not see the subscription's queue.")
	}
	return topic, sub, nil
}

func (c call) subscriptionAttributes(topic string, sub queue.Subscription) map[string]string {
	all := settableAttributes(sub)
	if all[filterPolicy] == "" {
		delete(all, filterScope)
	}
	maps.Copy(all, map[string]string{
		"SubscriptionArn": c.SubscriptionARN(topic, sub.Queue), "TopicArn": c.TopicARN.Of(topic), "Owner": c.AccountID,
		"Protocol": "sqs", "Endpoint": c.QueueARN.Of(sub.Queue), "PendingConfirmation": "false", "ConfirmationWasAuthenticated": "true",
	})
	return all
}

type subscribeInput struct {
	topicAddress
	attributeList
	Protocol, Endpoint string
}

func (c call) subscribe(in *subscribeInput) (out subscriptionAddress, err error) {
	topic, err := c.topicName(in.TopicArn, auth.Receive)
	if err != nil {
		return out, err
	}
	switch in.Protocol {
	case "sqs":
	case "":
		return out, aws.Missing("Protocol")
	case "http", "https", "email", "email-json", "sms", "application", "lambda", "firehose":
		return out, badParameter("Protocol", "vowq delivers to queues only, with the protocol sqs, and not over "+strconv.Quote(in.Protocol))
	default:
		return out, invalid("Amazon SNS does not support this protocol string: " + in.Protocol)
	}
	name, err := c.QueueARN.Name("SQS endpoint ARN", in.Endpoint)
	if err := cmp.Or(err, c.Key.CheckSubscribe(topic, name)); err != nil {
		return out, err
	}
	err = c.broker.ChangeSubscription(broker.SubscriptionChange{
		Topic: topic, Queue: name, FIFOQueueNeedsFIFOTopic: true,
		Edit: func(current queue.Subscription, exists bool) (queue.Subscription, error) {
			if !exists {
				return c.withAttributes(queue.Subscription{Queue: name, Wrapped: true, Outlives: true}, in.Attributes)
			}
			current.Outlives = true // even if another front made it
			return current, c.compareSubscriptions(current, in.Attributes)
		},
	})
	return subscriptionAddress{c.SubscriptionARN(topic, name)}, asListedAttribute(subscriptionFault(err))
}

// subscriptionFault puts the refusals of ChangeSubscription into SNS's words.
func subscriptionFault(err error) error {
	switch {
	case errors.Is(err, broker.ErrNoSubscriber):
		return badParameter("Endpoint", "the queue does not exist")
	case errors.Is(err, broker.ErrFIFOSubscriber):
		return badParameter("Endpoint", "FIFO SQS Queues can not be subscribed to standard SNS topics")
	case errors.Is(err, broker.ErrTooManyFilters):
		return tooManyFilters.With("A topic has at most %d subscriptions with a filter policy.", filter.MaxPolicies)
	}
	return ifOverLimit(err, tooManySubscriptions)
}

func (c call) unsubscribe(in *subscriptionAddress) error {
	topic, sub, err := c.findSubscription(*in)
	if errors.Is(err, errNoSubscription) {
		return nil
	}
	if err := cmp.Or(err, c.Key.CheckSubscribe(topic, sub.Queue)); err != nil {
		return err
	}
	_, err = c.broker.Unsubscribe(topic, sub.Queue)
	return aws.IfNotFound(err, nil)
}

func (c call) getSubscriptionAttributes(in *subscriptionAddress) (attributeList, error) {
	topic, sub, err := c.findSubscription(*in)
	return attributeList{c.subscriptionAttributes(topic, sub)}, err
}

type setSubscriptionInput struct {
	subscriptionAddress
	attributeChange
}

func (c call) setSubscriptionAttributes(in *setSubscriptionInput) error {
	topic, sub, err := c.findSubscription(in.subscriptionAddress)
	if err := cmp.Or(err, c.Key.CheckSubscribe(topic, sub.Queue)); err != nil {
		return err
	}
	err = c.broker.ChangeSubscription(broker.SubscriptionChange{
		Topic: topic, Queue: sub.Queue,
		Edit: func(current queue.Subscription, exists bool) (queue.Subscription, error) {
			if !exists {
				return current, errNoSubscription
			}
			return c.withAttributes(current, map[string]string{in.AttributeName: in.AttributeValue})
		},
	})
	return asLoneAttribute(subscriptionFault(err))
}
