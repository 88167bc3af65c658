package sqs

// A service is one of AWS's APIs.
type service struct {
	name      string // in signatures and ARNs
	namespace string // of its XML
	actions   map[string]action
}

// An action decodes its input and returns its output, which is nil if it has none.
type action func(*call) (any, error)

func withOutput[In, Out any](run func(*call, *In) (Out, error)) action {
	return func(c *call) (any, error) {
		in := new(In)
		if err := c.decode(in); err != nil {
			return nil, err
		}
		return run(c, in)
	}
}

func withoutOutput[In any](run func(*call, *In) error) action {
	return withOutput(func(c *call, in *In) (any, error) { return nil, run(c, in) })
}

var sqsService = &service{
	name:      "sqs",
	namespace: "http://queue.amazonaws.com/doc/2012-11-05/",
	actions: map[string]action{
		"CreateQueue":                  withOutput((*call).createQueue),
		"GetQueueUrl":                  withOutput((*call).getQueueURL),
		"ListQueues":                   withOutput((*call).listQueues),
		"DeleteQueue":                  withoutOutput((*call).deleteQueue),
		"PurgeQueue":                   withoutOutput((*call).purgeQueue),
		"GetQueueAttributes":           withOutput((*call).getQueueAttributes),
		"SetQueueAttributes":           withoutOutput((*call).setQueueAttributes),
		"SendMessage":                  withOutput((*call).sendMessage),
		"SendMessageBatch":             withOutput((*call).sendMessageBatch),
		"ReceiveMessage":               withOutput((*call).receiveMessage),
		"DeleteMessage":                withoutOutput((*call).deleteMessage),
		"DeleteMessageBatch":           withOutput((*call).deleteMessageBatch),
		"ChangeMessageVisibility":      withoutOutput((*call).changeVisibility),
		"ChangeMessageVisibilityBatch": withOutput((*call).changeVisibilityBatch),
		"ListDeadLetterSourceQueues":   withOutput((*call).listDeadLetterSources),
		"StartMessageMoveTask":         withOutput((*call).startMoveTask),
		"ListMessageMoveTasks":         withOutput((*call).listMoveTasks),
		"CancelMessageMoveTask":        withOutput((*call).cancelMoveTask),
		"TagQueue":                     withoutOutput((*call).tagQueue),
		"UntagQueue":                   withoutOutput((*call).untagQueue),
		"ListQueueTags":                withOutput((*call).listQueueTags),
		"AddPermission":                withoutOutput((*call).addQueuePermission),
		"RemovePermission":             withoutOutput((*call).removeQueuePermission),
	},
}

const snsVersion = "2010-03-31"

var snsService = &service{
	name:      "sns",
	namespace: "http://sns.amazonaws.com/doc/" + snsVersion + "/",
	actions: map[string]action{
		"CreateTopic":               withOutput((*call).createTopic),
		"DeleteTopic":               withoutOutput((*call).deleteTopic),
		"ListTopics":                withOutput((*call).listTopics),
		"GetTopicAttributes":        withOutput((*call).getTopicAttributes),
		"SetTopicAttributes":        withoutOutput((*call).setTopicAttributes),
		"TagResource":               withOutput((*call).tagTopic),
		"UntagResource":             withOutput((*call).untagTopic),
		"ListTagsForResource":       withOutput((*call).listTopicTags),
		"AddPermission":             withoutOutput((*call).addTopicPermission),
		"RemovePermission":          withoutOutput((*call).removeTopicPermission),
		"Subscribe":                 withOutput((*call).subscribe),
		"Unsubscribe":               withoutOutput((*call).unsubscribe),
		"ListSubscriptions":         withOutput((*call).listSubscriptions),
		"ListSubscriptionsByTopic":  withOutput((*call).listSubscriptionsByTopic),
		"GetSubscriptionAttributes": withOutput((*call).getSubscriptionAttributes),
		"SetSubscriptionAttributes": withoutOutput((*call).setSubscriptionAttributes),
		"Publish":                   withOutput((*call).publish),
		"PublishBatch":              withOutput((*call).publishBatch),
	},
}
