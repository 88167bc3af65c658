package queue

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// ScheduledFor is the attribute that gives a scheduled message's time, in RFC 3339.
const ScheduledFor = "vowq.scheduled_for"

// A Plan is what a schedule sends, where and when. The rules keep Cron, Zone and
// CatchUp without reading them. The JSON names here are part of the format.
type Plan struct {
	Cron    string  `json:"cron"`
	Zone    string  `json:"zone,omitzero"`
	CatchUp CatchUp `json:"catch_up"`
	Kind    Kind    `json:"kind,omitzero"`
	Target  string  `json:"target"`
	Message Message `json:"message"`
}

// CatchUp says which occurrences are still sent after downtime.
type CatchUp string

// The choices.
const (
	CatchUpLatest CatchUp = "latest"
	CatchUpAll    CatchUp = "all"
	CatchUpNone   CatchUp = "none"
)

// A Schedule is a plan and how far it has come. Its times are on the wall
// clock. The state replaces a Schedule and never changes one, so it can be shared.
type Schedule struct {
	Name string `json:"name"`
	Plan
	Since     time.Time `json:"since"` // when it got its Cron and Zone
	Paused    bool      `json:"paused,omitzero"`
	ResumedAt time.Time `json:"resumed_at,omitzero"` // nothing before is caught up
	Progress
}

// Progress is the part of a schedule that changes with each occurrence.
type Progress struct {
	Position time.Time `json:"position"` // each occurrence up to here has been sent or skipped
	Sent     uint64    `json:"sent,omitzero"`
	Skipped  uint64    `json:"skipped,omitzero"`
	Failure  string    `json:"failure,omitzero"` // why the latest send was refused
}

// MaxClockSetBack is how far the wall clock may go back without repeating an
// occurrence. A position further ahead than this is from a clock that leapt.
const MaxClockSetBack = day

func (s *Schedule) textSize() int {
	return 512 + len(s.Cron) + len(s.Failure) + 2*(s.Message.Size()+len(s.Message.Group)+len(s.Message.Unique)) + 64*len(s.Message.Attributes)
}

// MessageFor returns the message of one occurrence.
func (p *Plan) MessageFor(occurrence time.Time) Message {
	m := p.Message
	m.Attributes = append(slices.Clip(m.Attributes), Attribute{Name: ScheduledFor, Value: occurrence.UTC().AppendFormat(nil, time.RFC3339Nano)})
	return m
}

func (p *Plan) check() error {
	m := p.MessageFor(time.Time{})
	switch {
	case m.Key != "" || !m.At.IsZero() || !m.SentAt.IsZero() || m.Attempts > 0 || len(m.System) > 0:
		return refuse(ErrInvalid, "a schedule's message has no key and no at, and nothing that only an import may give")
	case slices.ContainsFunc(p.Message.Attributes, func(a Attribute) bool { return a.Name == ScheduledFor }):
		return refuse(ErrInvalid, "the attribute %s is set by the schedule", ScheduledFor)
	case p.Message.Size() > MaxScheduledSize:
		return refuse(ErrTooLarge, "a schedule's message has at most %d bytes", MaxScheduledSize)
	case p.CatchUp != CatchUpLatest && p.CatchUp != CatchUpAll && p.CatchUp != CatchUpNone:
		return refuse(ErrInvalid, "catch_up is latest, all or none, not %.40q", p.CatchUp)
	}
	return m.check()
}

func (s *State) scheduleIndex(name string) (int, bool) {
	return slices.BinarySearchFunc(s.schedules, name, func(s *Schedule, name string) int { return strings.Compare(s.Name, name) })
}

func (d *Decider) scheduleTime() time.Time { return d.onWall(d.Now).Add(d.SchedulesAhead).UTC() }

// Schedule returns one by its name.
func (d *Decider) Schedule(name string) (*Schedule, error) {
	if i, found := d.state.scheduleIndex(name); found {
		return d.state.schedules[i], nil
	}
	return nil, refuse(ErrNotFound, "schedule %.300q does not exist", name)
}

