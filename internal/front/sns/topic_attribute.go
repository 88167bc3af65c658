package sns

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

// A topic's attributes are kept in its Notes, each under notePrefix and its name.
// Only those of a FIFO topic change what it does.
const (
	notePrefix = "sns."

	fifoTopic       = "FifoTopic"
	throughputScope = "FifoThroughputScope"
	sizeAttribute   = "MaximumMessageSize" // kept in the MaxMessageSize setting

	maxAttributeSize = 30 << 10
)

var feedbackAttribute = regexp.MustCompile(
	`^(HTTP|Firehose|Lambda|Application|SQS)(SuccessFeedbackRoleArn|SuccessFeedbackSampleRate|FailureFeedbackRoleArn)$`)

func topicOrdering(s *queue.Settings) aws.OrderingRules {
	return aws.OrderingRules{
		Kind: queue.Topic, FIFO: s.FIFO,
		KeyFromContent: s.Notes[notePrefix+aws.ContentDeduplication] == "true",
		KeyPerGroup:    s.Notes[notePrefix+throughputScope] == "MessageGroup",
	}
}

func setTopicAttribute(s *queue.Settings, name, value string) error {
	on, isBool := aws.ParseBool(value)
	oneOf := func(choices ...string) bool { return value == "" || slices.Contains(choices, value) }
	valid := true
	switch {
	case name == fifoTopic:
		if !isBool || on != s.FIFO {
			return badParameter(name, "a topic's type is fixed when it is created")
		}
		return nil
	case name == sizeAttribute:
		return setMaxMessageSize(s, value)
	case name == aws.ContentDeduplication && !s.FIFO && isBool && !on:
		return nil
	case (name == aws.ContentDeduplication || name == throughputScope) && !s.FIFO:
		return badParameter(name, "it can only be set for FIFO topics")
	case name == "ArchivePolicy" && (value == "" || aws.SameJSON(value, "{}")):
		return nil
	case name == "ArchivePolicy":
		return badParameter(name, "vowq does not archive messages")
	case name == aws.ContentDeduplication:
		valid, value = isBool, strconv.FormatBool(on)
	case name == throughputScope:
		valid = oneOf("Topic", "MessageGroup")
	case name == "SignatureVersion":
		valid = oneOf("1", "2")
	case name == "TracingConfig":
		valid = oneOf("PassThrough", "Active")
	case name == aws.PolicyAttribute, name == "DeliveryPolicy":
		valid = isObjectOrEmpty(value)
	case name != "DisplayName" && name != aws.KMSKey && !feedbackAttribute.MatchString(name):
		return badParameter("AttributeName", "unknown attribute "+name)
	}
	if !valid || len(value) > maxAttributeSize || !aws.IsText(value) {
		return badParameter(name, "the value is not valid")
	}
	aws.SetNote(s.Notes, notePrefix+name, value)
	return nil
}

func setMaxMessageSize(s *queue.Settings, value string) error {
	size, err := strconv.Atoi(cmp.Or(value, strconv.Itoa(defaultPublishSize)))
	if err != nil || size < aws.MinMessageSize || size > aws.MaxMessageSize {
		return invalidParameter.With("Invalid parameter: Invalid value for the parameter %s.", sizeAttribute)
	}
	s.MaxMessageSize = size
	return nil
}

func isObjectOrEmpty(text string) bool {
	_, isObject := aws.ParsePolicy(text)
	return isObject || text == ""
}

const effectiveDeliveryPolicy = `{"http":{"defaultHealthyRetryPolicy":{"minDelayTarget":20,"maxDelayTarget":20,"numRetries":3,` +
	`"numMaxDelayRetries":0,"numNoDelayRetries":0,"numMinDelayRetries":0,"backoffFunction":"linear"},"disableSubscriptionOverrides":false}}`

func (c call) topicAttributes(name string, s *queue.Settings) map[string]string {
	arn := c.TopicARN.Of(name)
	all := map[string]string{
		"TopicArn": arn, "Owner": c.AccountID, "DisplayName": "", sizeAttribute: strconv.Itoa(s.MaxMessageSize),
		"SubscriptionsPending": "0", "SubscriptionsDeleted": "0",
		aws.PolicyAttribute: aws.JSONText(c.defaultTopicPolicy(arn)), "EffectiveDeliveryPolicy": effectiveDeliveryPolicy,
	}
	if s.FIFO {
		all[fifoTopic], all[aws.ContentDeduplication] = "true", "false"
	}
	copyNotes(all, s.Notes)
	return all
}

func copyNotes(attributes, notes map[string]string) {
	for note, value := range notes {
		if name, ours := strings.CutPrefix(note, notePrefix); ours {
			attributes[name] = value
		}
	}
}

// defaultTopicPolicy is the one that AWS gives a new topic. Tools expect to find one.
func (c call) defaultTopicPolicy(arn string) aws.Policy {
	return aws.Policy{"Version": "2008-10-17", "Id": "__default_policy_ID", "Statement": []any{map[string]any{
		"Sid": "__default_statement_ID", "Effect": "Allow", "Principal": map[string]any{"AWS": "*"}, "Resource": arn,
		"Action": []string{
			"SNS:GetTopicAttributes", "SNS:SetTopicAttributes", "SNS:AddPermission", "SNS:RemovePermission",
			"SNS:DeleteTopic", "SNS:Subscribe", "SNS:ListSubscriptionsByTopic", "SNS:Publish",
		},
		"Condition": map[string]any{"StringEquals": map[string]any{"AWS:SourceOwner": c.AccountID}},
	}}}
}
