package queue

import (
	"slices"
	"strings"

	"github.com/vowq/vowq/internal/settings"
)

// A topic owns the queues that hold what is on its way to a URL. Such a queue is
// deleted with the topic, and when its subscription is ended. It need not have a
// subscription: until SNS's handshake is done it has none.
//
// What it pushes is signed by the broker, so no right on the queue may get round
// that handshake. Only its owner sets its URL or subscribes it, and while it has no
// subscription it takes only its owner's notices.

// PublishedTopicAttribute is the system attribute of a message that SNS took. It names the
// topic for which the broker signs the message's envelope.
const PublishedTopicAttribute = "sns.Topic"

// OwnerNote is the note of an owned queue that names its topic.
const OwnerNote = "owner"

// OwnedIDLength is that of the id in [OwnedName].
const OwnedIDLength = 16

const ownedInfix = ".http-"

// OwnedName returns the name of a queue that a topic is to own. It starts with the
// topic's, so that the patterns of keys and the order of listings keep the two together.
func OwnedName(topic, id string) string {
	return topic[:min(len(topic), MaxNameLength-len(ownedInfix)-OwnedIDLength)] + ownedInfix + id
}

// An OwnedQueue is one as its topic's Info shows it. Its Notes are shared and must not be changed.
type OwnedQueue struct {
	Name, PushURL string
	Notes         map[string]string
	Subscribed    bool
}

// ShownURL is the push URL with its secrets hidden.
func (o OwnedQueue) ShownURL() string { return settings.ShowURL(o.PushURL) }

func (q *queue) ownedBy(topic *queue) bool { return q.Settings.Notes[OwnerNote] == topic.Name }

// AsOwner runs calls that only the owner of a queue may make.
func (d *Decider) AsOwner(calls func() error) error {
	d.asOwner = true
	defer func() { d.asOwner = false }()
	return calls()
}

// leaveToOwner refuses a call on an owned queue, unless that comes through AsOwner.
func (d *Decider) leaveToOwner(q *queue, consequence string) error {
	if topic := q.Settings.Notes[OwnerNote]; topic != "" && !d.asOwner {
		return refuse(ErrConflict, "queue %q belongs to a URL's subscription to topic %q, %s", q.Name, topic, consequence)
	}
	return nil
}

// checkConfirmed refuses if q is owned and has no subscription.
func (d *Decider) checkConfirmed(q *queue) error {
	if len(q.topics) > 0 {
		return nil
	}
	return d.leaveToOwner(q, "and takes no messages while that is not confirmed")
}

// recipient looks up a queue that messages are to be moved or sent to.
func (d *Decider) recipient(name string) (*queue, error) {
	q, err := d.state.lookup(Queue, name)
	if err == nil {
		err = d.checkConfirmed(q)
	}
	if err != nil {
		return nil, err
	}
	return q, nil
}

// owned returns the queues of a topic, by name.
func (s *State) owned(topic *queue) (list []*queue) {
	if topic.Kind != Topic {
		return nil
	}
	names, prefix := s.names[Queue], OwnedName(topic.Name, "")
	for i, _ := slices.BinarySearch(names, prefix); i < len(names) && strings.HasPrefix(names[i], prefix); i++ {
		if q := s.byName[Queue][names[i]]; q.ownedBy(topic) {
			list = append(list, q)
		}
	}
	return list
}

func (s *State) describeOwned(topic *queue) (list []OwnedQueue) {
	for _, q := range s.owned(topic) {
		_, subscribed := topic.subscriptionOf(q.ID)
		list = append(list, OwnedQueue{q.Name, q.Settings.PushURL, q.Settings.Notes, subscribed})
	}
	return list
}

// CheckRoomToOwn refuses if the topic can own no more queues, or none of that name.
func (d *Decider) CheckRoomToOwn(topic, name string) error {
	if waiting := d.state.orphans[name]; len(waiting) > 0 { // the new queue would adopt them
		return refuse(ErrConflict, "the subscription needs the name of queue %q, which is in use by a subscription to topic %q", name, waiting[0].Name)
	}
	t, err := d.state.lookup(Topic, topic)
	if err == nil && len(d.state.owned(t)) >= MaxOwned {
		return refuse(ErrLimit, "topic %q has %d subscriptions of a URL, which is the limit", topic, MaxOwned)
	}
	return err
}
