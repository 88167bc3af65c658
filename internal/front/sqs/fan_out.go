package sqs

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/front/sqs/filter"
	"github.com/vowq/vowq/internal/queue"
)

// Parsed filter policies are kept for this long, and up to this much of their text.
const (
	filterLifetime = time.Hour
	maxFilterBytes = 8 << 20
)

// A filterRule is the part of a subscription that chooses its messages.
type filterRule struct {
	queue, text string
	onBody      bool
}

func ruleOf(sub queue.Subscription) (rule filterRule, filtered bool) {
	text := sub.Notes[topicNote+filterPolicy]
	return filterRule{sub.Queue, text, sub.Notes[topicNote+filterScope] == bodyScope}, text != ""
}

func (r filterRule) parse() (*filter.Policy, error) { return filter.Parse(r.text, r.onBody) }

// A filterSet is a topic's rules, each with its parsed policy.
type filterSet struct {
	rules    []filterRule
	policies []*filter.Policy
}

// fanOut sends messages to the subscribers whose policies they match. Policies
// are applied outside the broker's lock, so the send goes ahead only if they are
// still the topic's, and otherwise is tried again with the new ones.
func (c *call) fanOut(topic string, messages []queue.Message) (sent []queue.Sent, err error) {
	known, _ := c.filters.get(topic)
	var run queue.Prepared
	for {
		for i := range messages {
			messages[i].Skip = known.refusing(&messages[i])
		}
		if err := run.Prepare(messages, time.Now()); err != nil {
			return nil, err
		}
		var current []filterRule
		err := c.broker.Atomically(run.Size(), func(d *queue.Decider) error {
			info, err := d.Info(queue.Topic, topic)
			if current = rulesOf(info.Subscriptions); err == nil && slices.Equal(current, known.rules) {
				sent, err = d.Send(queue.Topic, topic, &run, nil)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		if slices.Equal(current, known.rules) {
			return sent, nil
		}
		if known, err = c.learnFilters(topic, current); err != nil {
			return nil, err
		}
	}
}

func rulesOf(subscriptions []queue.Subscription) (rules []filterRule) {
	for _, sub := range subscriptions {
		if rule, filtered := ruleOf(sub); filtered {
			rules = append(rules, rule)
		}
	}
	return rules
}

func (c *call) learnFilters(topic string, rules []filterRule) (filterSet, error) {
	set, cost := filterSet{rules: rules}, len(topic)
	for _, rule := range rules {
		policy, err := rule.parse()
		if err != nil {
			return set, fmt.Errorf("the stored filter policy of queue %q on topic %q: %w", rule.queue, topic, err)
		}
		set.policies, cost = append(set.policies, policy), cost+len(rule.text)
	}
	c.filters.put(strings.Clone(topic), set, cost)
	return set, nil
}

// refusing names the subscribers that do not want m.
func (s filterSet) refusing(m *queue.Message) (queues []string) {
	if len(s.rules) == 0 {
		return nil
	}
	body := sync.OnceValue(func() (object map[string]any) {
		if json.Unmarshal(m.Body, &object) != nil {
			return nil
		}
		return object
	})
	attributes := filterable(m.Attributes)
	for i, rule := range s.rules {
		properties := attributes
		if rule.onBody {
			properties = body()
		}
		if !s.policies[i].Match(properties) {
			queues = append(queues, rule.queue)
		}
	}
	return queues
}

// filterable shows checked attributes as policies see them: without the binary ones.
func filterable(attributes []queue.Attribute) map[string]any {
	properties := map[string]any{}
	for _, a := range attributes {
		switch base := baseType(a.Type); {
		case a.Type == arrayType:
			var list []any
			_ = json.Unmarshal(a.Value, &list)
			properties[a.Name] = list
		case base == numberType:
			properties[a.Name], _ = strconv.ParseFloat(string(a.Value), 64)
		case base == stringType:
			properties[a.Name] = string(a.Value)
		}
	}
	return properties
}
