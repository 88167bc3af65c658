package filter

import (
	"slices"
	"strings"
)

// Match applies the policy to a message's attributes or body, given as
// encoding/json decodes an object. As on AWS, only an empty policy matches a
// message that has no properties at all.
func (p *Policy) Match(message map[string]any) bool {
	return p.Empty() || len(message) > 0 && p.match([]any{message})
}

// A restOfKey is what follows the first dot of a key. It stands for the
// object {key: value}.
type restOfKey struct {
	key   string
	value any
}

// match takes all that the message has at p's path: more than one value if the
// message spells that path in several ways.
func (p *Policy) match(values []any) bool {
	if len(values) == 1 {
		// One element of an array has to meet the whole policy.
		return anyOf(values[0], func(value any) bool { return p.matchTogether([]any{value}) })
	}
	// Trying each element with each other spelling would take their product in
	// time, so here the elements of arrays count together.
	return p.matchTogether(flatten(nil, values))
}

func (p *Policy) matchTogether(values []any) bool {
	found := p.properties(values)
	for name, lists := range p.leaves {
		value := leafOf(found[name])
		for _, conditions := range lists {
			if !slices.ContainsFunc(conditions, func(c condition) bool { return anyOf(value, c) }) {
				return false
			}
		}
	}
	for name, inner := range p.nested {
		if !inner.match(found[name]) {
			return false
		}
	}
	for _, choices := range p.alternatives {
		if !slices.ContainsFunc(choices, func(other *Policy) bool { return other.matchTogether(values) }) {
			return false
		}
	}
	return true
}

// properties gathers, in one pass, what the objects among values have under each name that p asks about.
func (p *Policy) properties(values []any) map[string][]any {
	found := map[string][]any{}
	gather := func(key string, value any) {
		name, rest, dotted := key, "", false
		if p.forBody {
			name, rest, dotted = strings.Cut(key, ".")
		}
		if p.leaves[name] == nil && p.nested[name] == nil {
			return
		}
		if dotted {
			value = restOfKey{rest, value}
		}
		found[name] = append(found[name], value)
	}
	for _, value := range values {
		switch object := value.(type) {
		case restOfKey:
			gather(object.key, object.value)
		case map[string]any:
			for key, inner := range object {
				gather(key, inner)
			}
		}
	}
	return found
}

// leafOf makes one value, for conditions to test, of all that a path holds.
func leafOf(values []any) any {
	if len(values) == 1 {
		return values[0]
	}
	return slices.DeleteFunc(flatten(nil, values), isAbsent)
}

func flatten(into, values []any) []any {
	for _, value := range values {
		if list, isList := value.([]any); isList {
			into = flatten(into, list)
		} else {
			into = append(into, value)
		}
	}
	return into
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
