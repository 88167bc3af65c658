package vowqtest

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

const (
	// maxRecorded bounds the memory of a test that sends much and never asks what.
	maxRecorded = 64 << 20
	// messageOverhead is about what a recorded message takes beside its text.
	messageOverhead = 256
)

// Sent returns the messages that were sent to the queue or topic of that name,
// oldest first, whether or not they have been worked since. It sees every client of
// the broker, and an outbox's rows once they are relayed. It does not see SNS, the
// copies that a topic makes, or a schedule's occurrences: [vowq.Queue.Find] shows those.
//
// A send that stored nothing, because of its key or unique value, is left out. So
// is a key that the client made up. The test fails if over 64 MiB were sent in all.
func (b *Broker) Sent(name string) []vowq.Message {
	b.t.Helper()
	b.sends.mu.Lock()
	defer b.sends.mu.Unlock()
	if b.sends.size > maxRecorded {
		b.t.Fatalf("vowqtest: over %d MiB were sent, which is more than is remembered", maxRecorded>>20)
	}
	return slices.Clone(b.sends.byName[name])
}

// Jobs is [Broker.Sent] for the arguments of one kind's jobs.
func Jobs[T any](b *Broker, name string, kind vowq.Kind[T]) []T {
	b.t.Helper()
	var jobs []T
	for _, m := range b.Sent(name) {
		if sentAs := m.Attributes[vowq.KindAttribute]; sentAs != kind.Name && !slices.Contains(kind.Formerly, sentAs) {
			continue
		}
		var args T
		if err := json.Unmarshal(m.Body, &args); err != nil {
			b.t.Fatalf("vowqtest: the arguments of a job of kind %q: %v", kind.Name, err)
		}
		jobs = append(jobs, args)
	}
	return jobs
}

type sendRecord struct {
	mu     sync.Mutex
	byName map[string][]vowq.Message
	size   int
}

func (r *sendRecord) add(name string, messages []queue.Message, sent []queue.Sent) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byName == nil {
		r.byName = map[string][]vowq.Message{}
	}
	for i := range messages {
		if sent[i].Effect == queue.Kept || r.size > maxRecorded {
			continue
		}
		r.size += sizeOf(&messages[i])
		r.byName[name] = append(r.byName[name], copyOf(&messages[i]))
	}
}

func sizeOf(m *queue.Message) int {
	size := messageOverhead + len(m.Body) + len(m.Key) + len(m.Group) + len(m.Unique)
	for _, a := range m.Attributes {
		size += len(a.Name) + len(a.Value)
	}
	return size
}

// ifPending leaves out the default, as a sender does.
var ifPending = map[queue.IfPending]string{queue.Replace: vowq.Replace, queue.Skip: vowq.Skip}

func copyOf(m *queue.Message) vowq.Message {
	sent := vowq.Message{
		Body: bytes.Clone(m.Body), Group: m.Group, Delay: m.Delay, At: m.At,
		Priority: m.Priority, Unique: m.Unique, IfPending: ifPending[m.IfPending], MaxWait: m.MaxWait,
	}
	if !wire.IsGeneratedKey(m.Key) {
		sent.Key = m.Key
	}
	if len(m.Attributes) > 0 {
		sent.Attributes = map[string]string{}
	}
	for _, a := range m.Attributes {
		sent.Attributes[a.Name] = string(a.Value)
	}
	return sent
}
