package sqs

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/queue"
)

const (
	maxQueueNameLength = 80
	fifoSuffix         = ".fifo"
	defaultRetention   = 4 * 24 * time.Hour
	maxInFlight        = 120_000
)

// isFIFOName reports whether a queue's or topic's name is valid and tells its type.
func isFIFOName(name string, limit int) (fifo, valid bool) {
	stem, fifo := strings.CutSuffix(name, fifoSuffix)
	return fifo, len(name) <= limit && isName(stem, limit)
}

type createQueueInput struct {
	QueueName  string
	Attributes map[string]string `query:"Attribute,Name,Value"`
	Tags       map[string]string `json:"tags" query:"Tag|Tags,Key,Value"`
}

func (c *call) createQueue(in *createQueueInput) (out queueAddress, err error) {
	name := in.QueueName
	if c.onQueuePath() {
		return out, c.wrongAction()
	}
	if name == "" {
		return out, missing("QueueName")
	}
	if err := c.key.Check(auth.Admin, name); err != nil {
		return out, err
	}
	fresh := queue.DefaultSettings()
	fresh.Retention, fresh.MaxInFlight = defaultRetention, maxInFlight
	fresh.Tags, fresh.Notes = map[string]string{}, map[string]string{}
	fresh.FIFO, _ = parseBool(in.Attributes["FifoQueue"])
	if fifo, valid := isFIFOName(name, maxQueueNameLength); fresh.FIFO && (!valid || !fifo) {
		return out, invalidValue.with("The name of a FIFO queue can only include alphanumeric characters, hyphens, or underscores, " +
			"must end with .fifo suffix and be 1 to 80 in length.")
	} else if !valid || fifo != fresh.FIFO {
		return out, invalidValue.with("Can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length")
	}
	if err := cmp.Or(c.applyAttributes(name, &fresh, in.Attributes), addTags(fresh.Tags, in.Tags)); err != nil {
		return out, err
	}
	return queueAddress{c.queueURL(name)}, c.broker.Atomically(0, func(d *queue.Decider) error {
		if existing, err := d.Settings(queue.Queue, name); err == nil {
			return c.compareAttributes(&existing, &fresh, in.Attributes)
		}
		if c.deleted.has(name) {
			return deletedRecently.with("You must wait 60 seconds after deleting a queue before you can create another with the same name.")
		}
		if err := c.checkDeadLetter(d, name, &fresh); err != nil {
			return err
		}
		c.purged.forget(name)
		_, err := d.Create(queue.Queue, name, fresh)
		return err
	})
}

// compareAttributes looks only at the attributes that the request gave.
func (c *call) compareAttributes(existing, wanted *queue.Settings, given map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		get := queueAttributes[name].get
		if name == kmsReusePeriod {
			get = noteOr(name, defaultKMSReusePeriod) // it is hidden while there is no key
		}
		if !sameJSON(get(c, existing), get(c, wanted)) {
			return queueExists.with("A queue already exists with the same name and a different value for attribute %s", name)
		}
	}
	return nil
}

type getQueueURLInput struct {
	QueueName string
	Owner     string `json:"QueueOwnerAWSAccountId" query:"QueueOwnerAWSAccountId"`
}

func (c *call) getQueueURL(in *getQueueURLInput) (out queueAddress, err error) {
	if in.QueueName == "" {
		return out, missing("QueueName")
	}
	if err := cmp.Or(c.key.Check(auth.See, in.QueueName), c.checkOwner(cmp.Or(in.Owner, c.accountID))); err != nil {
		return out, err
	}
	_, err = c.broker.Info(queue.Queue, in.QueueName)
	return queueAddress{c.queueURL(in.QueueName)}, err
}

// describeQueue is for the calls that only read.
func (c *call) describeQueue(in queueAddress) (queue.Info, error) {
	name, err := c.queueName(in, auth.See)
	if err != nil {
		return queue.Info{}, err
	}
	return c.broker.Info(queue.Queue, name)
}

// configureQueue is for the calls that change settings without reaching another queue.
func (c *call) configureQueue(in queueAddress, change func(name string, s *queue.Settings) error) error {
	name, err := c.queueName(in, auth.Admin)
	if err == nil {
		_, err = c.broker.Configure(queue.Queue, name, func(s *queue.Settings) error { return change(name, s) })
	}
	return err
}

func (c *call) deleteQueue(in *queueAddress) error {
	name, err := c.queueName(*in, auth.Admin)
	if err == nil {
		err = c.broker.Drop(queue.Queue, name)
	}
	if err == nil {
		c.deleted.put(strings.Clone(name), struct{}{}, 1)
	}
	return err
}

func (c *call) purgeQueue(in *queueAddress) error {
	name, err := c.queueName(*in, auth.Admin)
	if err != nil {
		return err
	}
	if c.purged.has(name) {
		_, err := c.broker.Info(queue.Queue, name)
		return cmp.Or[error](err, purgedRecently.with("Only one PurgeQueue operation on %s is allowed every 60 seconds.", name))
	}
	if _, err = c.broker.Purge(queue.Queue, name, true); err == nil {
		c.purged.put(strings.Clone(name), struct{}{}, 1)
	}
	return err
}

// ifNotFound replaces the broker's word for a missing name.
func ifNotFound(err, instead error) error {
	if errors.Is(err, queue.ErrNotFound) {
		return instead
	}
	return err
}
