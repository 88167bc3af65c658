package sqs

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

const (
	maxReceiveCount      = 1000
	maxAllowedSources    = 10
	maxRedrivePolicySize = 8192
)

type redrivePolicy struct {
	Target string      `json:"deadLetterTargetArn"`
	Count  json.Number `json:"maxReceiveCount"` // takes 5 and "5", and writes 5
}

// hasRedrivePolicy is false for a dead-letter queue without a limit on attempts.
// Such a queue gets only what the native API rejects, and no policy can say that.
func hasRedrivePolicy(s *queue.Settings) bool { return s.DeadLetter != "" && s.MaxAttempts > 0 }

func getRedrivePolicy(c call, s *queue.Settings) string {
	if !hasRedrivePolicy(s) {
		return ""
	}
	return aws.JSONText(redrivePolicy{c.QueueARN.Of(s.DeadLetter), json.Number(strconv.Itoa(s.MaxAttempts))})
}

func setRedrivePolicy(c call, s *queue.Settings, name, value string) error {
	if value == "" {
		if s.MaxAttempts > 0 { // tools send an empty policy to a queue that shows none
			s.DeadLetter, s.MaxAttempts = "", 0
		}
		return nil
	}
	var policy redrivePolicy
	if len(value) > maxRedrivePolicySize || json.Unmarshal([]byte(value), &policy) != nil {
		return aws.BadValue(name, value, "Redrive policy is not a valid JSON map with a numeric maxReceiveCount.")
	}
	count, err := strconv.Atoi(string(policy.Count))
	switch {
	case policy.Target == "":
		return aws.BadValue(name, value, "Redrive policy does not contain mandatory attribute: deadLetterTargetArn.")
	case policy.Count == "":
		return aws.BadValue(name, value, "Redrive policy does not contain mandatory attribute: maxReceiveCount.")
	case err != nil || count < 1 || count > maxReceiveCount:
		return aws.BadValue(name, value, "Invalid value for maxReceiveCount: valid values are from 1 to 1000 both inclusive.")
	}
	s.MaxAttempts = count
	s.DeadLetter, err = c.QueueARN.Name("deadLetterTargetArn", policy.Target)
	return err
}

type redriveAllowPolicy struct {
	Permission string   `json:"redrivePermission"`
	Sources    []string `json:"sourceQueueArns,omitempty"`
}

func setAllowPolicy(_ call, s *queue.Settings, name, value string) error {
	var policy redriveAllowPolicy
	switch {
	case value == "":
	case len(value) > maxRedrivePolicySize || !aws.IsText(value) || json.Unmarshal([]byte(value), &policy) != nil:
		return aws.BadValue(name, value, "Redrive allow policy is not a valid JSON map.")
	case !slices.Contains([]string{"allowAll", "denyAll", "byQueue"}, policy.Permission):
		return aws.BadValue(name, value, "redrivePermission must be allowAll, denyAll or byQueue.")
	case (policy.Permission == "byQueue") != (len(policy.Sources) > 0) || len(policy.Sources) > maxAllowedSources:
		return aws.BadValue(name, value, "sourceQueueArns goes with byQueue only, and lists 1 to 10 queues.")
	}
	aws.SetNote(s.Notes, notePrefix+name, value)
	return nil
}

// checkDeadLetterAllows checks that the dead-letter queue in s exists, and that
// its RedriveAllowPolicy allows the queue called source.
func (c call) checkDeadLetterAllows(source string, s *queue.Settings) error {
	if s.DeadLetter == "" {
		return nil
	}
	target, err := c.broker.RequireSettings(queue.Queue, s.DeadLetter)
	if err != nil {
		return aws.IfNotFound(err, c.badRedrivePolicy(s, "Dead-letter target does not exist."))
	}
	var allow redriveAllowPolicy
	_ = json.Unmarshal([]byte(target.Notes[notePrefix+allowPolicy]), &allow) // without one, all are allowed
	isSource := func(arn string) bool {
		name, ours := c.QueueARN.NameInAnyRegion(arn)
		return ours && name == source
	}
	if allow.Permission == "denyAll" || allow.Permission == "byQueue" && !slices.ContainsFunc(allow.Sources, isSource) {
		return c.badRedrivePolicy(s, "The dead-letter queue's RedriveAllowPolicy does not allow this source queue.")
	}
	return nil
}

// ifWrongKind puts a refusal by [broker.SameKindDeadLetter] into SQS's words.
func (c call) ifWrongKind(err error, s *queue.Settings) error {
	if errors.Is(err, broker.ErrDeadLetterKind) {
		return c.badRedrivePolicy(s, "Dead-letter queue must be same type of queue as the source.")
	}
	return err
}

func (c call) badRedrivePolicy(s *queue.Settings, reason string) error {
	return aws.BadValue("RedrivePolicy", getRedrivePolicy(c, s), reason)
}
