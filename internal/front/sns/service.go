// Package sns serves the actions of Amazon SNS that deliver to queues and to URLs.
//
// An action is a method of call that takes an input struct and returns an output
// struct. It checks SNS's parameters and limits, and calls the broker. Package
// aws decodes the request and encodes the answer.
package sns

import (
	"maps"
	"slices"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/aws"
)

type service struct{ broker *broker.Broker }

// New returns SNS for one broker.
func New(b *broker.Broker) aws.Service { return &service{b} }

// A call is one request to SNS.
type call struct {
	*aws.Call
	*service
	broker *broker.Broker // the service's, which logs changes as the caller's
}

func (*service) Actions() []string { return slices.Sorted(maps.Keys(actions)) }

func (s *service) Run(c *aws.Call) (any, error) {
	return actions[c.Action](call{c, s, s.broker.As(c.Actor())})
}

var actions = map[string]aws.Action[call]{
	"CreateTopic":               aws.WithOutput(call.createTopic),
	"DeleteTopic":               aws.WithoutOutput(call.deleteTopic),
	"ListTopics":                aws.WithOutput(call.listTopics),
	"GetTopicAttributes":        aws.WithOutput(call.getTopicAttributes),
	"SetTopicAttributes":        aws.WithoutOutput(call.setTopicAttributes),
	"TagResource":               aws.WithOutput(call.tagTopic),
	"UntagResource":             aws.WithOutput(call.untagTopic),
	"ListTagsForResource":       aws.WithOutput(call.listTopicTags),
	"AddPermission":             aws.WithoutOutput(call.addTopicPermission),
	"RemovePermission":          aws.WithoutOutput(call.removeTopicPermission),
	"Subscribe":                 aws.WithOutput(call.subscribe),
	"ConfirmSubscription":       aws.WithOutput(call.confirmSubscription),
	"Unsubscribe":               aws.WithoutOutput(call.unsubscribe),
	"ListSubscriptions":         aws.WithOutput(call.listSubscriptions),
	"ListSubscriptionsByTopic":  aws.WithOutput(call.listSubscriptionsByTopic),
	"GetSubscriptionAttributes": aws.WithOutput(call.getSubscriptionAttributes),
	"SetSubscriptionAttributes": aws.WithoutOutput(call.setSubscriptionAttributes),
	"Publish":                   aws.WithOutput(call.publish),
	"PublishBatch":              aws.WithOutput(call.publishBatch),
}
