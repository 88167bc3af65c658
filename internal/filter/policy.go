// Package filter decides which messages match: a [Search], or one of SNS's
// subscription filter policies.
//
// A policy is a JSON object. All of its keys must match; a key's list matches if
// any of its conditions does; "$or" lists whole policies of which one must match.
// For a body, a dot in a key is a step of a path, in the policy and in the
// message alike: {"a.b": …} and {"a": {"b": …}} are the same.
package filter

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Limits of one policy. All but the depth are AWS's.
const (
	maxSize         = 256 << 10
	maxKeys         = 5
	maxCombinations = 150
	maxDepth        = 32
)

// A Policy decides whether a subscriber gets a message.
type Policy struct {
	forBody bool
	// Two spellings of one path each bring a list, and every list must match.
	leaves       map[string][][]condition
	nested       map[string]*Policy
	alternatives [][]*Policy
}

func newPolicy(forBody bool) *Policy {
	return &Policy{forBody: forBody, leaves: map[string][][]condition{}, nested: map[string]*Policy{}}
}

// below returns the part of the policy at a path, which it adds if need be.
func (p *Policy) below(path ...string) *Policy {
	for _, step := range path {
		if p.nested[step] == nil {
			p.nested[step] = newPolicy(p.forBody)
		}
		p = p.nested[step]
	}
	return p
}

// parse reads a policy. Only one for message bodies may be nested.
func parse(text string, forBody bool) (*Policy, error) {
	if len(text) > maxSize {
		return nil, fmt.Errorf("a filter policy is at most %d bytes long", maxSize)
	}
	var object map[string]any
	if json.Unmarshal([]byte(text), &object) != nil || object == nil {
		return nil, errors.New("a filter policy must be a JSON object")
	}
	if len(object) > maxKeys {
		return nil, fmt.Errorf("a filter policy can not have more than %d keys", maxKeys)
	}
	p := newPolicy(forBody)
	if len(object) > 0 {
		if _, err := p.add(object, 1); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Empty reports whether the policy lets everything through.
func (p *Policy) Empty() bool { return len(p.leaves)+len(p.nested)+len(p.alternatives) == 0 }

var (
	errTooComplex = fmt.Errorf("the filter policy is too complex: it has more than %d combinations of values", maxCombinations)
	errTooLarge   = fmt.Errorf("a filter policy is at most %d levels deep and %d keys wide", maxDepth, maxCombinations)
)

// add makes p ask for what object asks for too.
func (p *Policy) add(object map[string]any, depth int) (combinations int, err error) {
	if len(object) == 0 {
		return 0, errors.New("empty objects are not allowed")
	}
	if len(object) > maxCombinations {
		return 0, errTooLarge
	}
	combinations = 1
	for key, value := range object {
		path := []string{key}
		if p.forBody {
			path = strings.SplitN(key, ".", maxDepth+1)
		}
		last := len(path) - 1
		list, isList := value.([]any)
		inner, isObject := value.(map[string]any)
		count := len(list)
		switch {
		case depth+last > maxDepth:
			err = errTooLarge
		case isObject && p.forBody:
			count, err = p.below(path...).add(inner, depth+len(path))
		case isObject:
			err = errors.New("filter policy scope MessageAttributes does not support nested filter policy")
		case !isList:
			err = fmt.Errorf("%.100q must be an object or an array", key)
		case len(list) == 0:
			err = errors.New("empty arrays are not allowed")
		case key == "$or" && areAlternatives(list):
			count, err = p.addAlternatives(list, depth+1)
		default:
			err = p.below(path[:last]...).addLeaf(path[last], list)
		}
		if err != nil {
			return 0, err
		}
		if combinations *= count; combinations > maxCombinations {
			return 0, errTooComplex
		}
	}
	return combinations, nil
}

func (p *Policy) addLeaf(name string, list []any) error {
	conditions, err := parseEach(list, parseCondition)
	p.leaves[name] = append(p.leaves[name], conditions)
	return err
}

// areAlternatives tells the operator "$or" from a property of that name.
func areAlternatives(list []any) bool {
	return len(list) > 1 && !slices.ContainsFunc(list, func(item any) bool {
		object, ok := item.(map[string]any)
		return !ok || slices.ContainsFunc(operators, func(name string) bool { return object[name] != nil })
	})
}

func (p *Policy) addAlternatives(list []any, depth int) (combinations int, err error) {
	var all []*Policy
	for _, item := range list {
		object, _ := item.(map[string]any)
		other := newPolicy(p.forBody)
		count, err := other.add(object, depth)
		if err != nil {
			return 0, err
		}
		all, combinations = append(all, other), combinations+count
	}
	p.alternatives = append(p.alternatives, all)
	return combinations, nil
}
