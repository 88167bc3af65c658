package queue

import (
	"slices"
	"strings"

	"github.com/vowq/vowq/internal/settings"
)

// A topic owns the queues that hold what is on its way to a URL. Such a queue is
// deleted with the topic, and when its subscription is ended. It need not have a
// subscription: until SNS's handshake is done it has none.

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

// CheckRoomToOwn refuses if the topic can own no more queues.
func (d *Decider) CheckRoomToOwn(topic string) error {
	t, err := d.state.lookup(Topic, topic)
	if err == nil && len(d.state.owned(t)) >= MaxOwned {
		return refuse(ErrLimit, "topic %q has %d subscriptions of a URL, which is the limit", topic, MaxOwned)
	}
	return err
}
