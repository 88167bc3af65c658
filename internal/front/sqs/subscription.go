package sqs

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/queue"
)

const (
	rawDelivery  = "RawMessageDelivery"
	filterPolicy = "FilterPolicy"
	filterScope  = "FilterPolicyScope"

	attributeScope = "MessageAttributes"
	bodyScope      = "MessageBody"

	maxFilterPolicies = 200 // of one topic
)

var errNoSubscription = snsNotFound.with("Subscription does not exist")

// subscriptionID follows from the two names, so that subscriptions made through
// any front have one.
func subscriptionID(topic, queueName string) string {
	sum := sha256.Sum256([]byte(topic + "/" + queueName))
	return uuid([16]byte(sum[:]))
}

func (c *call) subscriptionARN(topic, queueName string) string {
	return c.topicARN.of(topic) + ":" + subscriptionID(topic, queueName)
}

type subscriptionAddress struct{ SubscriptionArn string }

// findSubscription needs only the right to see the topic and the queue.
func (c *call) findSubscription(in subscriptionAddress) (topic string, sub queue.Subscription, err error) {
	rest, err := c.topicARN.name("SubscriptionArn", in.SubscriptionArn)
	cut := strings.LastIndexByte(rest, ':')
	if err != nil || cut < 0 {
		return "", sub, cmp.Or(err, badParameter("SubscriptionArn", "it is a topic's ARN, a colon and an id"))
	}
	topic, id := rest[:cut], rest[cut+1:]
	info, err := c.describeTopic(c.topicARN.of(topic))
	i := slices.IndexFunc(info.Subscriptions, func(s queue.Subscription) bool { return subscriptionID(topic, s.Queue) == id })
	if i < 0 {
		return "", sub, cmp.Or[error](ifNotFound(err, nil), errNoSubscription)
	}
	if sub = info.Subscriptions[i]; !c.key.May(auth.See, sub.Queue) {
		return "", sub, accessDenied.with("This key may not see the subscription's queue.")
	}
	return topic, sub, nil
}

// withAttributes returns a changed copy of sub.
func withAttributes(sub queue.Subscription, given map[string]string) (queue.Subscription, error) {
	notes := map[string]string{}
	maps.Copy(notes, sub.Notes)
	sub.Notes = notes
	for _, name := range slices.Sorted(maps.Keys(given)) {
		value := given[name]
		valid := isText(value)
		switch name {
		case rawDelivery:
			var raw bool
			raw, valid = parseBool(value)
			sub.Wrapped, value = !raw, ""
		case filterScope:
			valid = value == "" || value == attributeScope || value == bodyScope
		case filterPolicy:
		case "RedrivePolicy", "DeliveryPolicy":
			valid = isObjectOrEmpty(value) && len(value) <= maxSNSAttributeSize
		default:
			return sub, badParameter("AttributeName", "vowq does not support the subscription attribute "+name)
		}
		if !valid {
			return sub, badParameter(name, "the value is not valid")
		}
		setNote(notes, topicNote+name, value)
	}
	if rule, filtered := ruleOf(sub); filtered {
		policy, err := rule.parse()
		if err != nil {
			return sub, badParameter(filterPolicy, err.Error())
		} else if policy.Empty() {
			delete(notes, topicNote+filterPolicy)
		}
	}
	return sub, nil
}

func (c *call) subscriptionAttributes(topic string, sub queue.Subscription) map[string]string {
	all := map[string]string{
		"SubscriptionArn": c.subscriptionARN(topic, sub.Queue), "TopicArn": c.topicARN.of(topic), "Owner": c.accountID,
		"Protocol": "sqs", "Endpoint": c.queueARN.of(sub.Queue), rawDelivery: strconv.FormatBool(!sub.Wrapped),
		"PendingConfirmation": "false", "ConfirmationWasAuthenticated": "true",
	}
	copySNSNotes(all, sub.Notes)
	if all[filterPolicy] != "" {
		all[filterScope] = cmp.Or(all[filterScope], attributeScope)
	}
	return all
}

// A subscriber is one queue's place in a topic, as the lock's holder finds it.
type subscriber struct {
	queue.Subscription
	exists       bool
	topic        queue.Settings
	otherFilters int
}