// Schedules lists, in the order of their names, up to limit schedules whose
// name starts with prefix and comes after after.
func (d *Decider) Schedules(prefix, after string, limit int) (list []*Schedule) {
	i, _ := d.state.scheduleIndex(max(prefix, after+"\x00"))
	for _, s := range d.state.schedules[i:] {
		if len(list) == limit || !strings.HasPrefix(s.Name, prefix) {
			break
		}
		list = append(list, s)
	}
	return list
}

// PutSchedule creates a schedule or changes its plan. The same plan again
// changes nothing, so a program can put its schedules at every start.
//
// New times start from now. owed counts the occurrences of the old ones that
// were due by then and not yet sent, which are skipped.
func (d *Decider) PutSchedule(name string, plan *Plan, owed func(old *Schedule, now time.Time) uint64) error {
	if err := cmp.Or(checkName("schedule", name), plan.check()); err != nil {
		return err
	}
	next, now := Schedule{Name: name}, d.scheduleTime()
	if old, err := d.Schedule(name); err == nil {
		before, _ := json.Marshal(&old.Plan)
		if after, _ := json.Marshal(plan); bytes.Equal(before, after) {
			return nil
		}
		next = *old
	} else if len(d.state.schedules) >= MaxSchedules {
		return refuse(ErrLimit, "there are %d schedules, which is the limit", MaxSchedules)
	}
	if err := cmp.Or(d.checkTarget(plan, now), d.needFormat(2, "a schedule")); err != nil {
		return err
	}
	if d.state.scheduleText > MaxSchedulesSize && plan.Message.Size() >= next.Message.Size() {
		return refuse(ErrLimit, "the schedules take over %d bytes together, which is the limit", MaxSchedulesSize)
	}
	if next.Cron != plan.Cron || next.Zone != plan.Zone {
		if next.Cron != "" {
			next.Skipped += owed(&next, now)
		}
		if next.Since = now; next.Position.Before(now) {
			next.Position = now
		}
	}
	next.Plan, next.Failure = *plan, ""
	d.writeSchedule(&next)
	return nil
}

// checkTarget refuses a plan that could not send now, unless only for lack of room.
func (d *Decider) checkTarget(plan *Plan, now time.Time) error {
	target, err := d.state.lookup(plan.Kind, plan.Target)
	if err != nil {
		return err
	}
	var prepared Prepared
	if err := prepared.Prepare([]Message{plan.MessageFor(now)}, now); err != nil {
		return err
	}
	return d.checkSend(target, &prepared)
}

// PauseSchedule stops a schedule, or lets it go on from now.
func (d *Decider) PauseSchedule(name string, paused bool) error {
	old, err := d.Schedule(name)
	if err != nil || old.Paused == paused {
		return err
	}
	next := *old
	if next.Paused = paused; !paused {
		next.ResumedAt = d.scheduleTime()
	}
	d.writeSchedule(&next)
	return nil
}

var factPutSchedule = globalFact(28, 2, (*State).applyPutSchedule)

func (d *Decider) writeSchedule(s *Schedule) {
	encoded, _ := json.Marshal(s) // its times are the clock's, and nothing else can fail
	d.reportSchedule(s)
	d.beginGlobal(factPutSchedule).bytes(encoded)
	d.apply()
	d.events = append(d.events, Event{What: ScheduleChanged, Name: s.Name})
}

func (s *State) applyPutSchedule(r *reader) {
	put := new(Schedule)
	if r.json(put); r.err == nil {
		s.setSchedule(put)
	}
}

func (s *State) setSchedule(next *Schedule) {
	i, found := s.scheduleIndex(next.Name)
	if s.scheduleText += next.textSize(); found {
		s.scheduleText -= s.schedules[i].textSize()
		s.unlistRefused(s.schedules[i])
		s.schedules[i] = next
	} else {
		s.schedules = slices.Insert(s.schedules, i, next)
	}
	if next.refused() {
		s.refused[next.target()] = s.withName(s.refused[next.target()], next.Name) // a checkpoint has them in order
	}
}

type scheduleTarget struct {
	kind Kind
	name string
}

