package sns

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

// A topic's attributes are kept in its Notes, each under notePrefix and its name.
const (
	notePrefix = "sns."

	signatureVersion = "SignatureVersion"
	tracingConfig    = "TracingConfig"
	fifoTopic        = "FifoTopic"
	throughputScope  = "FifoThroughputScope"
	sizeAttribute    = "MaximumMessageSize" // kept in the MaxMessageSize setting

	maxAttributeSize     = 30 << 10
	maxDisplayNameLength = 100
)

// unshownDefaults are the values of attributes that a topic shows only once they are set.
var unshownDefaults = map[string]string{signatureVersion: "1", tracingConfig: "PassThrough", throughputScope: "Topic"}

var feedbackAttribute = regexp.MustCompile(
	`^(HTTP|Firehose|Lambda|Application|SQS)(SuccessFeedbackRoleArn|SuccessFeedbackSampleRate|FailureFeedbackRoleArn)$`)

func topicOrdering(s *queue.Settings) aws.OrderingRules {
	return aws.OrderingRules{
		Kind: queue.Topic, FIFO: s.FIFO,
		KeyFromContent: s.Notes[notePrefix+aws.ContentDeduplication] == "true",
		KeyPerGroup:    s.Notes[notePrefix+throughputScope] == "MessageGroup",
	}
}

// setTopicAttribute refuses with an attributeError.
func setTopicAttribute(s *queue.Settings, name, value string) (err error) {
	on, isBool := aws.ParseBool(value)
	oneOf := func(choices ...string) error {
		if value == "" || slices.Contains(choices, value) {
			return nil
		}
		return attributeError{name, fmt.Sprintf("Invalid value [%.80s]. Must be %s.", value, strings.Join(choices, " or "))}
	}
	switch {
	case (name == fifoTopic || name == aws.ContentDeduplication) && !isBool:
		return attributeError{name, fmt.Sprintf("Invalid value [%.80s]. Must be true or false.", value)}
	case name == fifoTopic: // createTopic has read it
		return nil
	case name == sizeAttribute:
		return setMaxMessageSize(s, value)
	case name == aws.ContentDeduplication && !s.FIFO && !on:
		return nil
	case (name == aws.ContentDeduplication || name == throughputScope) && !s.FIFO:
		return unknownAttribute(name + " can only be set for FIFO topics")
	case name == "ArchivePolicy" && (value == "" || aws.SameJSON(value, "{}")):
		return nil
	case name == "ArchivePolicy":
		return attributeError{name, "vowq does not archive messages"}
	case name == aws.ContentDeduplication:
		value = strconv.FormatBool(on)
	case name == throughputScope:
		err = oneOf("Topic", "MessageGroup")
	case name == signatureVersion:
		err = oneOf("1", "2")
	case name == tracingConfig:
		err = oneOf("PassThrough", "Active")
	case name == deliveryPolicyAttribute:
		_, err = parseTopicDeliveryPolicy(value)
	default:
		err = checkInertAttribute(name, value)
	}
	if err != nil {
		return err
	}
	if len(value) > maxAttributeSize || !aws.IsText(value) {
		return errNotText(name)
	}
	aws.SetNote(s.Notes, notePrefix+name, value)
	return nil
}

// checkInertAttribute checks those that are only stored.
func checkInertAttribute(name, value string) error {
	switch {
	case name != aws.PolicyAttribute && name != "DisplayName" && name != aws.KMSKey && !feedbackAttribute.MatchString(name):
		return unknownAttribute("there is no attribute " + name)
	case value == "":
	case name == aws.PolicyAttribute:
		if _, isObject := aws.ParsePolicy(value); !isObject {
			return attributeError{name, errNotJSON.Error()}
		}
	case name == "DisplayName" && utf8.RuneCountInString(value) > maxDisplayNameLength:
		return attributeError{name, fmt.Sprintf("it is at most %d characters long", maxDisplayNameLength)}
	case strings.HasSuffix(name, "SampleRate"):
		if percent, err := strconv.Atoi(value); err != nil || percent < 0 || percent > 100 {
			return attributeError{name, fmt.Sprintf("%.80s is not an integer between 0 and 100", value)}
		}
	}
	return nil
}

func errNotText(name string) error {
	return attributeError{name, "the value is too long, or holds a character that XML does not allow"}
}

func setMaxMessageSize(s *queue.Settings, value string) error {
	size, err := strconv.Atoi(cmp.Or(value, strconv.Itoa(defaultPublishSize)))
	if err != nil || size < aws.MinMessageSize || size > aws.MaxMessageSize {
		return attributeError{sizeAttribute, fmt.Sprintf("%.80s is not an integer between %d and %d bytes", value, aws.MinMessageSize, aws.MaxMessageSize)}
	}
	s.MaxMessageSize = size
	return nil
}

func (c call) topicAttributes(name string, s *queue.Settings) map[string]string {
	arn := c.TopicARN.Of(name)
	all := map[string]string{
		"TopicArn": arn, "Owner": c.AccountID, "DisplayName": "", sizeAttribute: strconv.Itoa(s.MaxMessageSize),
		aws.PolicyAttribute: aws.JSONText(c.defaultTopicPolicy(arn)), "EffectiveDeliveryPolicy": aws.JSONText(effectiveTopicPolicy(s.Notes)),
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
