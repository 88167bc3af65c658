package nsq

import (
	"maps"
	"slices"
	"sync"
)

// consumerIndex finds the consumers of a channel, by the name of its queue.
type consumerIndex struct {
	mu      sync.Mutex
	byQueue map[string]map[*consumer]struct{}
}

func (x *consumerIndex) add(s *consumer) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.byQueue[s.queue] == nil {
		x.byQueue[s.queue] = map[*consumer]struct{}{}
	}
	x.byQueue[s.queue][s] = struct{}{}
}

func (x *consumerIndex) remove(s *consumer) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if delete(x.byQueue[s.queue], s); len(x.byQueue[s.queue]) == 0 {
		delete(x.byQueue, s.queue)
	}
}

// of leaves out those who are about to be disconnected: their channel was
// deleted, and a queue that has its name is another.
func (x *consumerIndex) of(queueName string) []*consumer {
	x.mu.Lock()
	defer x.mu.Unlock()
	all := slices.Collect(maps.Keys(x.byQueue[queueName]))
	return slices.DeleteFunc(all, func(s *consumer) bool { return s.joined.Context().Err() != nil })
}
