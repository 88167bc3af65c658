package sqs

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

func (c call) queueURL(name string) string {
	return c.Origin() + "/" + c.AccountID + "/" + url.PathEscape(name)
}

// onQueuePath reports whether a Query request went to a queue's URL.
func (c call) onQueuePath() bool {
	return !c.SpeaksJSON() && strings.Contains(strings.Trim(c.Request.URL.Path, "/"), "/")
}

// A queueAddress is the start of every input that names a queue.
type queueAddress struct {
	QueueURL string `json:"QueueUrl" query:"QueueUrl"`
}

// queueName finds the queue that a call is for, and checks the caller's right
// on it. It ignores a URL's host, and takes a bare name too.
func (c call) queueName(in queueAddress, right auth.Right) (string, error) {
	address := in.QueueURL
	if address == "" {
		if address = strings.Trim(c.Request.URL.EscapedPath(), "/"); address == "" {
			return "", aws.Missing("QueueUrl")
		}
	}
	path := address
	if _, rest, absolute := strings.Cut(address, "://"); absolute {
		_, path, _ = strings.Cut(rest, "/")
	}
	owner, escaped, both := strings.Cut(strings.Trim(path, "/"), "/")
	if !both {
		owner, escaped = c.AccountID, owner
	}
	name, err := url.PathUnescape(escaped)
	if err != nil || name == "" || strings.Contains(name, "/") {
		return "", invalidAddress.With("The address %.1024s is not valid for this endpoint.", address)
	}
	return name, cmp.Or(c.Key.Check(right, name), c.checkOwner(owner))
}

func (c call) checkOwner(owner string) error {
	if owner != c.AccountID {
		return aws.NoSuchQueue.With("The specified queue does not exist: this broker's account is %s, not %.40s.", c.AccountID, owner)
	}
	return nil
}

// openQueue is queueName for a call that has to know the queue's settings.
func (c call) openQueue(in queueAddress, right auth.Right) (string, queue.Settings, error) {
	name, err := c.queueName(in, right)
	if err != nil {
		return "", queue.Settings{}, err
	}
	settings, err := aws.SettingsOf(c.broker, queue.Queue, name)
	return name, settings, err
}
