package sqs

import (
	"encoding/json"
	"slices"
	"strconv"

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

func getRedrivePolicy(c *call, s *queue.Settings) string {
	if s.DeadLetter == "" {
		return ""
	}
	return jsonText(redrivePolicy{c.queueARN.of(s.DeadLetter), json.Number(strconv.Itoa(s.MaxAttempts))})
}

func setRedrivePolicy(c *call, s *queue.Settings, name, value string) error {
	if value == "" {
		s.DeadLetter, s.MaxAttempts = "", 0
		return nil
	}
	var policy redrivePolicy
	if len(value) > maxRedrivePolicySize || json.Unmarshal([]byte(value), &policy) != nil {
		return badValue(name, value, "Redrive policy is not a valid JSON map with a numeric maxReceiveCount.")
	}
	count, err := strconv.Atoi(string(policy.Count))
	switch {
	case policy.Target == "":
		return badValue(name, value, "Redrive policy does not contain mandatory attribute: deadLetterTargetArn.")
	case policy.Count == "":
		return badValue(name, value, "Redrive policy does not contain mandatory attribute: maxReceiveCount.")
	case err != nil || count < 1 || count > maxReceiveCount:
		return badValue(name, value, "Invalid value for maxReceiveCount: valid values are from 1 to 1000 both inclusive.")
	}
	s.MaxAttempts = count
	s.DeadLetter, err = c.queueARN.name("deadLetterTargetArn", policy.Target)
	return err
}

type redriveAllowPolicy struct {
	Permission string   `json:"redrivePermission"`
	Sources    []string `json:"sourceQueueArns,omitempty"`
}

func setAllowPolicy(_ *call, s *queue.Settings, name, value string) error {
	var policy redriveAllowPolicy
	switch {
	case value == "":
	case len(value) > maxRedrivePolicySize || !isText(value) || json.Unmarshal([]byte(value), &policy) != nil:
		return badValue(name, value, "Redrive allow policy is not a valid JSON map.")
	case !slices.Contains([]string{"allowAll", "denyAll", "byQueue"}, policy.Permission):
		return badValue(name, value, "redrivePermission must be allowAll, denyAll or byQueue.")
	case (policy.Permission == "byQueue") != (len(policy.Sources) > 0) || len(policy.Sources) > maxAllowedSources:
		return badValue(name, value, "sourceQueueArns goes with byQueue only, and lists 1 to 10 queues.")
	}
	setNote(s.Notes, queueNote+name, value)
	return nil
}

// checkDeadLetter checks a queue's redrive policy against its target.
func (c *call) checkDeadLetter(d *queue.Decider, name string, s *queue.Settings) error {
	if s.DeadLetter == "" {
		return nil
	}
	target, err := d.Settings(queue.Queue, s.DeadLetter)
	var allow redriveAllowPolicy
	_ = json.Unmarshal([]byte(target.Notes[queueNote+allowPolicy]), &allow) // without one, all are allowed
	var reason string
	switch {
	case err != nil:
		reason = "Dead-letter target does not exist."
	case target.FIFO != s.FIFO:
		reason = "Dead-letter queue must be same type of queue as the source."
	case allow.Permission == "denyAll", allow.Permission == "byQueue" && !slices.Contains(allow.Sources, c.queueARN.of(name)):
		reason = "The dead-letter queue's RedriveAllowPolicy does not allow this source queue."
	default:
		return nil
	}
	return badValue("RedrivePolicy", getRedrivePolicy(c, s), reason)
}
