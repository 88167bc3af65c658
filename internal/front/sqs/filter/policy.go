// Package filter reads and applies SNS's subscription filter policies.
//
// A policy is a JSON object. All of its keys must match; a key's list matches if
// any of its conditions does; "$or" lists whole policies of which one must match.
package filter

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// Limits of one policy. All but the depth are AWS's.
const (
	MaxSize         = 256 << 10
	maxKeys         = 5
	maxCombinations = 150
	maxDepth        = 32
)

// A Policy decides whether a subscriber gets a message.
type Policy struct {
	leaves       map[string][]condition
	nested       map[string]*Policy
	alternatives []*Policy
}

// Parse reads a policy. Only one for message bodies may be nested.
func Parse(text string, forBody bool) (*Policy, error) {
	if len(text) > MaxSize {
		return nil, fmt.Errorf("a filter policy is at most %d bytes long", MaxSize)
	}
	var object map[string]any
	if json.Unmarshal([]byte(text), &object) != nil || object == nil {
		return nil, errors.New("a filter policy must be a JSON object")
	}
	if len(object) > maxKeys {
		return nil, fmt.Errorf("a filter policy can not have more than %d keys", maxKeys)
	}
	if len(object) == 0 {
		return new(Policy), nil
	}
	p, _, err := parseObject(object, forBody, 1)
	return p, err
}

// Empty reports whether the policy lets everything through.
func (p *Policy) Empty() bool { return len(p.leaves)+len(p.nested)+len(p.alternatives) == 0 }

var errTooComplex = fmt.Errorf("the filter policy is too complex: it has more than %d combinations of values", maxCombinations)

func parseObject(object map[string]any, forBody bool, depth int) (_ *Policy, combinations int, err error) {
	if len(object) == 0 {
		return nil, 0, errors.New("empty objects are not allowed")
	}
	if depth > maxDepth || len(object) > maxCombinations {
		return nil, 0, fmt.Errorf("a filter policy is at most %d levels deep and %d keys wide", maxDepth, maxCombinations)
	}
	p, combinations := &Policy{leaves: map[string][]condition{}, nested: map[string]*Policy{}}, 1
	for key, value := range object {
		list, isList := value.([]any)
		inner, isObject := value.(map[string]any)
		count := len(list)
		switch {
		case isObject && forBody:
			p.nested[key], count, err = parseObject(inner, forBody, depth+1)
		case isObject:
			err = errors.New("filter policy scope MessageAttributes does not support nested filter policy")
		case !isList:
			err = fmt.Errorf("%.100q must be an object or an array", key)
		case len(list) == 0:
			err = errors.New("empty arrays are not allowed")
		case key == "$or" && areAlternatives(list):
			p.alternatives, count, err = parseAlternatives(list, forBody, depth+1)
		default:
			p.leaves[key], err = parseEach(list, parseCondition)
		}
		if err != nil {
			return nil, 0, err
		}
		if combinations *= count; combinations > maxCombinations {
			return nil, 0, errTooComplex
		}
	}
	return p, combinations, nil
}

// areAlternatives tells the operator "$or" from a property of that name.
func areAlternatives(list []any) bool {
	return len(list) > 1 && !slices.ContainsFunc(list, func(item any) bool {
		object, ok := item.(map[string]any)
		return !ok || slices.ContainsFunc(operators, func(name string) bool { return object[name] != nil })
	})
}

func parseAlternatives(list []any, forBody bool, depth int) (all []*Policy, combinations int, err error) {
	for _, item := range list {
		object, _ := item.(map[string]any)
		p, count, err := parseObject(object, forBody, depth)
		if err != nil {
			return nil, 0, err
		}
		all, combinations = append(all, p), combinations+count
	}
	return all, combinations, nil
}

// Match applies the policy to a message's attributes or body, given as
// encoding/json decodes an object. As on AWS, only an empty policy matches a
// message that has no properties at all.
func (p *Policy) Match(message map[string]any) bool {
	return p.Empty() || len(message) > 0 && p.match(message)
}

func (p *Policy) match(object map[string]any) bool {
	for key, conditions := range p.leaves {
		value, present := object[key]
		if !present {
			value = absent{}
		}
		if !slices.ContainsFunc(conditions, func(c condition) bool { return anyOf(value, c) }) {
			return false
		}
	}
	for key, inner := range p.nested {
		if !anyOf(object[key], func(value any) bool {
			object, _ := value.(map[string]any)
			return inner.match(object)
		}) {
			return false
		}
	}
	return len(p.alternatives) == 0 || slices.ContainsFunc(p.alternatives, func(other *Policy) bool { return other.match(object) })
}

// anyOf lets an array match if one of its elements does. Conditions see
// leaves only, so an empty array or an object counts as absent.
func anyOf(value any, holds condition) bool {
	list, isList := value.([]any)
	switch {
	case !isList:
		return holds(value)
	case len(list) == 0:
		return holds(absent{})
	}
	return slices.ContainsFunc(list, func(element any) bool { return anyOf(element, holds) })
}
