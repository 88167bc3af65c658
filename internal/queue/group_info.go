package queue

import (
	"cmp"
	"fmt"
	"time"
)

// GroupInfo describes one group of a queue at one moment.
type GroupInfo struct {
	Name                     string
	Ready, InFlight, Delayed int
	OldestAge                time.Duration // since the oldest message that is up next first was ready
	WaitingFor               Wait
	PausedUntil              time.Time     // by a release; zero if it is not
	Override                 GroupOverride // with its secrets hidden
	Push                     *EndpointInfo // if it has a push URL of its own, or the queue's has told it 410
}

// Group describes a group, which need not have messages.
func (d *Decider) Group(name, group string) (GroupInfo, error) {
	q, err := d.open(Queue, name)
	if err = cmp.Or(err, checkGroupName(group)); err != nil {
		return GroupInfo{}, err
	}
	return d.describeGroup(q, groupLabel{groupHash(group), group}), nil
}

const groupPageFormat = "%08x%016x"

// Groups lists a page of a queue's groups, the largest first, and last the
// empty ones that have an override. next is empty at the end, and otherwise is
// the after of the next page. A group whose size changes meanwhile may be missed
// or come twice.
func (d *Decider) Groups(name, after string, limit int) (list []GroupInfo, next string, err error) {
	q, err := d.open(Queue, name)
	if err != nil {
		return nil, "", err
	}
	var order, from uint64
	if _, err := fmt.Sscanf(after, groupPageFormat, &order, &from); after != "" && err != nil {
		return nil, "", refuse(ErrInvalid, "after is the next of the page before, not %.40q", after)
	}
	if limit < 1 || limit > MaxGroupPage {
		return nil, "", refuse(ErrInvalid, "a page has 1 to %d groups, not %d", MaxGroupPage, limit)
	}
	for order, hash := range q.bySize.from(order, from).keys {
		if len(list) == limit {
			return list, fmt.Sprintf(groupPageFormat, order, hash), nil
		}
		list = append(list, d.describeGroup(q, q.labelOf(q.byHash[hash].number)))
	}
	if order != sizeOrder(0) {
		from = 0
	}
	overrides := q.overrides.from(from, 0)
	for left := maxStep; ; left-- {
		switch hash, _, o := overrides.next(); {
		case o == nil:
			return list, "", nil
		case q.byHash[hash] != nil && left > 0:
		case len(list) == limit || left == 0:
			return list, fmt.Sprintf(groupPageFormat, sizeOrder(0), hash), nil
		default:
			list = append(list, d.describeGroup(q, groupLabel{hash, (*o).Name}))
		}
	}
}

func (d *Decider) describeGroup(q *queue, label groupLabel) GroupInfo {
	info := GroupInfo{Name: label.name, Override: q.overrideOf(label.hash).Shown(), Push: d.describeGroupPush(q, label)}
	if until := q.timesOf(label.hash).pausedUntil; until > d.Now {
		info.PausedUntil = d.onWall(until)
	}
	g := q.byHash[label.hash]
	if g == nil {
		return info
	}
	info.Ready, info.InFlight, info.Delayed = int(g.counts[Ready]), int(g.counts[InFlight]), int(g.counts[Delayed])
	for rank := range uint64(ranks) {
		if m, found := q.inLane(laneAt(g.number, rank), 0); found {
			info.OldestAge = max(info.OldestAge, d.Now.Sub(m.born))
		}
	}
	switch wait, _ := q.groupWaitsFor(g, d.Now); {
	case info.Ready > 0 && wait == ForWorkers && q.headsOf(g.number) == [ranks]head{}:
		info.WaitingFor = ForOrder
	case info.Ready > 0:
		info.WaitingFor = wait
	case info.Delayed > 0:
		info.WaitingFor = ForDelay
	}
	return info
}
