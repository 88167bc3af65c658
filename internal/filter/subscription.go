package filter

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/vowq/vowq/internal/queue"
)

// MaxPolicies is how many of a topic's subscriptions may have a policy.
const MaxPolicies = 200

// A subscription keeps its policy in its Notes, under the names of SNS's
// attributes. They are part of the format on disk.
const (
	policyNote = "sns.FilterPolicy"
	scopeNote  = "sns.FilterPolicyScope"
)

// BodyScope is the scope of a policy that applies to the body of a message.
// With any other, it applies to the attributes.
const BodyScope = "MessageBody"

// ArrayType is the type of a message attribute whose value is a list.
const ArrayType = "String.Array"

// ParseArray reads a value of [ArrayType]: a JSON array, with or without its brackets.
func ParseArray(value []byte) (list []any, valid bool) {
	if !bytes.HasPrefix(bytes.TrimSpace(value), []byte("[")) {
		value = slices.Concat([]byte("["), value, []byte("]"))
	}
	err := json.Unmarshal(value, &list)
	return list, err == nil
}

// A Rule is a subscription's policy before it is parsed. Rules can be compared.
type Rule struct {
	queue, text string
	forBody     bool
}

// RuleOf returns a subscription's rule, and whether it has one.
func RuleOf(sub queue.Subscription) (rule Rule, filtered bool) {
	text := sub.Notes[policyNote]
	return Rule{sub.Queue, text, sub.Notes[scopeNote] == BodyScope}, text != ""
}

// RulesOf returns the rules of those subscriptions that have one.
func RulesOf(subscriptions []queue.Subscription) (rules []Rule) {
	for _, sub := range subscriptions {
		if rule, filtered := RuleOf(sub); filtered {
			rules = append(rules, rule)
		}
	}
	return rules
}

// Parse reads the rule's policy.
func (r Rule) Parse() (*Policy, error) { return parse(r.text, r.forBody) }

// A Set is the parsed rules of one topic. It never changes. The zero value lets
// every message through.
type Set struct {
	rules    []Rule
	policies []*Policy // one for each rule
	size     int
}

// NewSet parses a topic's rules.
func NewSet(rules []Rule) (Set, error) {
	set := Set{rules: rules}
	for _, rule := range rules {
		policy, err := rule.Parse()
		if err != nil {
			return Set{}, fmt.Errorf("the stored filter policy of queue %q: %w", rule.queue, err)
		}
		set.policies, set.size = append(set.policies, policy), set.size+len(rule.text)
	}
	return set, nil
}

// MadeOf reports whether the set has exactly these rules.
func (s Set) MadeOf(rules []Rule) bool { return slices.Equal(s.rules, rules) }

// Size is the length of all the policies' text.
func (s Set) Size() int { return s.size }

// Unmatched returns the subscribed queues whose policy m does not match.
func (s Set) Unmatched(m *queue.Message) (queues []string) {
	if len(s.rules) == 0 {
		return nil
	}
	body := sync.OnceValue(func() (object map[string]any) {
		if json.Unmarshal(m.Body, &object) != nil {
			return nil
		}
		return object
	})
	attributes := attributeProperties(m.Attributes)
	for i, rule := range s.rules {
		properties := attributes
		if rule.forBody {
			properties = body()
		}
		if !s.policies[i].Match(properties) {
			queues = append(queues, rule.queue)
		}
	}
	return queues
}

// attributeProperties returns attributes as policies see them, which is without
// the binary ones. SNS has checked that each value is of its type.
func attributeProperties(attributes []queue.Attribute) map[string]any {
	properties := map[string]any{}
	for _, a := range attributes {
		switch base, _, _ := strings.Cut(a.Type, "."); {
		case a.Type == ArrayType:
			properties[a.Name], _ = ParseArray(a.Value)
		case base == "Number":
			properties[a.Name], _ = strconv.ParseFloat(string(a.Value), 64)
		case base == "String":
			properties[a.Name] = string(a.Value)
		}
	}
	return properties
}
