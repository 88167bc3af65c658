package sqs

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/vowq/vowq/internal/queue"
)

// Access policies are stored and read back for the tools that set them. They
// decide nothing: keys do.

const (
	maxPolicyText       = 64 << 10 // as given, with its white space
	maxQueuePolicySize  = 8192
	maxQueueStatements  = 20
	maxPrincipals       = 50
	maxStatementActions = 7
	maxLabelLength      = 80
)

// A policy is an IAM policy document. Only its list of statements is understood.
type policy map[string]any

func parsePolicy(text string) (p policy, ok bool) {
	ok = len(text) <= maxPolicyText && isText(text) && json.Unmarshal([]byte(text), &p) == nil && p != nil
	return p, ok
}

func (p policy) statements() []any {
	switch s := p["Statement"].(type) {
	case nil:
		return nil
	case []any:
		return s
	default:
		return []any{s}
	}
}

func (p policy) find(label string) int {
	return slices.IndexFunc(p.statements(), func(s any) bool {
		statement, _ := s.(map[string]any)
		return statement["Sid"] == label
	})
}

// A permission is the statement that AddPermission asks for.
type permission struct {
	label             string
	accounts, actions []string
}

func (c *call) grant(p policy, resource string, asked permission) error {
	switch {
	case asked.label == "":
		return missing("Label")
	case len(asked.accounts) == 0:
		return missing("AWSAccountIds")
	case len(asked.actions) == 0:
		return missing("Actions")
	case !isName(asked.label, maxLabelLength):
		return badValue("Label", asked.label, "A label is 1 to 80 letters, digits, hyphens and underscores.")
	case p.find(asked.label) >= 0:
		return badValue("Label", asked.label, "Already exists.")
	case len(asked.accounts) > maxPrincipals:
		return overLimit.with("%d principals were found, maximum allowed is %d.", len(asked.accounts), maxPrincipals)
	}
	var principals, actions []string
	partition := strings.Split(resource, ":")[1]
	for _, id := range asked.accounts {
		if !accountPattern.MatchString(id) {
			return badValue("AWSAccountIds", id, "An account id is 12 digits.")
		}
		principals = append(principals, "arn:"+partition+":iam::"+id+":root")
	}
	for _, name := range asked.actions {
		if name != "*" && !isName(name, maxLabelLength) {
			return badValue("ActionName", name, "Please refer to the appropriate WSDL for a list of valid actions.")
		}
		actions = append(actions, strings.ToUpper(c.service.name)+":"+name)
	}
	p["Statement"] = append(p.statements(), map[string]any{
		"Sid": asked.label, "Effect": "Allow", "Resource": resource,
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

func (p policy) revoke(label string) error {
	if label == "" {
		return missing("Label")
	}
	i := p.find(label)
	if i < 0 {
		return badValue("Label", label, "can't find label.")
	}
	p["Statement"] = slices.Delete(p.statements(), i, i+1)
	return nil
}

func setQueuePolicy(_ *call, s *queue.Settings, name, value string) error {
	switch p, ok := parsePolicy(value); {
	case value == "":
	case !ok:
		return badSetting(name)
	case len(jsonText(p)) > maxQueuePolicySize || len(p.statements()) > maxQueueStatements:
		return overLimit.with("A policy has at most %d bytes and %d statements.", maxQueuePolicySize, maxQueueStatements)
	}
	setNote(s.Notes, queueNote+name, value)
	return nil
}

type queuePermissionInput struct {
	queueAddress
	Label    string
	Accounts []string `json:"AWSAccountIds" query:"AWSAccountId"`
	Actions  []string `query:"ActionName"`
}

func (c *call) addQueuePermission(in *queuePermissionInput) error {
	return c.editQueuePolicy(in.queueAddress, func(p policy, arn string) error {
		if len(in.Actions) > maxStatementActions {
			return overLimit.with("%d Actions were found, maximum allowed is %d.", len(in.Actions), maxStatementActions)
		}
		return c.grant(p, arn, permission{in.Label, in.Accounts, in.Actions})
	})
}

func (c *call) removeQueuePermission(in *queuePermissionInput) error {
	return c.editQueuePolicy(in.queueAddress, func(p policy, _ string) error { return p.revoke(in.Label) })
}

func (c *call) editQueuePolicy(in queueAddress, edit func(p policy, arn string) error) error {
	return c.configureQueue(in, func(name string, s *queue.Settings) error {
		arn := c.queueARN.of(name)
		p, found := parsePolicy(s.Notes[queueNote+policyAttribute])
		if !found {
			p = policy{"Version": "2008-10-17", "Id": arn + "/SQSDefaultPolicy"}
		}
		if err := edit(p, arn); err != nil {
			return err
		}
		if len(p.statements()) == 0 {
			return setQueuePolicy(c, s, policyAttribute, "")
		}
		return setQueuePolicy(c, s, policyAttribute, jsonText(p))
	})
}