func (s *Schedule) target() scheduleTarget { return scheduleTarget{s.Kind, s.Target} }
func (s *Schedule) refused() bool          { return s.Failure != "" && !s.Paused }

func (s *State) unlistRefused(old *Schedule) {
	if !old.refused() {
		return
	}
	to := old.target()
	if s.refused[to] = withoutName(s.refused[to], old.Name); len(s.refused[to]) == 0 {
		delete(s.refused, to)
	}
}

var factDropSchedule = globalFact(29, 2, func(s *State, r *reader) {
	if i, found := s.scheduleIndex(r.text()); found {
		s.scheduleText -= s.schedules[i].textSize()
		s.unlistRefused(s.schedules[i])
		s.schedules = slices.Delete(s.schedules, i, i+1)
	}
})

// DropSchedule deletes a schedule. What it has sent stays.
func (d *Decider) DropSchedule(name string) error {
	_, err := d.Schedule(name)
	if err == nil {
		d.reports = append(d.reports, Report{Action: "delete", Subject: "schedule", Name: name})
		d.beginGlobal(factDropSchedule).text(name)
		d.apply()
		d.events = append(d.events, Event{What: ScheduleChanged, Name: name})
	}
	return err
}

var factAdvanceSchedule = globalFact(30, 2, (*State).applyAdvanceSchedule)

// AdvanceSchedule moves a schedule to a position, counts the occurrences that it
// skips on the way, and sends the one there if message is not nil. If that send
// is refused, the schedule stays where it is and records why.
//
// It returns the schedule as it is afterwards. If that is no longer from,
// someone has changed it, and nothing is done.
func (d *Decider) AdvanceSchedule(from *Schedule, position time.Time, skipped uint64, message *Prepared) (*Schedule, error) {
	if current, err := d.Schedule(from.Name); current != from {
		return current, err
	}
	next := Progress{position, from.Sent, from.Skipped + skipped, from.Failure}
	if !from.RefusedByTarget() { // the disk has room again
		next.Failure = ""
	}
	var refused error
	if message != nil {
		next.Sent, next.Failure = next.Sent+1, ""
		if _, refused = d.Send(from.Kind, from.Target, message, nil); refused != nil {
			if from.RefusedByTarget() {
				return from, refused
			}
			next = Progress{from.Position, from.Sent, from.Skipped, refused.Error()}
		}
	}
	return d.writeProgress(from, next), refused
}

const diskFullFailure = "the broker's disk is full"

// RefusedByTarget reports whether its queue or topic refused the latest send. A
// full disk does not count: that is like downtime, and is caught up as such.
func (s *Schedule) RefusedByTarget() bool { return s.Failure != "" && s.Failure != diskFullFailure }

// FailScheduleForDisk records that a full disk holds a schedule up. It writes
// once however often that happens, so it cannot use up the disk's reserve. It
// returns the schedule as AdvanceSchedule does.
func (d *Decider) FailScheduleForDisk(from *Schedule) *Schedule {
	if current, _ := d.Schedule(from.Name); current != from || from.Failure == diskFullFailure {
		return current
	}
	return d.writeProgress(from, Progress{from.Position, from.Sent, from.Skipped, diskFullFailure})
}

func (d *Decider) writeProgress(from *Schedule, next Progress) *Schedule {
	w := d.beginGlobal(factAdvanceSchedule)
	w.text(from.Name)
	w.signed(next.Position.UnixNano())
	w.number(next.Sent)
	w.number(next.Skipped)
	w.text(next.Failure)
	d.apply()
	current, _ := d.Schedule(from.Name)
	return current
}

func (s *State) applyAdvanceSchedule(r *reader) {
	name, progress := r.text(), Progress{time.Unix(0, r.signed()).UTC(), r.number(), r.number(), r.text()}
	i, found := s.scheduleIndex(name)
	if !found {
		r.mismatch = refuse(ErrCorrupt, "schedule %q does not exist", name)
		return
	}
	next := *s.schedules[i]
	if progress.Position.Before(next.Position) { // the clock has leapt and returned
		next.ResumedAt = time.Time{}
	}
	next.Progress = progress
	s.setSchedule(&next)
}
