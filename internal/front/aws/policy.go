package aws

import (
	"encoding/json"
	"slices"
	"strings"
)

// Access policies are stored and read back for the tools that set them. They
// are not enforced: the rights of the caller's key decide what it may do.

const (
	maxPolicyText  = 64 << 10 // as given, with its white space
	maxPrincipals  = 50
	maxLabelLength = 80
)

// A Policy is an IAM policy document. Only its list of statements is understood.
type Policy map[string]any

// ParsePolicy reports false unless text is a JSON object.
func ParsePolicy(text string) (p Policy, ok bool) {
	ok = len(text) <= maxPolicyText && IsText(text) && json.Unmarshal([]byte(text), &p) == nil && p != nil
	return p, ok
}

// Statements returns the statements as a list, even if the policy gives only one.
func (p Policy) Statements() []any {
	switch s := p["Statement"].(type) {
	case nil:
		return nil
	case []any:
		return s
	default:
		return []any{s}
	}
}

func (p Policy) find(label string) int {
	return slices.IndexFunc(p.Statements(), func(s any) bool {
		statement, _ := s.(map[string]any)
		return statement["Sid"] == label
	})
}

// Has reports whether a statement has that label.
func (p Policy) Has(label string) bool { return p.find(label) >= 0 }

// A Permission is the statement that AddPermission asks for.
type Permission struct {
	Label             string
	Accounts, Actions []string
}

// Grant adds a statement about the queue or topic whose ARN is resource.
func (c *Call) Grant(p Policy, resource string, asked Permission) error {
	switch {
	case asked.Label == "":
		return Missing("Label")
	case len(asked.Accounts) == 0:
		return Missing("AWSAccountIds")
	case len(asked.Actions) == 0:
		return Missing("Actions")
	case !isName(asked.Label, maxLabelLength):
		return BadValue("Label", asked.Label, "A label is 1 to 80 letters, digits, hyphens and underscores.")
	case p.Has(asked.Label):
		return BadValue("Label", asked.Label, "Already exists.")
	case len(asked.Accounts) > maxPrincipals:
		return OverLimit.With("%d principals were found, maximum allowed is %d.", len(asked.Accounts), maxPrincipals)
	}
	var principals, actions []string
	partition := strings.Split(resource, ":")[1]
	for _, id := range asked.Accounts {
		if !accountPattern.MatchString(id) {
			return BadValue("AWSAccountIds", id, "An account id is 12 digits.")
		}
		principals = append(principals, "arn:"+partition+":iam::"+id+":root")
	}
	for _, name := range asked.Actions {
		if name != "*" && !isName(name, maxLabelLength) {
			return BadValue("ActionName", name, "Please refer to the appropriate WSDL for a list of valid actions.")
		}
		actions = append(actions, strings.ToUpper(c.api.name)+":"+name)
	}
	p["Statement"] = append(p.Statements(), map[string]any{
		"Sid": asked.Label, "Effect": "Allow", "Resource": resource,
		"Principal": map[string]any{"AWS": oneOrMany(principals)}, "Action": oneOrMany(actions),
	})
	return nil
}

func oneOrMany(list []string) any {
	if len(list) == 1 {
		return list[0]
	}
	return list
}

// Revoke removes the statement with that label.
func (p Policy) Revoke(label string) error {
	if label == "" {
		return Missing("Label")
	}
	i := p.find(label)
	if i < 0 {
		return BadValue("Label", label, "can't find label.")
	}
	p["Statement"] = slices.Delete(p.Statements(), i, i+1)
	return nil
}
