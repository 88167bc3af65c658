package queue

import (
	"slices"
	"time"

	"github.com/vowq/vowq/internal/measure"
)

// Bounds on what [Decider.Signs] looks at in one queue.
const (
	examinedHolds        = 16
	examinedGroups       = 16 // the largest
	examinedPausedGroups = 64
	namedCulprits        = 8
)

// Signs are what a diagnosis of one queue or topic goes by. They share nothing
// that changes, so they can be read without the lock.
type Signs struct {
	Kind     Kind
	Name     string
	Settings Settings

	Ready, InFlight, Delayed, Exhausted int
	OldestAge                           time.Duration
	EverReleased                        bool

	// Now and the times in Flows count from the term's start.
	Now     time.Duration
	Flows   [FlowKinds]measure.Flow
	Watched time.Duration // how far back the flows could reach
	Climb   measure.Climb // of what is ready or in flight

	Waiting time.Duration // how long the first ready message has waited
	Busy    time.Duration // for how long it has had work without a break or a pause
	// Offers says that a receive would get a message if the queue's rate allowed it,
	// and Unclaimed for how long one would have got one, and none came.
	Offers    bool
	Unclaimed time.Duration

	LongestHold          time.Duration // among the first messages in flight
	UsualRun, LongestRun time.Duration // of work that succeeded; zero if none has

	Full Fullness

	Push             *PushInfo // nil unless it pushes
	FailingEndpoints int

	UngroupedPause time.Duration // what is left of it
	PausedGroups   GroupsHeld
	LimitedGroups  GroupsHeld // by a rate or a cap on messages in flight
	GroupsNeed     float64    // the seconds that the slowest large group takes at its rate

	DeadLetterMissing bool
	Feeders           Culprits  // whose dead-letter queue it is
	Redrive           *Redrive  // the latest
	RedriveLeftSome   bool      // a message from before it is still ready
	RefusedSchedules  int       // that send to it
	RefusedSchedule   *Schedule // the first of them

	Subscriptions   int
	MissingQueues   Culprits
	Discarding      Culprits // the queues of URLs whose latest failures have cost messages
	FullSubscribers Culprits
	FullSubscriber  Fullness // the first one's

	// The broker fills these in.
	Receivers int
	DiskFull  bool
}

// Culprits are how many there are, and the names of the first few.
type Culprits struct {
	Count int
	Names []string
}

func (c *Culprits) add(name string) {
	if c.Count++; len(c.Names) < namedCulprits {
		c.Names = append(c.Names, name)
	}
}

// GroupsHeld are the groups that have a message to deliver, and may not.
type GroupsHeld struct {
	Count   int
	Ready   int       // in those that were looked at
	Largest GroupInfo // of those; it has no name if there were none
	// Its limits, and what is left of a pause that a release began.
	Rate        float64
	MaxInFlight int
	Pause       time.Duration
}

// Signs fills s, and returns roughly how many queues and groups it looked at. It
// returns zero if there is no such queue or topic.
func (d *Decider) Signs(kind Kind, name string, s *Signs) (work int) {
	q := d.state.byName[kind][name]
	if q == nil {
		return 0
	}
	t, now := &q.traffic, d.watched()
	*s = Signs{
		Kind: kind, Name: name, Settings: q.Settings,
		Ready: q.count(Ready), InFlight: q.count(InFlight), Delayed: q.count(Delayed), Exhausted: q.parked.size,
		OldestAge: max(0, d.Now.Sub(q.oldest())), EverReleased: q.Counts.Released > 0,
		Now: now, Watched: now - t.since, Busy: t.busy.length(now), Climb: t.climb,
		UsualRun: t.runs.usual, LongestRun: max(t.runs.longest, t.runs.longestBefore),
		Full: d.fullness(q),
	}
	if work = 1; t.flows != nil {
		for kind, flow := range t.flows {
			s.Flows[kind] = flow.Clone()
		}
		work += 4
	}
	if refused := d.state.refused[scheduleTarget{kind, name}]; refused != nil {
		s.RefusedSchedules = len(refused)
		s.RefusedSchedule, _ = d.Schedule(refused[0])
	}
	d.messageSigns(q, s)
	if kind == Topic {
		d.subscriberSigns(q, s)
		return work + s.Subscriptions
	}
	if q.pushes() {
		var info Info
		d.describePush(q, &info)
		s.Push, s.FailingEndpoints = info.Push, info.FailingEndpoints
	}
	sources := d.state.sources[name]
	s.Feeders = Culprits{len(sources), slices.Clone(sources[:min(len(sources), namedCulprits)])}
	s.DeadLetterMissing = q.Settings.DeadLetter != "" && d.state.byName[Queue][q.Settings.DeadLetter] == nil
	if len(q.Redrives) > 0 {
		s.Redrive = new(q.Redrives[0])
	}
	return work + min(s.InFlight, examinedHolds)/4 + d.groupSigns(q, s)
}

