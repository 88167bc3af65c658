package simulation

import (
	"reflect"
	"slices"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// The group limits of the queue "jobs".
const (
	groupRate        = 4
	groupMaxInFlight = 2
	groupMaxMessages = 5
)

// A work is a unique value in its group.
type work struct{ group, unique string }

func (p *promise) work() work { return work{p.group, p.unique} }

// A groupPromise is what holds back a group of the queue "jobs".
type groupPromise struct {
	override, overrideInDoubt queue.GroupOverride
	deliveredAt               time.Time // zero if a crash may have forgotten it
	pausedUntil               time.Time
}

func (m *model) group(name string) *groupPromise {
	if m.groups[name] == nil {
		m.groups[name] = new(groupPromise)
	}
	return m.groups[name]
}

func (g *groupPromise) limits() (rate float64, maxInFlight int) {
	rate, maxInFlight = groupRate, groupMaxInFlight
	if g.override.Rate != nil {
		rate = *g.override.Rate
	}
	if g.override.MaxInFlight != nil {
		maxInFlight = *g.override.MaxInFlight
	}
	return rate, maxInFlight
}

// heldNow is false where the model cannot be sure.
func (p *promise) heldNow() bool {
	return p.queue == "jobs" && !p.released && time.Now().Before(p.hiddenUntil)
}

// checkHold checks a job that is about to be held against those that are.
func (m *model) checkHold(p *promise) {
	_, room := m.group(p.group).limits()
	for _, other := range m.promises {
		if other == p || other.group != p.group || !other.heldNow() {
			continue
		}
		if p.unique != "" && other.unique == p.unique {
			violate("two messages of %v are held together", p.work())
		}
		if room--; room == 0 && p.group != "" {
			violate("group %q passes its cap on messages in flight", p.group)
		}
	}
}

func (m *model) deliveredJob(p *promise) {
	m.checkHold(p)
	g := m.group(p.group)
	if g.override.Paused || time.Now().Before(g.pausedUntil) {
		violate("group %q gets a delivery while it is paused", p.group)
	}
	if rate, _ := g.limits(); p.group != "" && rate > 0 && time.Since(g.deliveredAt).Seconds() < 1/rate {
		violate("group %q passes its rate, %s after its last delivery", p.group, time.Since(g.deliveredAt))
	}
	g.deliveredAt = time.Now()
	delete(m.owed, p.work())
}

// loseTrack follows a call that may or may not have changed a message's hold or time.
func (m *model) loseTrack(k copyKey) {
	m.promises[k].hold = hold{deliveries: m.promises[k].deliveries}
	if before, noted := m.forgettable[k]; noted {
		m.forgettable[k] = hold{deliveries: before.deliveries}
	}
}

func ofWork(jobs []queue.Delivery, of work) []queue.Delivery {
	return slices.DeleteFunc(slices.Clone(jobs), func(d queue.Delivery) bool { return of.unique == "" || of != work{d.Group, d.Unique} })
}

func countGroup(jobs []queue.Delivery, group string) int {
	return len(slices.DeleteFunc(slices.Clone(jobs), func(d queue.Delivery) bool { return d.Group != group }))
}

// expectedEffect is what sending m has to do to a queue that holds jobs.
func expectedEffect(m *queue.Message, jobs []queue.Delivery) (effect queue.Effect, keptBy []queue.ID, replaced []copyKey) {
	for _, d := range ofWork(jobs, work{m.Group, m.Unique}) {
		switch {
		case m.IfPending == queue.Skip, m.IfPending == queue.Keep && d.Deliveries == 0:
			effect, keptBy = queue.Kept, append(keptBy, d.ID)
		case m.IfPending == queue.Replace && d.Status != queue.InFlight:
			effect, replaced = queue.Replaced, append(replaced, copyKey{"jobs", string(d.Body)})
		}
	}
	return effect, keptBy, replaced
}

// auditGroups holds a restarted broker's overrides against the answered ones.
func (w *world) auditGroups() error {
	for _, name := range []string{"a", "b"} {
		info, err := w.broker.Group("jobs", name)
		if err != nil {
			return err
		}
		g := w.group(name)
		if !reflect.DeepEqual(info.Override, g.override) && !reflect.DeepEqual(info.Override, g.overrideInDoubt) {
			violate("group %q has the override %+v, not %+v", name, info.Override, g.override)
		}
		g.override, g.overrideInDoubt = info.Override, info.Override
	}
	return nil
}
