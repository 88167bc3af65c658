package nsq

import (
	"context"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/vowq/vowq/internal/nsqmap"
)

// maxLookupds is how many nsqlookupd servers a request to /config may name.
const maxLookupds = 64

// A registrar is the nsqlookupd servers that this node registers with.
type registrar struct {
	mu       sync.Mutex
	lookupds map[string]*lookupd // by TCP address
}

func checkLookupds(addresses []string) error {
	for _, address := range addresses {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return err
		}
	}
	return nil
}

// setLookupds registers with new addresses and leaves those that are not named.
func (f *Front) setLookupds(addresses []string) {
	f.mu.Lock() // keeps Close from waiting before all have started
	defer f.mu.Unlock()
	r := &f.registrar
	r.mu.Lock()
	defer r.mu.Unlock()
	kept := map[string]*lookupd{}
	for _, address := range addresses {
		if l := r.lookupds[address]; l != nil {
			kept[address] = l
		} else if kept[address] == nil && f.closing.Err() == nil {
			ctx, leave := context.WithCancel(f.closing)
			l = &lookupd{front: f, address: address, leave: leave, changed: make(chan struct{}, 1)}
			kept[address] = l
			f.running.Go(func() { l.keepRegistered(ctx) })
		}
	}
	for address, l := range r.lookupds {
		if kept[address] == nil {
			l.leave()
		}
	}
	r.lookupds = kept
}

func (r *registrar) addresses() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	addresses := slices.AppendSeq([]string{}, maps.Keys(r.lookupds))
	slices.Sort(addresses)
	return addresses
}

// poke says that a topic or a queue has come or gone.
func (r *registrar) poke() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.lookupds {
		select {
		case l.changed <- struct{}{}:
		default:
		}
	}
}

// fleetChannels returns the lasting channels that a topic has on other nodes.
func (f *Front) fleetChannels(topic string) []string {
	f.registrar.mu.Lock()
	lookupds := slices.Collect(maps.Values(f.registrar.lookupds))
	f.registrar.mu.Unlock()

	answers := make([][]string, len(lookupds))
	var asking sync.WaitGroup
	for i, l := range lookupds {
		if address := l.httpAddress.Load(); address != nil {
			asking.Go(func() { answers[i] = f.askForChannels(*address, topic) })
		}
	}
	asking.Wait()
	return slices.DeleteFunc(slices.Concat(answers...), func(name string) bool { return !nsqmap.ValidName(name) || nsqmap.IsEphemeral(name) })
}

func (f *Front) askForChannels(address, topic string) []string {
	var answer struct{ Channels []string }
	if err := f.fetchJSON(http.MethodGet, "http://"+address+"/channels", url.Values{"topic": {topic}}, nil, &answer); err != nil {
		f.logger.Warn("cannot ask nsqlookupd for a new topic's channels", "address", address, "topic", topic, "error", err)
	}
	return answer.Channels
}