func (d *Decider) messageSigns(q *queue, s *Signs) {
	t := &q.traffic
	if s.Ready > 0 {
		q.walk(Ready, 0, func(m *tracked) bool {
			s.RedriveLeftSome = len(q.Redrives) > 0 && m.seq < q.Redrives[0].Before
			// A message that is retried is older than its wait.
			if s.Waiting = max(0, d.Now.Sub(m.born)); t.ready.since > 0 {
				s.Waiting = min(s.Waiting, t.ready.length(s.Now))
			}
			return false
		})
		s.Offers = q.offers(d.Now)
	}
	if s.Offers {
		s.Unclaimed = min(t.offered.length(s.Now), s.Flows[FlowDelivered].Silence(s.Now))
		if rate := q.Settings.Rate; rate > 0 {
			s.Unclaimed = max(0, min(s.Unclaimed, d.Now.Sub(q.PacedAt+slotLength(rate))))
		}
	}
	if left := examinedHolds; s.InFlight > 0 {
		q.walk(InFlight, 0, func(m *tracked) bool {
			if held, known := q.sinceDelivery(m, d.Now); known {
				s.LongestHold = max(s.LongestHold, held)
			}
			left--
			return left > 0
		})
	}
}

func (d *Decider) groupSigns(q *queue, s *Signs) (work int) {
	if until := q.timesOf(0).pausedUntil; until > d.Now {
		s.UngroupedPause = until.Sub(d.Now)
	}
	s.PausedGroups.Count, s.LimitedGroups.Count = q.pausedGroups.size, q.limitedGroups-q.pausedGroups.size
	for number := range q.pausedGroups.all().keys {
		if work++; work > examinedPausedGroups {
			break
		}
		d.addHeld(&s.PausedGroups, q, q.group(number))
	}
	if q.Settings.GroupRate == 0 && q.Settings.GroupMaxInFlight == 0 && q.overrides.size == 0 {
		return work
	}
	left := examinedGroups
	for _, hash := range q.bySize.all().keys {
		g := q.byHash[hash]
		if g.limited && !g.paused {
			d.addHeld(&s.LimitedGroups, q, g)
		}
		if rate := q.limitsOf(g).rate; rate > 0 && !g.paused {
			s.GroupsNeed = max(s.GroupsNeed, float64(g.counts[Ready])/rate)
		}
		if left--; left == 0 {
			break
		}
	}
	return work + examinedGroups - left
}

func (d *Decider) addHeld(held *GroupsHeld, q *queue, g *group) {
	ready := int(g.counts[Ready])
	if held.Ready += ready; ready > held.Largest.Ready {
		limits := q.limitsOf(g)
		held.Largest, held.Rate, held.MaxInFlight = d.describeGroup(q, q.labelOf(g.number)), limits.rate, limits.maxInFlight
		held.Pause = max(0, q.timesOf(g.hash).pausedUntil.Sub(d.Now))
	}
}

func (d *Decider) subscriberSigns(topic *queue, s *Signs) {
	s.Subscriptions = len(topic.Subscriptions) + len(topic.Orphans)
	for i := range topic.Orphans {
		s.MissingQueues.add(topic.Orphans[i].Name)
	}
	for i := range topic.Subscriptions {
		q := d.state.byID[topic.Subscriptions[i].Queue]
		if q.pusher != nil && q.pusher.shared.discarded > 0 {
			s.Discarding.add(q.Name)
		}
		if topic.Settings.Paused { // it keeps what it is sent
			continue
		}
		// A group's cap is in a topic's way only if the topic carries that group, which a refusal shows.
		if full := d.fullness(q); full.Setting != "" && (full.Group == "" || d.refusedLately(q, refusalMemory) != nil) {
			if s.FullSubscribers.add(q.Name); s.FullSubscribers.Count == 1 {
				s.FullSubscriber = full
			}
		}
	}
}
