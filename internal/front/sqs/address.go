package sqs

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

func (c call) queueURL(name string) string {
	return c.Origin() + "/" + c.AccountID + "/" + url.PathEscape(name)
}

// anyOwner stands where the account does in the URLs of ElasticMQ, which
// applications that move here have written in.
const anyOwner = "queue"

var ownerPattern = regexp.MustCompile(`^([0-9]{12}|` + anyOwner + `)$`)

// splitPath cuts a path into its last two parts and the prefix before them.
func splitPath(path string) (prefix, owner, name string) {
	cutLast := func(path string) (rest, last string) {
		slash := strings.LastIndexByte(path, '/')
		return path[:max(slash, 0)], path[slash+1:]
	}
	rest, name := cutLast(strings.Trim(path, "/"))
	prefix, owner = cutLast(rest)
	return prefix, owner, name
}

// onQueuePath reports whether a Query request went to a queue's URL.
func (c call) onQueuePath() bool {
	_, owner, _ := splitPath(c.Request.URL.EscapedPath())
	return !c.SpeaksJSON() && ownerPattern.MatchString(owner)
}

// A queueAddress is the start of every input that names a queue.
type queueAddress struct {
	QueueURL string `json:"QueueUrl" query:"QueueUrl"`
}

// queueName finds the queue that a call is for, and checks the caller's right
// on it. It ignores a URL's host and the start of its path, and takes a bare name too.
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
	prefix, owner, escaped := splitPath(path)
	name, err := url.PathUnescape(escaped)
	switch {
	case err != nil || strings.Contains(name, "/") || prefix != "" && !ownerPattern.MatchString(owner):
		return "", invalidAddress.With("The address %.1024s is not valid for this endpoint.", address)
	case name == "":
		return "", aws.NoSuchQueue.With("The specified queue does not exist: the URL %.1024s has no queue's name in it.", address)
	case owner == "" || owner == anyOwner:
		owner = c.AccountID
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
	settings, err := c.broker.RequireSettings(queue.Queue, name)
	return name, settings, err
}
