package queue

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/settings"
)

// A GroupOverride replaces the queue's group limits for one group. A nil field
// leaves the queue's, and zero means no limit. The JSON names are part of the format.
type GroupOverride struct {
	Rate        *float64 `json:"rate,omitzero"`
	MaxInFlight *int     `json:"max_in_flight,omitzero"`
	MaxMessages *int64   `json:"max_messages,omitzero"`
	Paused      bool     `json:"paused,omitzero"`
	PushURL     string   `json:"push_url,omitzero"`
	PushSecret  string   `json:"push_secret,omitzero"`
}

// Shown returns o with its secrets hidden.
func (o GroupOverride) Shown() GroupOverride {
	o.PushURL, o.PushSecret = settings.ShowURL(o.PushURL), settings.ShowSecret(o.PushSecret)
	return o
}

// override is the stored form. One that overrides nothing is not kept.
type override struct {
	Name string `json:"name"`
	GroupOverride
}

func (o *override) textSize() int { return len(o.Name) + len(o.PushURL) + len(o.PushSecret) + 128 }

type groupLimits struct {
	rate        float64
	maxInFlight int
	maxMessages int64
	paused      bool
}

func valueOr[T any](p *T, otherwise T) T {
	if p == nil {
		return otherwise
	}
	return *p
}

func (q *queue) overrideOf(hash uint64) GroupOverride {
	if o, found := q.overrides.get(hash, 0); found {
		return o.GroupOverride
	}
	return GroupOverride{}
}

// limitsOf returns none for the messages without a group.
func (q *queue) limitsOf(g *group) groupLimits {
	if g == nil {
		return groupLimits{}
	}
	return q.limitsByHash(g.hash)
}

func (q *queue) limitsByHash(hash uint64) groupLimits {
	s := &q.Settings
	if o, found := q.overrides.get(hash, 0); found {
		return groupLimits{valueOr(o.Rate, s.GroupRate), valueOr(o.MaxInFlight, s.GroupMaxInFlight), valueOr(o.MaxMessages, s.GroupMaxMessages), o.Paused}
	}
	return groupLimits{s.GroupRate, s.GroupMaxInFlight, s.GroupMaxMessages, false}
}

// A Wait is what keeps a group from its next delivery.
type Wait string

// The waits. A group with nothing ready or delayed waits for nothing, which is empty.
const (
	ForWorkers     Wait = "workers" // the group is free
	ForResume      Wait = "paused"
	ForPauseToEnd  Wait = "pause_group"
	ForRate        Wait = "rate"
	ForMaxInFlight Wait = "max_in_flight"
	ForOrder       Wait = "order" // of a FIFO group or a unique value
	ForDelay       Wait = "delay"
)

// groupWaitsFor returns the limit that holds a group back, if any, and the
// time when it ends by itself, or zero.
func (q *queue) groupWaitsFor(g *group, now Time) (Wait, Time) {
	if g == nil {
		return ForWorkers, 0
	}
	limits, times := q.limitsOf(g), q.timesOf(g.hash)
	switch {
	case limits.paused:
		return ForResume, 0
	case times.pausedUntil > now:
		return ForPauseToEnd, times.pausedUntil
	case !q.roomInGroup(g.number, 0):
		return ForMaxInFlight, 0
	case limits.rate > 0 && times.pacedAt+slotLength(limits.rate) > now:
		return ForRate, times.pacedAt + slotLength(limits.rate)
	}
	return ForWorkers, 0
}

func checkGroupName(name string) error {
	if name == "" || len(name) > MaxKeyLength || !utf8.ValidString(name) {
		return refuse(ErrInvalid, "a group's name is 1 to %d bytes of UTF-8", MaxKeyLength)
	}
	return nil
}

// CheckOverride refuses an override that is wrong whatever its queue.
func CheckOverride(group string, o GroupOverride) error {
	if valueOr(o.MaxInFlight, 0) < 0 || valueOr(o.MaxMessages, 0) < 0 {
		return refuse(ErrInvalid, "a group's max in flight and max messages cannot be negative")
	}
	_, badSecret := settings.SigningKeys(o.PushSecret)
	return cmp.Or(checkGroupName(group), checkRate(valueOr(o.Rate, 0)), asInvalid(settings.CheckURL(o.PushURL)), asInvalid(badSecret))
}

var factOverride = queueFact(22, 2, (*State).applyOverride)

