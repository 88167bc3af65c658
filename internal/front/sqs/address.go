package sqs

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/queue"
)

// An account is the one AWS account and region that the broker stands for.
type account struct {
	accountID          string
	queueARN, topicARN arnPrefix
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

func (p arnPrefix) of(name string) string { return string(p) + name }

// name returns the name in an ARN, or an error that says what ours look like.
func (p arnPrefix) name(parameter, arn string) (string, error) {
	if arn == "" {
		return "", missing(parameter)
	}
	if name, ours := strings.CutPrefix(arn, string(p)); ours && name != "" {
		return name, nil
	}
	return "", badValue(parameter, arn, "This broker's ARNs are "+p.of("NAME."))
}

// origin is where the caller reached us. Some clients connect to the URLs that
// they are given, so no configured address would do.
func (c *call) origin() string {
	if c.request.TLS != nil || c.request.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + c.request.Host
	}
	return "http://" + c.request.Host
}

func (c *call) queueURL(name string) string {
	return c.origin() + "/" + c.accountID + "/" + url.PathEscape(name)
}

// onQueuePath reports whether a Query request went to a queue's URL.
func (c *call) onQueuePath() bool {
	return !c.speaksJSON() && strings.Contains(strings.Trim(c.request.URL.Path, "/"), "/")
}

// A queueAddress is the start of every input that names a queue.
type queueAddress struct {
	QueueURL string `json:"QueueUrl" query:"QueueUrl"`
}

// queueName finds the queue that a call is for, and checks the caller's right
// on it. A URL's host does not count, and a bare name will do.
func (c *call) queueName(in queueAddress, right auth.Right) (string, error) {
	address := in.QueueURL
	if address == "" {
		if address = strings.Trim(c.request.URL.EscapedPath(), "/"); address == "" {
			return "", missing("QueueUrl")
		}
	}
	path := address
	if _, rest, absolute := strings.Cut(address, "://"); absolute {
		_, path, _ = strings.Cut(rest, "/")
	}
	owner, escaped, both := strings.Cut(strings.Trim(path, "/"), "/")
	if !both {
		owner, escaped = c.accountID, owner
	}
	name, err := url.PathUnescape(escaped)
	if err != nil || name == "" || strings.Contains(name, "/") {
		return "", invalidAddress.with("The address %.1024s is not valid for this endpoint.", address)
	}
	return name, cmp.Or(c.key.Check(right, name), c.checkOwner(owner))
}

func (c *call) checkOwner(owner string) error {
	if owner != c.accountID {
		return noSuchQueue.with("The specified queue does not exist: this broker's account is %s, not %.40s.", c.accountID, owner)
	}
	return nil
}

// openQueue is queueName for a call that has to know the queue's settings.
func (c *call) openQueue(in queueAddress, right auth.Right) (string, queue.Settings, error) {
	name, err := c.queueName(in, right)
	if err != nil {
		return "", queue.Settings{}, err
	}
	settings, err := c.settings(queue.Queue, name)
	return name, settings, err
}

// settings waits for no commit, unless it is about to say that there is no such name.
func (c *call) settings(kind queue.Kind, name string) (queue.Settings, error) {
	if settings, err := c.broker.Settings(kind, name); err == nil {
		return settings, nil
	}
	info, err := c.broker.Info(kind, name)
	return info.Settings, err
}
