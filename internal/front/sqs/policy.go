package sqs

import (
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

// Limits of a queue's access policy, which is stored but not enforced.
const (
	maxQueuePolicySize  = 8192
	maxQueueStatements  = 20
	maxStatementActions = 7
)

func setQueuePolicy(_ call, s *queue.Settings, name, value string) error {
	switch p, ok := aws.ParsePolicy(value); {
	case value == "":
	case !ok:
		return badSetting(name)
	case len(aws.JSONText(p)) > maxQueuePolicySize || len(p.Statements()) > maxQueueStatements:
		return aws.OverLimit.With("A policy has at most %d bytes and %d statements.", maxQueuePolicySize, maxQueueStatements)
	}
	aws.SetNote(s.Notes, notePrefix+name, value)
	return nil
}

type queuePermissionInput struct {
	queueAddress
	Label    string
	Accounts []string `json:"AWSAccountIds" query:"AWSAccountId"`
	Actions  []string `query:"ActionName"`
}

func (c call) addQueuePermission(in *queuePermissionInput) error {
	return c.editQueuePolicy(in.queueAddress, func(p aws.Policy, arn string) error {
		if len(in.Actions) > maxStatementActions {
			return aws.OverLimit.With("%d Actions were found, maximum allowed is %d.", len(in.Actions), maxStatementActions)
		}
		return c.Grant(p, arn, aws.Permission{Label: in.Label, Accounts: in.Accounts, Actions: in.Actions})
	})
}

func (c call) removeQueuePermission(in *queuePermissionInput) error {
	return c.editQueuePolicy(in.queueAddress, func(p aws.Policy, _ string) error { return p.Revoke(in.Label) })
}

func (c call) editQueuePolicy(in queueAddress, edit func(p aws.Policy, arn string) error) error {
	return c.configureQueue(in, func(name string, s *queue.Settings) error {
		arn := c.QueueARN.Of(name)
		p, found := aws.ParsePolicy(s.Notes[notePrefix+aws.PolicyAttribute])
		if !found {
			p = aws.Policy{"Version": "2008-10-17", "Id": arn + "/SQSDefaultPolicy"}
		}
		if err := edit(p, arn); err != nil {
			return err
		}
		if len(p.Statements()) == 0 {
			return setQueuePolicy(c, s, aws.PolicyAttribute, "")
		}
		return setQueuePolicy(c, s, aws.PolicyAttribute, aws.JSONText(p))
	})
}
