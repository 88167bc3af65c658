package filter

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strings"
)

const (
	maxNumber    = 1e9
	maxWildcards = 3 // in one pattern
)

// A condition tests one value that is no array.
type condition func(value any) bool

// absent is the value of a property that a message lacks.
type absent struct{}

func isAbsent(value any) bool {
	switch value.(type) {
	case absent, restOfKey, map[string]any:
		return true
	}
	return false
}

var operators = []string{"anything-but", "cidr", "equals-ignore-case", "exists", "numeric", "prefix", "suffix", "wildcard"}

func parseEach(list []any, parse func(any) (condition, error)) (conditions []condition, err error) {
	if len(list) > maxCombinations {
		return nil, errTooComplex
	}
	conditions = make([]condition, len(list))
	for i := 0; i < len(list) && err == nil; i++ {
		conditions[i], err = parse(list[i])
	}
	return conditions, err
}

func parseCondition(rule any) (condition, error) {
	object, isObject := rule.(map[string]any)
	if !isObject {
		return parseLiteral(rule)
	}
	operator, operand, err := onlyEntry(object)
	switch {
	case err != nil:
		return nil, err
	case operator == "anything-but":
		return parseAnythingBut(operand)
	case operator == "numeric":
		return parseNumeric(operand)
	case operator == "exists":
		return parseExists(operand)
	}
	return parseTextRule(operator, operand)
}

func onlyEntry(object map[string]any) (key string, value any, err error) {
	if len(object) != 1 {
		return "", nil, errors.New("a match expression has exactly one key")
	}
	for k, v := range object {
		key, value = k, v
	}
	return key, value, nil
}

func parseLiteral(literal any) (condition, error) {
	switch literal.(type) {
	case nil, bool, string, float64:
		return func(value any) bool { return value == literal }, nil
	}
	return nil, errors.New("match value must be String, number, true, false, or null")
}

func parseExists(operand any) (condition, error) {
	switch operand {
	case true:
		return func(value any) bool { return !isAbsent(value) && value != nil && value != "" }, nil
	case false:
		return isAbsent, nil
	}
	return nil, errors.New("exists match pattern must be either true or false")
}

func parseAnythingBut(operand any) (_ condition, err error) {
	parse := parseLiteral
	if object, isObject := operand.(map[string]any); isObject {
		var operator string
		if operator, operand, err = onlyEntry(object); err != nil {
			return nil, err
		}
		parse = func(operand any) (condition, error) { return parseTextRule(operator, operand) }
	}
	list, isList := operand.([]any)
	if !isList {
		list = []any{operand}
	} else if len(list) == 0 {
		return nil, errors.New("empty arrays are not allowed")
	}
	excluded, err := parseEach(list, parse)
	return func(value any) bool {
		return !isAbsent(value) && !slices.ContainsFunc(excluded, func(c condition) bool { return c(value) })
	}, err
}

func parseTextRule(operator string, operand any) (condition, error) {
	pattern, isText := operand.(string)
	var holds func(string) bool
	var err error
	switch operator {
	case "prefix":
		holds = func(text string) bool { return strings.HasPrefix(text, pattern) }
	case "suffix":
		holds = func(text string) bool { return strings.HasSuffix(text, pattern) }
	case "equals-ignore-case":
		holds = func(text string) bool { return strings.EqualFold(text, pattern) }
	case "wildcard":
		holds, err = parseWildcard(pattern)
	case "cidr":
		holds, err = parseCIDR(pattern)
	default:
		return nil, fmt.Errorf("unrecognized match type %.100q", operator)
	}
	if !isText {
		return nil, fmt.Errorf("%s match pattern must be a string", operator)
	}
	return func(value any) bool {
		text, ok := value.(string)
		return ok && holds(text)
	}, err
}

func parseCIDR(pattern string) (func(string) bool, error) {
	network, err := netip.ParsePrefix(pattern)
	if err != nil {
		return nil, fmt.Errorf("malformed CIDR %.100q", pattern)
	}
	return func(text string) bool {
		address, err := netip.ParseAddr(text)
		return err == nil && network.Contains(address)
	}, nil
}

func parseWildcard(pattern string) (func(string) bool, error) {
	parts := strings.SplitN(pattern, "*", maxWildcards+2)
	if len(parts) > maxWildcards+1 {
		return nil, fmt.Errorf("a pattern has at most %d wildcards", maxWildcards)
	}
	return func(text string) bool {
		text, found := strings.CutPrefix(text, parts[0])
		if len(parts) == 1 {
			return found && text == ""
		}
		for _, part := range parts[1 : len(parts)-1] {
			if found {
				_, text, found = strings.Cut(text, part)
			}
		}
		return found && strings.HasSuffix(text, parts[len(parts)-1])
	}, nil
}

// parseNumeric reads ["=", n], or one or two bounds, the lower first.
func parseNumeric(operand any) (condition, error) {
	terms, _ := operand.([]any)
	if len(terms) != 2 && len(terms) != 4 {
		return nil, errors.New("a numeric match is one or two pairs of an operator and a number")
	}
	low, high := math.Inf(-1), math.Inf(1) // both inclusive
	for i := 0; i < len(terms); i += 2 {
		n, isNumber := terms[i+1].(float64)
		first, last := i == 0, i == len(terms)-2
		switch operator := terms[i]; {
		case !isNumber || math.Abs(n) > maxNumber:
			return nil, errors.New("a numeric match takes numbers from -10^9 to 10^9")
		case operator == "=" && first && last:
			low, high = n, n
		case operator == ">=" && first:
			low = n
		case operator == ">" && first:
			low = math.Nextafter(n, math.Inf(1))
		case operator == "<=" && last:
			high = n
		case operator == "<" && last:
			high = math.Nextafter(n, math.Inf(-1))
		default:
			return nil, errors.New("a numeric match is =, or > or >= followed by < or <=")
		}
	}
	if low > high {
		return nil, errors.New("the bottom of a numeric range must be less than its top")
	}
	return func(value any) bool {
		n, ok := value.(float64)
		return ok && low <= n && n <= high
	}, nil
}
