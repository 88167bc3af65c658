package nsq

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/auth"

	"github.com/vowq/vowq/internal/queue"
)

// tombstoneLifetime is how long a tombstone hides this node from a topic's lookups.
const tombstoneLifetime = 45 * time.Second

// A producer is, in the lookup API's words, a node that has a topic.
type producer struct {
	RemoteAddress    string `json:"remote_address"`
	Hostname         string `json:"hostname"`
	BroadcastAddress string `json:"broadcast_address"`
	TCPPort          int    `json:"tcp_port"`
	HTTPPort         int    `json:"http_port"`
	Version          string `json:"version"`
}

// self describes this node to someone who has reached its HTTP port as
// reachedAs, which is empty if nobody is asking. Unless the options say
// otherwise, what worked for that port is the best guess for the TCP port.
func (f *Front) self(reachedAs string) producer {
	o := &f.options
	hostname, _ := os.Hostname() // without one, the broadcast address has to be set
	host, httpPort := hostOf(reachedAs), int(cmp.Or(o.HTTPAddress.Port(), o.HTTPSAddress.Port()))
	if _, port, err := net.SplitHostPort(reachedAs); err == nil && o.BroadcastAddress == "" && !o.HTTPSAddress.IsValid() {
		httpPort, _ = strconv.Atoi(port) // net/http has checked the Host header
	}
	bound := o.TCPAddress.Addr()
	if bound.IsValid() && !bound.IsUnspecified() && (host == "" || bound != o.HTTPAddress.Addr()) {
		host = bound.String()
	}
	p := producer{
		Hostname: hostname, BroadcastAddress: cmp.Or(o.BroadcastAddress, host, hostname), Version: protocolVersion,
		TCPPort: cmp.Or(o.BroadcastTCPPort, int(o.TCPAddress.Port())), HTTPPort: cmp.Or(o.BroadcastHTTPPort, httpPort),
	}
	p.RemoteAddress = net.JoinHostPort(p.BroadcastAddress, strconv.Itoa(p.TCPPort))
	return p
}

// channelNames lists the channels of the request's topic that its key may see.
func (f *Front) channelNames(r *request) (topic string, names []string, err error) {
	names = []string{} // clients need [] for none
	if topic, err = r.argument("topic"); err != nil {
		return topic, names, err
	}
	if err := r.key.Check(auth.See, topic); err != nil {
		return topic, names, err
	}
	listed, err := f.listedTopic(topic)
	if err != nil {
		return topic, names, err
	}
	for _, channel := range listed.channels {
		if r.sees(channel.Name) {
			names = append(names, channel.channel)
		}
	}
	return topic, names, nil
}

func (f *Front) lookup(r *request) (any, error) {
	topic, channels, err := f.channelNames(r)
	producers := []producer{}
	if self := f.self(r.Host); self.TCPPort != 0 && !f.tombstones.has(topic) {
		producers = append(producers, self)
	}
	return map[string]any{"channels": channels, "producers": producers}, err
}

func (f *Front) channels(r *request) (any, error) {
	_, channels, err := f.channelNames(r)
	if errors.Is(err, errNoTopic) {
		err = nil
	}
	return map[string]any{"channels": channels}, err
}

func (f *Front) topicNames(r *request) ([]string, error) {
	topics, err := f.catalog("")
	names := []string{}
	for i := range topics {
		if name := topics[i].Name; r.sees(name) {
			names = append(names, name)
		}
	}
	return names, err
}

func (f *Front) topics(r *request) (any, error) {
	names, err := f.topicNames(r)
	return map[string]any{"topics": names}, err
}

func (f *Front) nodes(r *request) (any, error) {
	type node struct {
		producer
		Topics     []string `json:"topics"`
		Tombstones []bool   `json:"tombstones"`
	}
	names, err := f.topicNames(r)
	self := node{f.self(r.Host), names, make([]bool, len(names))}
	for i, name := range names {
		self.Tombstones[i] = f.tombstones.has(name)
	}
	return map[string]any{"producers": []node{self}}, err
}

func (f *Front) tombstone(r *request) (any, error) {
	topic, badTopic := r.topicToManage()
	node, badNode := r.argument("node")
	if err := cmp.Or(badTopic, badNode); err != nil {
		return nil, err
	}
	self := f.self(r.Host)
	if _, err := f.listedTopic(topic); err == nil && node == net.JoinHostPort(self.BroadcastAddress, strconv.Itoa(self.HTTPPort)) {
		f.tombstones.set(topic)
		r.broker.Record(queue.Report{Action: "tombstone", Subject: queue.Topic.String(), Name: topic})
	}
	return nil, nil
}

// tombstones are when each topic was tombstoned.
type tombstones struct {
	mu    sync.Mutex
	since map[string]time.Time
}

func (t *tombstones) set(topic string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.since == nil {
		t.since = map[string]time.Time{}
	}
	maps.DeleteFunc(t.since, func(_ string, since time.Time) bool { return time.Since(since) >= tombstoneLifetime })
	t.since[topic] = time.Now()
}

func (t *tombstones) has(topic string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Since(t.since[topic]) < tombstoneLifetime
}
