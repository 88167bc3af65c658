package nsq

import (
	"cmp"
	"errors"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/nsqmap"
	"github.com/vowq/vowq/internal/poll"
	"github.com/vowq/vowq/internal/queue"
)

const (
	// maxGathered is how many messages or settlements a connection gathers
	// before it hands them to the broker.
	maxGathered = 1024
	// hugePublishCount is the number of messages above which only one publish is
	// handled at a time. Bookkeeping for a message takes hundreds of bytes, however
	// short its body is.
	hugePublishCount = 16 << 10
	// maxCountedTopics bounds what /stats remembers of one producer.
	maxCountedTopics = 1024
)

// publishes are a connection's PUB, MPUB and DPUB commands that are not yet answered.
type publishes struct {
	// The messages that are being gathered into one send, all for one topic. Their
	// bodies point into the input. The send is stored or refused as a whole, which
	// is sound because a refusal ends the connection.
	topic    string
	first    string // the name of its first command
	commands int
	messages []queue.Message
	sent     []queue.Sent

	submitted []submission
	failed    bool
}

// A submission is a send that waits for its commit.
type submission struct {
	topic, first       string
	commands, messages int
	commit             broker.Commit
	err                error
}

func (c *conn) pub(cmd command) error {
	if cmd.count < 1 {
		return tooFewArguments("PUB")
	}
	topic, err := c.topicOf("PUB", cmd)
	if err != nil {
		return err
	}
	return c.publishOne("PUB", cmd, topic, 0)
}

func (c *conn) dpub(cmd command) error {
	if cmd.count < 2 {
		return tooFewArguments("DPUB")
	}
	topic, err := c.topicOf("DPUB", cmd)
	if err != nil {
		return err
	}
	delay, ok := parseDigits(cmd.args[1])
	if !ok {
		return refuse("E_INVALID", "DPUB could not parse timeout %.64s", cmd.args[1])
	}
	if limit := c.front.options.MaxReqTimeout.Milliseconds(); delay > limit {
		return refuse("E_INVALID", "DPUB timeout %d out of range 0-%d", delay, limit)
	}
	return c.publishOne("DPUB", cmd, topic, milliseconds(delay))
}

// topicOf checks a publish's topic, and the right to send to it.
func (c *conn) topicOf(name string, cmd command) (string, error) {
	topic := c.publishes.topic
	if topic == "" || string(cmd.args[0]) != topic {
		if topic = string(cmd.args[0]); !nsqmap.ValidName(topic) {
			return "", refuse("E_BAD_TOPIC", "%s topic name %.100q is not valid", name, topic)
		}
	}
	return topic, c.allow(name, topic, "")
}

func (c *conn) publishOne(name string, cmd command, topic string, delay time.Duration) error {
	size, err := c.number(cmd.size)
	switch limit := c.front.options.MaxMsgSize; {
	case err != nil:
		return cutShort(err, "E_BAD_MESSAGE", name, "message body size")
	case size <= 0:
		return refuse("E_BAD_MESSAGE", "%s invalid message body size %d", name, size)
	case size > limit:
		return refuse("E_BAD_MESSAGE", "%s message too big %d > %d", name, size, limit)
	}
	start := cmd.size + numberSize
	if err := c.need(start + size); err != nil {
		return unreadBody(name, err)
	}
	p, err := c.gather(name, topic)
	if err != nil {
		return err
	}
	p.messages = append(p.messages, queue.Message{Body: c.in.data[start : start+size], Delay: delay})
	c.done(start + size)
	return nil
}

