package sns

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

const (
	rawDelivery   = "RawMessageDelivery"
	filterPolicy  = "FilterPolicy"
	filterScope   = "FilterPolicyScope"
	redrivePolicy = "RedrivePolicy"

	attributeScope = "MessageAttributes"
)

// withAttributes returns a changed copy of sub, or an attributeError.
func (c call) withAttributes(sub queue.Subscription, given map[string]string) (queue.Subscription, error) {
	notes := map[string]string{}
	maps.Copy(notes, sub.Notes)
	sub.Notes = notes
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if err := c.setSubscriptionAttribute(&sub, name, given[name]); err != nil {
			return sub, err
		}
	}
	if rule, filtered := filter.RuleOf(sub); filtered {
		policy, err := rule.Parse()
		if err != nil {
			return sub, attributeError{filterPolicy, err.Error()}
		} else if policy.Empty() {
			delete(notes, notePrefix+filterPolicy)
		}
	}
	// What a delivery policy may hold depends on whether delivery is raw. A stored
	// one that is no good either way is from an earlier release, and stops nothing.
	text := notes[notePrefix+deliveryPolicyAttribute]
	if _, err := parseDeliveryPolicy(text, true); err != nil && given[deliveryPolicyAttribute] == "" {
		return sub, nil
	}
	_, err := parseDeliveryPolicy(text, !sub.Wrapped)
	return sub, err
}

func (c call) setSubscriptionAttribute(sub *queue.Subscription, name, value string) error {
	switch name {
	case rawDelivery:
		raw, valid := aws.ParseBool(value)
		if !valid {
			return attributeError{name, fmt.Sprintf("Invalid value [%.80s]. Must be true or false.", value)}
		}
		sub.Wrapped = !raw
		return nil
	case filterScope:
		if value != "" && value != attributeScope && value != filter.BodyScope {
			return attributeError{name, fmt.Sprintf("Invalid value [%.80s]. Please use either MessageBody or MessageAttributes", value)}
		}
	case redrivePolicy:
		to, err := c.deadLetterOf(value)
		if err != nil {
			return err
		}
		if to != "" && strings.HasSuffix(sub.Queue, ".fifo") && !strings.HasSuffix(to, ".fifo") {
			return attributeError{name, "must use a FIFO queue as DLQ for a FIFO Subscription to a FIFO Topic."}
		}
	case filterPolicy, deliveryPolicyAttribute:
	default:
		return unknownAttribute("vowq does not support the subscription attribute " + name)
	}
	if !aws.IsText(value) || name != filterPolicy && len(value) > maxAttributeSize {
		return errNotText(name)
	}
	aws.SetNote(sub.Notes, notePrefix+name, value)
	return nil
}

// deadLetterOf returns the queue that a RedrivePolicy names. An empty text names none.
func (c call) deadLetterOf(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	policy, isObject := aws.ParsePolicy(text)
	if !isObject {
		return "", attributeError{redrivePolicy, errNotJSON.Error()}
	}
	arn, _ := policy["deadLetterTargetArn"].(string)
	name, err := c.QueueARN.Name(redrivePolicy, arn)
	if err != nil {
		return "", attributeError{redrivePolicy, "deadLetterTargetArn is an invalid arn: this broker's are " + c.QueueARN.Of("NAME")}
	}
	return name, nil
}

// settableAttributes includes those that have their default.
func settableAttributes(sub queue.Subscription) map[string]string {
	all := map[string]string{rawDelivery: strconv.FormatBool(!sub.Wrapped)}
	copyNotes(all, sub.Notes)
	all[filterScope] = cmp.Or(all[filterScope], attributeScope)
	return all
}

// compareSubscriptions refuses to repeat a subscription with other values for the
// attributes that the request gave.
func (c call) compareSubscriptions(existing queue.Subscription, given map[string]string) error {
	wanted, err := c.withAttributes(existing, given)
	if err != nil {
		return err
	}
	if !maps.EqualFunc(settableAttributes(existing), settableAttributes(wanted), aws.SameJSON) {
		return badParameter("Attributes", "Subscription already exists with different attributes")
	}
	return nil
}