func findSubscriber(d *queue.Decider, topic, queueName string) (found subscriber, err error) {
	info, err := d.Info(queue.Topic, topic)
	found.topic = info.Settings
	for _, sub := range info.Subscriptions {
		if sub.Queue == queueName {
			found.Subscription, found.exists = sub, true
		} else if _, filtered := ruleOf(sub); filtered {
			found.otherFilters++
		}
	}
	return found, err
}

func (s *subscriber) store(d *queue.Decider, topic string, sub queue.Subscription) error {
	if _, filtered := ruleOf(sub); filtered && s.otherFilters >= maxFilterPolicies {
		return tooManyFilters.with("A topic has at most %d subscriptions with a filter policy.", maxFilterPolicies)
	}
	return d.Subscribe(topic, sub)
}

type subscribeInput struct {
	topicAddress
	snsAttributes
	Protocol, Endpoint string
}

func (c *call) subscribe(in *subscribeInput) (out subscriptionAddress, err error) {
	topic, err := c.topicName(in.TopicArn, auth.Receive)
	if err != nil {
		return out, err
	}
	if in.Protocol != "sqs" {
		return out, badParameter("Protocol", "vowq delivers to queues only, with the protocol sqs, and not over "+strconv.Quote(in.Protocol))
	}
	name, err := c.queueARN.name("Endpoint", in.Endpoint)
	if err := cmp.Or(err, c.key.CheckSubscribe(topic, name)); err != nil {
		return out, err
	}
	sub, err := withAttributes(queue.Subscription{Queue: name, Wrapped: true, Outlives: true}, in.Attributes)
	if err != nil {
		return out, err
	}
	return subscriptionAddress{c.subscriptionARN(topic, name)}, c.broker.Atomically(0, func(d *queue.Decider) error {
		found, err := findSubscriber(d, topic, name)
		settings, queueErr := d.Settings(queue.Queue, name)
		switch {
		case err != nil:
			return err
		case queueErr != nil && !found.exists:
			return badParameter("Endpoint", "the queue does not exist")
		case settings.FIFO && !found.topic.FIFO:
			return badParameter("Endpoint", "FIFO SQS Queues can not be subscribed to standard SNS topics")
		case !found.exists:
			return found.store(d, topic, sub)
		}
		existing, wanted := c.subscriptionAttributes(topic, found.Subscription), c.subscriptionAttributes(topic, sub)
		for name := range in.Attributes {
			if !sameJSON(existing[name], wanted[name]) {
				return badParameter("Attributes", "Subscription already exists with different attributes")
			}
		}
		found.Outlives = true // even if another front made it
		return d.Subscribe(topic, found.Subscription)
	})
}

func (c *call) unsubscribe(in *subscriptionAddress) error {
	topic, sub, err := c.findSubscription(*in)
	if errors.Is(err, errNoSubscription) {
		return nil
	}
	if err := cmp.Or(err, c.key.CheckSubscribe(topic, sub.Queue)); err != nil {
		return err
	}
	_, err = c.broker.Unsubscribe(topic, sub.Queue)
	return ifNotFound(err, nil)
}

func (c *call) getSubscriptionAttributes(in *subscriptionAddress) (snsAttributes, error) {
	topic, sub, err := c.findSubscription(*in)
	return snsAttributes{c.subscriptionAttributes(topic, sub)}, err
}

type setSubscriptionInput struct {
	subscriptionAddress
	attributeChange
}

// setSubscriptionAttributes parses outside the lock, and starts again if the
// subscription changed meanwhile.
func (c *call) setSubscriptionAttributes(in *setSubscriptionInput) error {
	for stored := false; !stored; {
		topic, old, err := c.findSubscription(in.subscriptionAddress)
		if err := cmp.Or(err, c.key.CheckSubscribe(topic, old.Queue)); err != nil {
			return err
		}
		sub, err := withAttributes(old, map[string]string{in.AttributeName: in.AttributeValue})
		if err != nil {
			return err
		}
		err = c.broker.Atomically(0, func(d *queue.Decider) error {
			found, err := findSubscriber(d, topic, old.Queue)
			if stored = found.exists && found.Wrapped == old.Wrapped && maps.Equal(found.Notes, old.Notes); !stored {
				return err
			}
			return found.store(d, topic, sub)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
