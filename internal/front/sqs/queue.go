package sqs

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

const (
	maxQueueNameLength = 80
	defaultRetention   = 4 * 24 * time.Hour
	maxInFlight        = 120_000
)

type createQueueInput struct {
	QueueName  string
	Attributes map[string]string `query:"Attribute,Name,Value"`
	Tags       map[string]string `json:"tags" query:"Tag|Tags,Key,Value"`
}

func (c call) createQueue(in *createQueueInput) (out queueAddress, err error) {
	name := in.QueueName
	if c.onQueuePath() {
		return out, c.WrongAction()
	}
	if name == "" {
		return out, aws.Missing("QueueName")
	}
	if err := c.Key.Check(auth.Admin, name); err != nil {
		return out, err
	}
	fresh := queue.DefaultSettings()
	fresh.Retention, fresh.MaxInFlight = defaultRetention, maxInFlight
	fresh.Tags, fresh.Notes = map[string]string{}, map[string]string{}
	fresh.FIFO, _ = aws.ParseBool(in.Attributes["FifoQueue"])
	if fifo, valid := aws.ParseName(name, maxQueueNameLength); fresh.FIFO && (!valid || !fifo) {
		return out, aws.InvalidValue.With("The name of a FIFO queue can only include alphanumeric characters, hyphens, or underscores, " +
			"must end with .fifo suffix and be 1 to 80 in length.")
	} else if !valid || fifo != fresh.FIFO {
		return out, aws.InvalidValue.With("Can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length")
	}
	if err := cmp.Or(c.applyAttributes(name, &fresh, in.Attributes), aws.AddTags(fresh.Tags, in.Tags)); err != nil {
		return out, err
	}
	existing, created, err := c.createUnlessExists(name, &fresh)
	if err == nil && !created {
		err = c.compareAttributes(&existing.Settings, &fresh, in.Attributes)
	}
	return queueAddress{c.queueURL(name)}, err
}

// createUnlessExists makes the checks that apply only to a new queue, and creates it.
func (c call) createUnlessExists(name string, s *queue.Settings) (info queue.Info, created bool, err error) {
	if _, err := c.broker.Settings(queue.Queue, name); err == nil {
		// Unlike Settings, Info waits until the queue's creation is committed.
		if info, err := c.broker.Info(queue.Queue, name); !errors.Is(err, queue.ErrNotFound) {
			return info, false, err
		}
	}
	if c.deleted.active(name) {
		return info, false, deletedRecently.With("You must wait 60 seconds after deleting a queue before you can create another with the same name.")
	}
	if err := c.checkDeadLetterAllows(name, s); err != nil {
		return info, false, err
	}
	if info, created, err = c.broker.Create(queue.Queue, name, *s, broker.SameKindDeadLetter); created {
		c.purged.end(name)
	}
	return info, created, c.ifWrongKind(err, s)
}

// compareAttributes refuses to create a queue that exists with other values for
// the attributes that the request gave.
func (c call) compareAttributes(existing, wanted *queue.Settings, given map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		get := queueAttributes[name].get
		if name == kmsReusePeriod {
			get = noteOr(name, defaultKMSReusePeriod) // it is hidden while there is no key
		}
		if !aws.SameJSON(get(c, existing), get(c, wanted)) {
			return queueExists.With("A queue already exists with the same name and a different value for attribute %s", name)
		}
	}
	return nil
}

type getQueueURLInput struct {
	QueueName string
	Owner     string `json:"QueueOwnerAWSAccountId" query:"QueueOwnerAWSAccountId"`
}

func (c call) getQueueURL(in *getQueueURLInput) (out queueAddress, err error) {
	if in.QueueName == "" {
		return out, aws.Missing("QueueName")
	}
	if err := cmp.Or(c.Key.Check(auth.See, in.QueueName), c.checkOwner(cmp.Or(in.Owner, c.AccountID))); err != nil {
		return out, err
	}
	_, err = c.broker.Info(queue.Queue, in.QueueName)
	return queueAddress{c.queueURL(in.QueueName)}, err
}

// describeQueue checks that the caller may see a queue, and describes it.
func (c call) describeQueue(in queueAddress) (queue.Info, error) {
	name, err := c.queueName(in, auth.See)
	if err != nil {
		return queue.Info{}, err
	}
	return c.broker.Info(queue.Queue, name)
}

// configureQueue checks that the caller may administer a queue, and changes its settings.
func (c call) configureQueue(in queueAddress, change func(name string, s *queue.Settings) error) error {
	name, err := c.queueName(in, auth.Admin)
	if err == nil {
		_, err = c.broker.Configure(queue.Queue, name, func(s *queue.Settings) error { return change(name, s) })
	}
	return err
}

func (c call) deleteQueue(in *queueAddress) error {
	name, err := c.queueName(*in, auth.Admin)
	if err == nil {
		err = c.broker.Drop(queue.Queue, name)
	}
	if err == nil {
		c.deleted.start(name)
	}
	return err
}

func (c call) purgeQueue(in *queueAddress) error {
	name, err := c.queueName(*in, auth.Admin)
	if err != nil {
		return err
	}
	if c.purged.active(name) {
		_, err := c.broker.Info(queue.Queue, name)
		return cmp.Or[error](err, purgedRecently.With("Only one PurgeQueue operation on %s is allowed every 60 seconds.", name))
	}
	if _, err = c.broker.Purge(queue.Queue, name, true); err == nil {
		c.purged.start(name)
	}
	return err
}
