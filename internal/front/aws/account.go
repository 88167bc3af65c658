package aws

import (
	"fmt"
	"strings"
)

// An account is the one AWS account and region that the broker stands for.
type account struct {
	AccountID          string
	QueueARN, TopicARN arnPrefix
}

// An arnPrefix is an ARN up to the name of its queue or topic.
type arnPrefix string

func newAccount(id, region string) account {
	partition := "aws"
	if strings.HasPrefix(region, "cn-") {
		partition = "aws-cn"
	} else if strings.HasPrefix(region, "us-gov-") {
		partition = "aws-us-gov"
	}
	prefix := func(service string) arnPrefix {
		return arnPrefix(fmt.Sprintf("arn:%s:%s:%s:%s:", partition, service, region, id))
	}
	return account{id, prefix("sqs"), prefix("sns")}
}

// Of returns the ARN of a queue or topic.
func (p arnPrefix) Of(name string) string { return string(p) + name }

// Name returns the name in an ARN, or an error that says what ours look like.
func (p arnPrefix) Name(parameter, arn string) (string, error) {
	if arn == "" {
		return "", Missing(parameter)
	}
	if name, ours := strings.CutPrefix(arn, string(p)); ours && name != "" {
		return name, nil
	}
	return "", BadValue(parameter, arn, "This broker's ARNs are "+p.Of("NAME."))
}

// Origin is the scheme and host under which the caller reached the broker. Some
// clients connect to the URLs in an answer, and a configured address might not
// be one that they can reach.
func (c *Call) Origin() string {
	if c.Request.TLS != nil || c.Request.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + c.Request.Host
	}
	return "http://" + c.Request.Host
}

// SubscriptionARN returns the ARN of a queue's subscription to a topic.
func (a *account) SubscriptionARN(topic, queueName string) string {
	return a.TopicARN.Of(topic) + ":" + SubscriptionID(topic, queueName)
}
