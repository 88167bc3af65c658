package sqs

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vowq/vowq/internal/queue"
)

// A topic's attributes are kept as notes, under their names after topicNote.
// Only those of a FIFO topic change what it does.
const (
	topicNote = "sns."

	fifoTopic       = "FifoTopic"
	throughputScope = "FifoThroughputScope"
	sizeAttribute   = "MaximumMessageSize" // no note, but the core's setting

	maxSNSAttributeSize = 30 << 10
)

var feedbackAttribute = regexp.MustCompile(
	`^(HTTP|Firehose|Lambda|Application|SQS)(SuccessFeedbackRoleArn|SuccessFeedbackSampleRate|FailureFeedbackRoleArn)$`)

func topicOrdering(s *queue.Settings) orderingRules {
	return orderingRules{
		queue.Topic, s.FIFO, s.Notes[topicNote+keyFromContent] == "true", s.Notes[topicNote+throughputScope] == "MessageGroup",
	}
}

func setTopicAttribute(s *queue.Settings, name, value string) error {
	on, isBool := parseBool(value)
	oneOf := func(choices ...string) bool { return value == "" || slices.Contains(choices, value) }
	valid := true
	switch {
	case name == fifoTopic:
		if !isBool || on != s.FIFO {
			return badParameter(name, "a topic's type is fixed when it is created")
		}
		return nil
	case name == sizeAttribute:
		return queueAttributes[name].set(nil, s, name, cmp.Or(value, strconv.Itoa(defaultPublishSize)))
	case name == keyFromContent && !s.FIFO && isBool && !on:
		return nil
	case (name == keyFromContent || name == throughputScope) && !s.FIFO:
		return badParameter(name, "it can only be set for FIFO topics")
	case name == "ArchivePolicy" && (value == "" || sameJSON(value, "{}")):
		return nil
	case name == "ArchivePolicy":
		return badParameter(name, "vowq does not archive messages")
	case name == keyFromContent:
		valid, value = isBool, strconv.FormatBool(on)
	case name == throughputScope:
		valid = oneOf("Topic", "MessageGroup")
	case name == "SignatureVersion":
		valid = oneOf("1", "2")
	case name == "TracingConfig":
		valid = oneOf("PassThrough", "Active")
	case name == policyAttribute, name == "DeliveryPolicy":
		valid = isObjectOrEmpty(value)
	case name != "DisplayName" && name != kmsKey && !feedbackAttribute.MatchString(name):
		return badParameter("AttributeName", "unknown attribute "+name)
	}
	if !valid || len(value) > maxSNSAttributeSize || !isText(value) {
		return badParameter(name, "the value is not valid")
	}
	setNote(s.Notes, topicNote+name, value)
	return nil
}

func isObjectOrEmpty(text string) bool {
	_, isObject := parsePolicy(text)
	return isObject || text == ""
}

const effectiveDeliveryPolicy = `{"http":{"defaultHealthyRetryPolicy":{"minDelayTarget":20,"maxDelayTarget":20,"numRetries":3,` +
	`"numMaxDelayRetries":0,"numNoDelayRetries":0,"numMinDelayRetries":0,"backoffFunction":"linear"},"disableSubscriptionOverrides":false}}`

func (c *call) topicAttributes(name string, s *queue.Settings) map[string]string {
	arn := c.topicARN.of(name)
	all := map[string]string{
		"TopicArn": arn, "Owner": c.accountID, "DisplayName": "", sizeAttribute: strconv.Itoa(s.MaxMessageSize),
		"SubscriptionsPending": "0", "SubscriptionsDeleted": "0",
		policyAttribute: jsonText(c.defaultTopicPolicy(arn)), "EffectiveDeliveryPolicy": effectiveDeliveryPolicy,
	}
	if s.FIFO {
		all[fifoTopic], all[keyFromContent] = "true", "false"
	}
	copySNSNotes(all, s.Notes)
	return all
}

func copySNSNotes(attributes, notes map[string]string) {
	for note, value := range notes {
		if name, ours := strings.CutPrefix(note, topicNote); ours {
			attributes[name] = value
		}
	}
}

// defaultTopicPolicy is the one that AWS gives a new topic. Tools expect to find one.
func (c *call) defaultTopicPolicy(arn string) policy {
	return policy{"Version": "2008-10-17", "Id": "__default_policy_ID", "Statement": []any{map[string]any{
		"Sid": "__default_statement_ID", "Effect": "Allow", "Principal": map[string]any{"AWS": "*"}, "Resource": arn,
		"Action": []string{
			"SNS:GetTopicAttributes", "SNS:SetTopicAttributes", "SNS:AddPermission", "SNS:RemovePermission",
			"SNS:DeleteTopic", "SNS:Subscribe", "SNS:ListSubscriptionsByTopic", "SNS:Publish",
		},
		"Condition": map[string]any{"StringEquals": map[string]any{"AWS:SourceOwner": c.accountID}},
	}}}
}
