// Package sqs serves the actions of Amazon SQS.
//
// An action is a method of call that takes an input struct and returns an output
// struct. It checks SQS's parameters and limits, and calls the broker. Package
// aws decodes the request and encodes the answer.
package sqs

import (
	"maps"
	"slices"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

type service struct {
	broker   *broker.Broker
	maxDelay int // seconds

	deleted, purged cooldown
	attempts        *attemptCache
}

// New returns SQS for one broker.
func New(b *broker.Broker, config aws.Config) aws.Service {
	wait, maxDelay := time.Minute, maxDelaySeconds
	if config.LiftLimits {
		wait, maxDelay = 0, int(queue.MaxDelay/time.Second)
	}
	return &service{broker: b, maxDelay: maxDelay, deleted: newCooldown(wait), purged: newCooldown(wait), attempts: newAttemptCache()}
}

// A call is one request to SQS.
type call struct {
	*aws.Call
	*service
	broker *broker.Broker // the service's, which logs changes as the caller's
}

func (*service) Actions() []string { return slices.Sorted(maps.Keys(actions)) }

func (s *service) Run(c *aws.Call) (any, error) {
	return actions[c.Action](call{c, s, s.broker.As(c.Actor())})
}

func (*service) Reword(f *aws.Fault) *aws.Fault { return f }

var actions = map[string]aws.Action[call]{
	"CreateQueue":                  aws.WithOutput(call.createQueue),
	"GetQueueUrl":                  aws.WithOutput(call.getQueueURL),
	"ListQueues":                   aws.WithOutput(call.listQueues),
	"DeleteQueue":                  aws.WithoutOutput(call.deleteQueue),
	"PurgeQueue":                   aws.WithoutOutput(call.purgeQueue),
	"GetQueueAttributes":           aws.WithOutput(call.getQueueAttributes),
	"SetQueueAttributes":           aws.WithoutOutput(call.setQueueAttributes),
	"SendMessage":                  aws.WithOutput(call.sendMessage),
	"SendMessageBatch":             aws.WithOutput(call.sendMessageBatch),
	"ReceiveMessage":               aws.WithOutput(call.receiveMessage),
	"DeleteMessage":                aws.WithoutOutput(call.deleteMessage),
	"DeleteMessageBatch":           aws.WithOutput(call.deleteMessageBatch),
	"ChangeMessageVisibility":      aws.WithoutOutput(call.changeVisibility),
	"ChangeMessageVisibilityBatch": aws.WithOutput(call.changeVisibilityBatch),
	"ListDeadLetterSourceQueues":   aws.WithOutput(call.listDeadLetterSources),
	"StartMessageMoveTask":         aws.WithOutput(call.startMoveTask),
	"ListMessageMoveTasks":         aws.WithOutput(call.listMoveTasks),
	"CancelMessageMoveTask":        aws.WithOutput(call.cancelMoveTask),
	"TagQueue":                     aws.WithoutOutput(call.tagQueue),
	"UntagQueue":                   aws.WithoutOutput(call.untagQueue),
	"ListQueueTags":                aws.WithOutput(call.listQueueTags),
	"AddPermission":                aws.WithoutOutput(call.addQueuePermission),
	"RemovePermission":             aws.WithoutOutput(call.removeQueuePermission),
}
