package broker

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
)

// Publish is Send through a topic, except that a subscriber with a filter policy
// gets only the messages that match it. It sets each message's Skip.
//
// Policies are parsed and applied outside the lock. So the send goes ahead only
// if they are still the topic's, and otherwise starts again with the new ones.
func (b *Broker) Publish(topic string, messages ...queue.Message) (sent []queue.Sent, err error) {
	prepared := takePrepared()
	defer recyclePrepared(prepared)
	filters := b.filters.get(topic)
	for {
		for i := range messages {
			messages[i].Skip = filters.Unmatched(&messages[i])
		}
		if err := prepared.Prepare(messages, b.wall(time.Now())); err != nil {
			return nil, err
		}
		var version queue.SubscriptionsVersion
		var rules []filter.Rule
		err := b.call(roomToSend(prepared.Size()), func(d *queue.Decider) (err error) {
			if version, err = d.SubscriptionsVersion(topic); err != nil {
				return err
			}
			if version != filters.version { // often the change is to a subscription without a policy
				if rules = filterRules(d, topic); !filters.MadeOf(rules) {
					return errFiltersChanged
				}
			}
			if sent, err = d.Send(queue.Topic, topic, prepared, nil); d.Pending() > 0 {
				b.serveAtSeal()
			}
			return err
		})
		again := errors.Is(err, errFiltersChanged)
		if again {
			if filters.Set, err = filter.NewSet(rules); err != nil {
				return nil, fmt.Errorf("topic %q: %w", topic, err)
			}
		} else if err != nil {
			return nil, err
		}
		if version != filters.version {
			filters.version = version
			b.filters.put(topic, filters)
		}
		if !again {
			b.finishFanOut(topic, sent)
			return sent, nil
		}
	}
}

var errFiltersChanged = errors.New("the topic's filter policies have changed")

// filterRules takes time for each of the topic's subscriptions.
func filterRules(d *queue.Decider, topic string) []filter.Rule {
	info, _ := d.Info(queue.Topic, topic) // a missing topic has no rules
	return filter.RulesOf(info.Subscriptions)
}

// topicFilters are the policies that a topic had at one version of its subscriptions.
type topicFilters struct {
	filter.Set
	version queue.SubscriptionsVersion
}

// maxCachedPolicyBytes bounds the text of the policies that are kept parsed.
// Those of the latest topic are kept even if they are over it.
const maxCachedPolicyBytes = 8 << 20

// A filterCache has the parsed policies of the topics that were last published to.
type filterCache struct {
	mu      sync.Mutex // not the broker's lock
	byTopic *simplelru.LRU[string, topicFilters]
	bytes   int
}

func newFilterCache() *filterCache {
	c := new(filterCache)
	// NewLRU fails only for a size below 1.
	c.byTopic, _ = simplelru.NewLRU(queue.MaxQueues, func(_ string, evicted topicFilters) { c.bytes -= evicted.Size() })
	return c
}

// get returns the zero value, whose version no topic has, if the topic is not cached.
func (c *filterCache) get(topic string) topicFilters {
	c.mu.Lock()
	defer c.mu.Unlock()
	filters, _ := c.byTopic.Get(topic)
	return filters
}

func (c *filterCache) put(topic string, filters topicFilters) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byTopic.Remove(topic)                      // Add would replace it without counting it out
	c.byTopic.Add(strings.Clone(topic), filters) // the name may point into a large request
	c.bytes += filters.Size()
	for c.bytes > maxCachedPolicyBytes && c.byTopic.Len() > 1 {
		c.byTopic.RemoveOldest()
	}
}
