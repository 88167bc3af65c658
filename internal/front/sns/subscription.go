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

// A subscription is that of a queue, or of a URL, whose queue the topic owns.
type subscription struct {
	queue.Subscription
	topic    *queue.Info
	endpoint *queue.OwnedQueue // nil unless it is a URL's
}

func (s *subscription) pending() bool { return s.endpoint != nil && !s.endpoint.Subscribed }

// subscriptionsOf returns those that SNS shows, in no order.
func subscriptionsOf(topic *queue.Info) (list []subscription) {
	owned := map[string]bool{}
	for i := range topic.Owned {
		q := &topic.Owned[i]
		if owned[q.Name] = true; stageOf(q.Subscribed, q.Notes).isShown() {
			list = append(list, subscription{storedSubscription(q.Name, q.Notes), topic, q})
		}
	}
	for _, sub := range topic.Subscriptions {
		if !owned[sub.Queue] {
			list = append(list, subscription{Subscription: sub, topic: topic})
		}
	}
	return list
}

func (c call) maySee(s *subscription) bool {
	return c.Key.May(auth.See, s.topic.Name) && (s.endpoint != nil || c.Key.May(auth.See, s.Queue))
}

func (c call) checkMayChange(s *subscription) error {
	if s.endpoint != nil {
		return c.checkMayPush(s.topic.Name)
	}
	return c.Key.CheckSubscribe(s.topic.Name, s.Queue)
}

// destination returns a subscription's Protocol and Endpoint.
func (c call) destination(s *subscription) (protocol, endpoint string) {
	if s.endpoint == nil {
		return "sqs", c.QueueARN.Of(s.Queue)
	}
	return protocolOf(s.endpoint.PushURL), showURL(s.endpoint.PushURL, c.checkMayPush(s.topic.Name) == nil)
}

type subscriptionAddress struct{ SubscriptionArn string }

func (c call) splitSubscriptionARN(arn string) (topic, id string, err error) {
	rest, err := c.nameInARN("SubscriptionArn", arn)
	cut := strings.LastIndexByte(rest, ':')
	if err != nil || cut < 0 {
		return "", "", cmp.Or[error](err, invalid("SubscriptionId"))
	}
	return rest[:cut], rest[cut+1:], nil
}

// findSubscription looks up an ARN, if the caller may see it.
func (c call) findSubscription(in subscriptionAddress) (*subscription, error) {
	topic, id, err := c.splitSubscriptionARN(in.SubscriptionArn)
	if err != nil {
		return nil, err
	}
	info, err := c.describeTopic(c.TopicARN.Of(topic))
	all := subscriptionsOf(&info)
	i := slices.IndexFunc(all, func(s subscription) bool { return aws.SubscriptionID(topic, s.Queue) == id })
	if i < 0 {
		return nil, cmp.Or[error](aws.IfNotFound(err, nil), errNoSubscription)
	}
	if !c.maySee(&all[i]) {
		return nil, aws.AccessDenied.With("This key may not see the subscription's queue.")
	}
	return &all[i], nil
}

type subscribeInput struct {
	topicAddress
	attributeList
	Protocol, Endpoint    string
	ReturnSubscriptionArn string
}

func (c call) subscribe(in *subscribeInput) (out subscriptionAddress, err error) {
	topic, err := c.topicName(in.TopicArn, auth.Receive)
	if err != nil {
		return out, err
	}
	switch in.Protocol {
	case "sqs":
		out.SubscriptionArn, err = c.subscribeQueue(topic, in)
	case "http", "https":
		out.SubscriptionArn, err = c.subscribeURL(topic, in)
	case "":
		err = aws.Missing("Protocol")
	case "email", "email-json", "sms", "application", "lambda", "firehose":
		err = badParameter("Protocol", "vowq delivers with the protocols sqs, http and https, and not with "+strconv.Quote(in.Protocol))
	default:
		err = invalid("Amazon SNS does not support this protocol string: " + in.Protocol)
	}
	return out, asListedAttribute(subscriptionFault(err))
}