// OverrideGroup replaces a group's override. The group need not have messages.
// A URL or secret that is given as it was shown stays as it is.
func (d *Decider) OverrideGroup(name, group string, o GroupOverride) error {
	q, err := d.open(Queue, name)
	if err != nil {
		return err
	}
	old, exists := q.overrides.get(groupHash(group), 0)
	if exists {
		o.PushURL = settings.Unhide(o.PushURL, old.PushURL, settings.ShowURL)
		o.PushSecret = settings.Unhide(o.PushSecret, old.PushSecret, settings.ShowSecret)
	}
	if err = cmp.Or(CheckOverride(group, o), d.needFormat(2, "an override for a group")); err != nil {
		return err
	}
	if o.PushURL != "" {
		if err := d.leaveToOwner(q, "so its groups can have no push_url"); err != nil {
			return err
		}
	}
	switch {
	case !exists && o == GroupOverride{}:
		return nil
	case !exists && q.overrides.size >= MaxOverrides:
		return refuse(ErrLimit, "queue %q has overrides for %d groups, which is the limit", name, MaxOverrides)
	}
	encoded, _ := json.Marshal(override{group, o}) // its rate is checked, and nothing else can fail
	d.reportOverride(q, group, o)
	d.begin(factOverride, q).bytes(encoded)
	if d.apply(); exists && (old.PushURL != o.PushURL || old.Paused && !o.Paused) {
		d.resetEndpoint(q, groupHash(group))
	}
	return nil
}

// A GroupChange alters a part of a group's override. What it leaves nil or false stays as it is.
type GroupChange struct {
	Rate        *float64
	MaxInFlight *int
	MaxMessages *int64
	Paused      *bool
	// An empty one of these removes it.
	PushURL, PushSecret *string
	// These leave a limit to the queue again.
	UnsetRate, UnsetMaxInFlight, UnsetMaxMessages bool
	// EndPause ends a pause that a release began.
	EndPause bool
}

// Apply returns o with the change made.
func (c *GroupChange) Apply(o GroupOverride) GroupOverride {
	return GroupOverride{
		Rate:        changedLimit(o.Rate, c.Rate, c.UnsetRate),
		MaxInFlight: changedLimit(o.MaxInFlight, c.MaxInFlight, c.UnsetMaxInFlight),
		MaxMessages: changedLimit(o.MaxMessages, c.MaxMessages, c.UnsetMaxMessages),
		Paused:      valueOr(c.Paused, o.Paused),
		PushURL:     valueOr(c.PushURL, o.PushURL),
		PushSecret:  valueOr(c.PushSecret, o.PushSecret),
	}
}

func changedLimit[T any](old, given *T, unset bool) *T {
	if unset {
		return nil
	}
	return cmp.Or(given, old)
}

// ChangeGroup alters a part of a group's override. It writes nothing if nothing changes.
func (d *Decider) ChangeGroup(name, group string, c GroupChange) error {
	_, err := d.Group(name, group)
	if err != nil {
		return err
	}
	q := d.state.byName[Queue][name]
	if old := q.overrideOf(groupHash(group)); !reflect.DeepEqual(c.Apply(old), old) {
		err = d.OverrideGroup(name, group, c.Apply(old))
	}
	if err == nil && c.EndPause {
		d.endPause(q, groupHash(group))
		d.resetEndpoint(q, groupHash(group))
	}
	return err
}

// ResetGroup removes a group's override, and ends a pause that a release began.
func (d *Decider) ResetGroup(name, group string) error {
	if err := d.OverrideGroup(name, group, GroupOverride{}); err != nil {
		return err
	}
	d.endPause(d.state.byName[Queue][name], groupHash(group))
	return nil
}

func (*State) applyOverride(r *reader, q *queue) {
	o := new(override)
	if r.json(o); r.err == nil {
		q.setOverride(o)
	}
}

func (q *queue) setOverride(o *override) {
	hash, hadEndpoints := groupHash(o.Name), q.groupEndpoints > 0
	if old, found := q.overrides.take(hash, 0); found {
		q.headerText -= old.textSize()
		q.groupEndpoints -= int(flag(old.PushURL != "", 1))
	}
	if o.GroupOverride != (GroupOverride{}) {
		q.overrides.put(hash, 0, o)
		q.headerText += o.textSize()
		q.groupEndpoints += int(flag(o.PushURL != "", 1))
	}
	if hadEndpoints != (q.groupEndpoints > 0) && q.Settings.PushURL != "" && q.groups.size > 0 {
		q.sweepFrom = 1 // the other groups join or leave push's line
	}
	q.markChanged(q.byHash[hash])
}

// A GroupFullError is the ErrFull of one group's cap. Other groups may go on.
type GroupFullError struct {
	Queue, Group string
	Size, Cap    int64
}

func (e *GroupFullError) Error() string {
	return fmt.Sprintf("group %q of queue %q holds %d of %d messages, and this send would pass its cap", e.Group, e.Queue, e.Size, e.Cap)
}

func (e *GroupFullError) Unwrap() error { return ErrFull }

// checkGroupRoom refuses so many more messages for a group that is at its cap.
func (q *queue) checkGroupRoom(label groupLabel, more int) error {
	var size int64
	if g := q.byHash[label.hash]; g != nil {
		size = int64(g.size())
	}
	if limit := q.limitsByHash(label.hash).maxMessages; limit > 0 && size+int64(more) > limit {
		return &GroupFullError{q.Name, label.name, size, limit}
	}
	return nil
}
