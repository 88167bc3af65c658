package nsq

import (
	"maps"
	"slices"
	"sync"

	"github.com/vowq/vowq/internal/queue"
)

// audiences are the consumers of each channel. Its lock is taken inside the
// broker's, so nothing here may call the broker.
type audiences struct {
	mu     sync.Mutex
	topics map[string]map[string]audience // by topic, then by channel
}

type audience map[*consumer]struct{}

// join reports false if the channel has limit consumers; zero is no limit.
func (a *audiences) join(s *consumer, limit int) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if limit > 0 && len(a.topics[s.topic][s.channel]) >= limit {
		return false
	}
	if a.topics == nil {
		a.topics = map[string]map[string]audience{}
	}
	if a.topics[s.topic] == nil {
		a.topics[s.topic] = map[string]audience{}
	}
	if a.topics[s.topic][s.channel] == nil {
		a.topics[s.topic][s.channel] = audience{}
	}
	a.topics[s.topic][s.channel][s] = struct{}{}
	return true
}

// leave reports whether s was its channel's last consumer.
func (a *audiences) leave(s *consumer) (last bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	members := a.topics[s.topic][s.channel]
	if _, member := members[s]; !member {
		return false
	}
	if delete(members, s); len(members) > 0 {
		return false
	}
	a.remove(s.topic, s.channel)
	return true
}

func (a *audiences) remove(topic, channel string) {
	if delete(a.topics[topic], channel); len(a.topics[topic]) == 0 {
		delete(a.topics, topic)
	}
}

func (a *audiences) of(topic, channel string) []*consumer {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Collect(maps.Keys(a.topics[topic][channel]))
}

// follow frees the slots of an emptied channel's consumers, and disconnects
// those of a deleted channel or topic, so that they subscribe anew.
func (a *audiences) follow(event queue.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if event.Kind == queue.Topic {
		if event.What == queue.Dropped {
			for _, members := range a.topics[event.Name] {
				members.disconnect()
			}
		}
		return
	}
	topic, channel, _ := SplitQueueName(event.Name)
	switch members := a.topics[topic][channel]; event.What {
	case queue.Purged:
		for s := range members {
			s.forget()
		}
	case queue.Dropped:
		members.disconnect()
		a.remove(topic, channel)
	case queue.Created:
	}
}

func (members audience) disconnect() {
	for s := range members {
		go s.conn.hangUp() // closing waits for the socket's reader and writer
	}
}