func (c *conn) mpub(cmd command) error {
	if cmd.count < 1 {
		return tooFewArguments("MPUB")
	}
	topic, err := c.topicOf("MPUB", cmd)
	if err != nil {
		return err
	}
	// Like nsqd, this never compares the declared size with the contents.
	declared, err := c.number(cmd.size)
	switch limit := c.front.options.MaxBodySize; {
	case err != nil:
		return cutShort(err, "E_BAD_BODY", "MPUB", "body size")
	case declared <= 0:
		return refuse("E_BAD_BODY", "MPUB invalid body size %d", declared)
	case declared > limit:
		return refuse("E_BAD_BODY", "MPUB body too big %d > %d", declared, limit)
	}
	start := cmd.size + numberSize
	list, err := c.front.options.scanList(func(size int) ([]byte, error) {
		err := c.need(start + size)
		if size == numberSize {
			err = cutShort(err, "E_BAD_BODY", "MPUB", "message count")
		}
		return c.in.data[start:], err
	})
	if err != nil {
		return unreadBody("MPUB", err)
	}
	p, err := c.gather("MPUB", topic)
	if err != nil {
		return err
	}
	// A large list goes alone, since with others it could pass the size of one send.
	if list.count > hugePublishCount || len(list.encoded) > queue.MaxSendSize/4 {
		c.front.hugePublish.Lock()
		defer c.front.hugePublish.Unlock()
		defer c.submit()
	}
	p.messages = list.appendTo(p.messages)
	c.done(start + len(list.encoded))
	return nil
}

func unreadBody(name string, err error) error {
	return cutShort(err, "E_BAD_MESSAGE", name, "message body")
}

func publishFailed(name string, err error) error {
	return refuse("E_"+name+"_FAILED", "%s failed %v", name, err)
}

// gather counts one more command into the send, whose messages the caller adds.
func (c *conn) gather(name, topic string) (*publishes, error) {
	p := &c.publishes
	if topic != p.topic || len(p.messages) >= maxGathered {
		if c.submit(); p.commands > 0 {
			return nil, poll.ErrNotReady
		}
	}
	if p.failed { // store nothing that will not be answered
		return nil, c.flush()
	}
	if p.commands == 0 {
		p.topic, p.first = topic, name
	}
	p.commands++
	return p, nil
}

// submit hands the gathered messages to the broker, without waiting for their
// commit. If their topic is missing, a polled connection keeps them for its own
// goroutine: creating a topic may wait for an nsqlookupd, and a loop must not.
func (c *conn) submit() {
	p := &c.publishes
	if p.commands == 0 {
		return
	}
	s := submission{topic: p.topic, first: p.first, commands: p.commands, messages: len(p.messages)}
	if !c.polled {
		p.sent, s.commit, s.err = c.front.submit(c.broker(), p.topic, p.messages, p.sent[:0])
	} else if p.sent, s.commit, s.err = c.front.broker.Submit(queue.Topic, p.topic, p.messages, p.sent[:0]); errors.Is(s.err, queue.ErrNotFound) {
		return
	}
	p.submitted, p.failed = append(p.submitted, s), s.err != nil
	clear(p.messages) // they would pin the input's buffer
	if p.messages, p.commands = p.messages[:0], 0; s.messages > 2*maxGathered {
		p.messages, p.sent = nil, nil
	}
}

// submit creates the topic if it is missing.
func (f *Front) submit(b *broker.Broker, topic string, messages []queue.Message, into []queue.Sent) ([]queue.Sent, broker.Commit, error) {
	const maxTries = 4 // an ephemeral topic can vanish again at once
	for try := 1; ; try++ {
		sent, commit, err := b.Submit(queue.Topic, topic, messages, into)
		if err == nil || try == maxTries || !errors.Is(err, queue.ErrNotFound) {
			return sent, commit, err
		}
		if err := f.ensureTopic(b, topic); err != nil {
			return into, broker.Commit{}, err
		}
	}
}

// writeNow has the submitted sends committed without waiting for other callers.
func (p *publishes) writeNow() (served broker.ServedReceivers) {
	for i := range p.submitted {
		served = append(served, p.submitted[i].commit.WriteNow()...)
	}
	return served
}

// confirm waits for the submitted sends and adds an OK for each of their commands.
func (c *conn) confirm() error {
	p := &c.publishes
	submitted := p.submitted
	p.submitted = p.submitted[:0]
	defer clear(submitted)
	for i := range submitted {
		s := &submitted[i]
		if err := cmp.Or(s.commit.Wait(), s.err); err != nil {
			return publishFailed(s.first, err)
		}
		for range s.commands {
			c.replies = appendFrame(c.replies, responseFrame, "OK")
		}
		c.countPublished(s.topic, s.messages)
	}
	return nil
}

func (c *conn) countPublished(topic string, messages int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.published == nil {
		c.published = map[string]uint64{}
	}
	if len(c.published) < maxCountedTopics || c.published[topic] > 0 {
		c.published[topic] += uint64(messages)
	}
}