func (c call) subscribeQueue(topic string, in *subscribeInput) (arn string, err error) {
	name, err := c.QueueARN.Name("SQS endpoint ARN", in.Endpoint)
	if err := cmp.Or(err, c.Key.CheckSubscribe(topic, name)); err != nil {
		return "", err
	}
	if s, _ := c.broker.Settings(queue.Queue, name); s.Notes[queue.OwnerNote] != "" { // a missing one is refused below
		return "", badParameter("Endpoint", "the queue belongs to the subscription of a URL")
	}
	return c.SubscriptionARN(topic, name), c.broker.ChangeSubscription(broker.SubscriptionChange{
		Topic: topic, Queue: name, FIFOQueueNeedsFIFOTopic: true,
		Edit: func(current queue.Subscription, exists bool) (queue.Subscription, error) {
			if !exists {
				return c.withAttributes(queue.Subscription{Queue: name, Wrapped: true, Outlives: true}, in.Attributes)
			}
			current.Outlives = true // even if another front made it
			return current, c.compareSubscriptions(current, in.Attributes)
		},
	})
}

// subscriptionFault puts the broker's refusals of a subscription into SNS's words.
func subscriptionFault(err error) error {
	switch {
	case errors.Is(err, broker.ErrNoSubscriber):
		return badParameter("Endpoint", "the queue does not exist")
	case errors.Is(err, broker.ErrFIFOSubscriber):
		return badParameter("Endpoint", "FIFO SQS Queues can not be subscribed to standard SNS topics")
	case errors.Is(err, broker.ErrDeadLetterKind):
		return attributeError{redrivePolicy, "the dead-letter queue of a URL's subscription cannot be a FIFO queue"}
	case errors.Is(err, broker.ErrTooManyFilters):
		return tooManyFilters.With("A topic has at most %d subscriptions with a filter policy.", filter.MaxPolicies)
	}
	return ifOverLimit(err, tooManySubscriptions)
}

type unsubscribeInput struct {
	subscriptionAddress
	Token string // only an UnsubscribeURL of ours has it
}

func (c call) unsubscribe(in *unsubscribeInput) error {
	if !c.Signed() {
		if handled, err := c.unsubscribeByLink(in); handled {
			return err
		}
	}
	sub, err := c.findSubscription(in.subscriptionAddress)
	if errors.Is(err, errNoSubscription) {
		return nil
	} else if err != nil {
		return err
	}
	if err := c.checkMayChange(sub); err != nil {
		return err
	}
	if sub.pending() {
		return errPending
	}
	_, err = c.broker.Unsubscribe(sub.topic.Name, sub.Queue)
	return aws.IfNotFound(err, nil)
}

func (c call) getSubscriptionAttributes(in *subscriptionAddress) (out attributeList, err error) {
	sub, err := c.findSubscription(*in)
	if err != nil {
		return out, err
	}
	all, topic := settableAttributes(sub.Subscription), sub.topic.Name
	if all[filterPolicy] == "" {
		delete(all, filterScope)
	}
	maps.Copy(all, map[string]string{
		"SubscriptionArn": c.SubscriptionARN(topic, sub.Queue), "TopicArn": c.TopicARN.Of(topic), "Owner": c.AccountID,
		"PendingConfirmation":          strconv.FormatBool(sub.pending()),
		"ConfirmationWasAuthenticated": strconv.FormatBool(sub.endpoint == nil || sub.endpoint.Notes[authenticatedNote] != ""),
	})
	if all["Protocol"], all["Endpoint"] = c.destination(sub); sub.endpoint != nil {
		all["EffectiveDeliveryPolicy"] = aws.JSONText(effectivePolicy(sub.topic.Settings.Notes, sub.endpoint.Notes))
	}
	return attributeList{all}, nil
}

type setSubscriptionInput struct {
	subscriptionAddress
	attributeChange
}

func (c call) setSubscriptionAttributes(in *setSubscriptionInput) error {
	sub, err := c.findSubscription(in.subscriptionAddress)
	if err != nil {
		return err
	}
	if err := c.checkMayChange(sub); err != nil {
		return err
	}
	given := map[string]string{in.AttributeName: in.AttributeValue}
	if sub.endpoint != nil {
		err = c.changeEndpoint(sub.topic.Name, sub.Queue, func(e endpoint) error {
			if !e.stage().isShown() {
				return errNoSubscription
			}
			return c.setEndpointAttributes(e, given)
		})
	} else {
		err = c.broker.ChangeSubscription(broker.SubscriptionChange{
			Topic: sub.topic.Name, Queue: sub.Queue,
			Edit: func(current queue.Subscription, exists bool) (queue.Subscription, error) {
				if !exists {
					return current, errNoSubscription
				}
				return c.withAttributes(current, given)
			},
		})
	}
	return asLoneAttribute(subscriptionFault(err))
}
