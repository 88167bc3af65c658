package simulation

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// A home is where a message must be exactly once. It is one queue, except that
// "worn" and "jobs" include their dead-letter queues, and "kept" the topic that feeds it.
var homes = map[string]string{
	"plain": "plain", "fifo": "fifo", "left": "left", "right": "right", "brief": "brief",
	"worn": "worn", "dead": "worn", "kept": "kept", "jobs": "jobs", "rejects": "jobs", "ranked": "ranked",
}

// A copyKey names one home's copy of a message. Every body is unique.
type copyKey struct{ home, body string }

// A promise is what the broker owes about one copy.
type promise struct {
	id       queue.ID // zero until an OK or an audit tells it
	order    int
	group    string
	unique   string
	priority int
	expires  time.Time // when retention may take it, or zero
	hold

	// The last two receipts that were seen, whether or not a crash forgot them.
	latest, replaced *queue.Receipt
}

// A hold is a promise's part that deliveries change.
type hold struct {
	queue       string // where it was delivered
	hiddenUntil time.Time
	deliveries  uint32
	receipt     *queue.Receipt
	received    time.Time
	released    bool // or may have been
}

// A change is what a call does if it takes effect: all of it or none.
type change struct {
	adds    map[copyKey]*promise
	removes []copyKey
	key     string // that a send brings
}

type keyUse struct {
	id queue.ID
	at time.Time
}

type model struct {
	promises    map[copyKey]*promise
	doubt       change           // of the call that the crash cut off
	forgettable map[copyKey]hold // before deliveries that may not be committed yet
	keys        map[string]keyUse
	ids         map[queue.ID]string
	tags        [2]string // the answered value, and the one in doubt
	groups      map[string]*groupPromise
	owed        map[work]bool // a send with keep or replace has had no run begin after it
}

func newModel() model {
	return model{
		promises: map[copyKey]*promise{}, forgettable: map[copyKey]hold{}, keys: map[string]keyUse{}, ids: map[queue.ID]string{},
		groups: map[string]*groupPromise{}, owed: map[work]bool{},
	}
}

// A violation is a broken promise. It travels by panic.
type violation string

func violate(format string, args ...any) { panic(violation(fmt.Sprintf(format, args...))) }

func (m *model) apply(c change) {
	maps.Copy(m.promises, c.adds)
	for _, k := range c.removes {
		delete(m.promises, k)
	}
}

func (m *model) claimID(id queue.ID, body string) {
	if other, used := m.ids[id]; used && other != body {
		violate("id %s was given to %.20q and again to %.20q", id, other, body)
	}
	m.ids[id] = body
}

// inHome lists a home's copies in the order of sending.
func (m *model) inHome(home string) (keys []copyKey) {
	for k := range m.promises {
		if k.home == home {
			keys = append(keys, k)
		}
	}
	slices.SortFunc(keys, func(a, b copyKey) int { return m.promises[a].order - m.promises[b].order })
	return keys
}

// delivered checks a delivery, and notes its hold.
func (m *model) delivered(name string, d *queue.Delivery, visibility time.Duration, batch map[copyKey]bool) {
	k := copyKey{homes[name], string(d.Body)}
	p := m.promises[k]
	switch {
	case p == nil:
		violate("%.20q came from %s, but was deleted or never sent", d.Body, name)
	case p.id != d.ID:
		violate("%.20q has id %s, not %s", d.Body, d.ID, p.id)
	case time.Now().Before(p.hiddenUntil):
		violate("%.20q came from %s %s early", d.Body, name, time.Until(p.hiddenUntil))
	case d.Deliveries <= p.deliveries && d.Redrives == 0:
		violate("%.20q has %d deliveries after %d", d.Body, d.Deliveries, p.deliveries)
	}
	if name == "jobs" {
		m.deliveredJob(p)
	}
	if name == "fifo" {
		for _, earlier := range m.inHome(k.home) {
			if q := m.promises[earlier]; q.order < p.order && q.group == p.group && !batch[earlier] {
				violate("%.20q overtook %.20q", d.Body, earlier.body)
			}
		}
	} else if _, noted := m.forgettable[k]; !noted && p.unique == "" {
		m.forgettable[k] = p.hold
	}
	batch[k] = true
	p.hold = hold{name, time.Now().Add(visibility), d.Deliveries, &d.Receipt, time.Now(), false}
	p.latest, p.replaced = &d.Receipt, p.latest
}

// unsettle gives up on the receipts of a home where a delivery may have been
// made that the model has not seen.
func (m *model) unsettle(home string) {
	for _, k := range m.inHome(home) {
		m.promises[k].receipt = nil
	}
}

// audit holds what a restarted broker has against what was promised.
func (m *model) audit(found map[copyKey]queue.Delivery) {
	for k, before := range m.forgettable {
		if p := m.promises[k]; p != nil {
			p.hold = hold{hiddenUntil: before.hiddenUntil, deliveries: before.deliveries}
			if k.home == "jobs" {
				m.group(p.group).deliveredAt = time.Time{}
			}
		}
	}
	clear(m.forgettable)
	m.resolveDoubt(found)
	for k, p := range m.promises {
		d, there := found[k]
		switch {
		case !there && p.mayHaveExpired():
			delete(m.promises, k)
			continue
		case !there:
			violate("%.20q is lost from %s", k.body, k.home)
		case p.id != 0 && p.id != d.ID:
			violate("%.20q has id %s, not %s", k.body, d.ID, p.id)
		case d.Priority != p.priority:
			violate("%.20q has priority %d, not %d", k.body, d.Priority, p.priority)
		case d.Status == queue.Ready && d.Until.IsZero() && time.Now().Before(p.hiddenUntil):
			violate("%.20q is ready in %s %s early", k.body, k.home, time.Until(p.hiddenUntil))
		case d.Deliveries < p.deliveries && d.Redrives == 0:
			violate("%.20q has %d deliveries after %d", k.body, d.Deliveries, p.deliveries)
		}
		p.id = d.ID
		m.claimID(d.ID, k.body)
	}
	for k := range found {
		if m.promises[k] == nil {
			violate("%.20q is in %s, but was deleted or never sent", k.body, k.home)
		}
	}
}

func (p *promise) mayHaveExpired() bool { return !p.expires.IsZero() && !time.Now().Before(p.expires) }

// resolveDoubt takes the cut-off call as done if any of it shows. The audit
// then demands all of it.
func (m *model) resolveDoubt(found map[copyKey]queue.Delivery) {
	c, done := m.doubt, false
	m.doubt = change{}
	for k := range c.adds {
		_, there := found[k]
		done = done || there
	}
	for _, k := range c.removes {
		_, there := found[k]
		done = done || !there && !m.promises[k].mayHaveExpired()
	}
	if done {
		m.apply(c)
	}
	if _, known := m.keys[c.key]; done && c.key != "" && !known {
		m.keys[c.key] = keyUse{} // in use, but since an unknown time
	}
}
