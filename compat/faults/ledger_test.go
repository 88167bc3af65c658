package faults_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A ledger holds the broker to its answers. A body is its serial number and a
// filling that follows from it, so that only a few bytes are kept of each.
type ledger struct {
	t *testing.T
	// abandonOneIn makes consumers leave some messages to come again; 0 means none.
	abandonOneIn int

	mu       sync.Mutex
	entries  []entry
	serialOf map[string]int // by queue and id
	latest   map[string]int // by FIFO queue: the highest serial number delivered

	answered, answeredBytes, deliveries int
}

type entry struct {
	queue, id         string
	size              int
	answered, deleted bool
}

func newLedger(t *testing.T) *ledger {
	return &ledger{t: t, serialOf: map[string]int{}, latest: map[string]int{}}
}

func bodyOf(serial, size int) string {
	word := strconv.Itoa(serial) + " "
	return strings.Repeat(word, size/len(word)+1)[:max(size, len(word))]
}

func serialIn(body string) int {
	word, _, _ := strings.Cut(body, " ")
	serial, _ := strconv.Atoi(word) // comparing the whole body tells
	return serial
}

// send sends new messages through a front, and notes its answer.
func (l *ledger) send(ctx context.Context, f front, count, size int) error {
	l.mu.Lock()
	first := len(l.entries)
	for range count {
		l.entries = append(l.entries, entry{queue: f.queue, size: size})
	}
	l.mu.Unlock()
	bodies := make([]string, count)
	for i := range bodies {
		bodies[i] = bodyOf(first+i, size)
	}
	if err := f.send(ctx, bodies); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range count {
		l.entries[first+i].answered = true
	}
	l.answered, l.answeredBytes = l.answered+count, l.answeredBytes+count*size
	return nil
}

func (l *ledger) delivered(queue, id, body string) (finish bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.admit(queue, id, body); err != nil {
		l.t.Errorf("%s delivered message %s, %.20q: %v", queue, id, body, err)
	}
	l.deliveries++
	return l.abandonOneIn == 0 || rand.IntN(l.abandonOneIn) > 0 || strings.HasSuffix(queue, ".fifo")
}

// admit relies on each queue having one consumer, and a FIFO queue one sender.
func (l *ledger) admit(queue, id, body string) error {
	serial := serialIn(body)
	if serial >= len(l.entries) || l.entries[serial].queue != queue || body != bodyOf(serial, l.entries[serial].size) {
		return fmt.Errorf("nobody sent it those %d bytes", len(body))
	}
	e := &l.entries[serial]
	other, idUsed := l.serialOf[queue+id]
	switch {
	case e.deleted:
		return errors.New("its delete had been answered")
	case e.id != "" && e.id != id:
		return fmt.Errorf("it is also stored as %s", e.id)
	case idUsed && other != serial:
		return fmt.Errorf("the id is also that of message %d", other)
	case strings.HasSuffix(queue, ".fifo") && e.id == "" && serial < l.latest[queue]:
		return fmt.Errorf("message %d overtook it", l.latest[queue])
	}
	e.id, l.serialOf[queue+id], l.latest[queue] = id, serial, max(serial, l.latest[queue])
	return nil
}

func (l *ledger) deleted(_, body string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries[serialIn(body)].deleted = true
}

// expectNothingLost is for when every queue has been drained.
func (l *ledger) expectNothingLost(fronts ...front) {
	l.t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	answered, lost := map[string]int{}, map[string]int{}
	distinct := 0
	for _, e := range l.entries {
		if e.answered {
			answered[e.queue]++
		}
		if e.id != "" {
			distinct++
		} else if e.answered {
			lost[e.queue]++
		}
	}
	for _, f := range fronts {
		if answered[f.queue] == 0 {
			l.t.Errorf("no send to %s was answered", f.queue)
		}
	}
	if len(lost) > 0 {
		l.t.Errorf("answered and never delivered: %v", lost)
	}
	l.t.Logf("%d messages of %d MiB answered %v; %d more delivered whose send had no answer; %d deliveries repeated",
		l.answered, l.answeredBytes>>20, answered, distinct-l.answered, l.deliveries-distinct)
}
