package api

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/cron"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

const (
	shownTimes = 5
	// A page of schedules holds their messages, so it is shorter than other lists.
	defaultSchedulePage = 100
	maxScheduleBodies   = 8 << 20
)

// openSchedule finds the path's schedule, for a caller who has the admin right on its target.
func (f *front) openSchedule(c *call) (*queue.Schedule, broker.ScheduleGuard, error) {
	s, err := f.broker.Schedule(c.name)
	if err != nil {
		return nil, broker.ScheduleGuard{}, err
	}
	if !c.key.May(auth.Admin, s.Target) {
		return nil, broker.ScheduleGuard{}, wire.Errorf(wire.Denied, "this key lacks the admin right on what schedule %q sends to", c.name)
	}
	return s, broker.ScheduleGuard{Kind: s.Kind, Target: s.Target}, nil
}

func (f *front) putSchedule(c *call) error {
	var asked wire.Plan
	if err := c.decode(&asked); err != nil {
		return err
	}
	plan, err := PlanOf(asked)
	if err != nil {
		return cmp.Or[error](blameTimes(&asked), wire.Errorf(wire.Invalid, "%v", err))
	}
	if err := c.key.Check(auth.Admin, plan.Target); err != nil {
		return err
	}
	old, guard, err := f.openSchedule(c)
	if err != nil && !errors.Is(err, queue.ErrNotFound) {
		return err
	}
	s, err := f.broker.PutSchedule(c.name, guard, &plan)
	if err == nil && old == nil {
		writeJSON(c.w, http.StatusCreated, c.scheduleOf(s, f.upcomingAfter(s)))
		return nil
	}
	return f.replySchedule(c, s, err)
}

// blameTimes refuses a plan whose zone or cron is wrong, and names that field.
func blameTimes(asked *wire.Plan) error {
	for _, part := range []struct{ field, line string }{{"zone", "@daily"}, {"cron", asked.Cron}} {
		if _, err := cron.Parse(part.line, asked.Zone, time.Time{}); err != nil {
			return &wire.Error{Code: wire.Invalid, Message: err.Error(), Field: part.field}
		}
	}
	return nil
}

// PlanOf checks a plan and converts it for the broker.
func PlanOf(asked wire.Plan) (plan queue.Plan, err error) {
	plan = queue.Plan{Cron: asked.Cron, Zone: asked.Zone, CatchUp: cmp.Or(queue.CatchUp(asked.CatchUp), queue.CatchUpLatest), Target: asked.Queue}
	if (asked.Queue == "") == (asked.Topic == "") {
		return plan, errors.New("a schedule sends to either a queue or a topic")
	}
	if asked.Topic != "" {
		plan.Kind, plan.Target = queue.Topic, asked.Topic
	}
	if asked.Message.Body == nil && asked.Message.BodyBase64 == nil {
		asked.Message.Body = new("") // its time may be all that it has to say
	}
	if plan.Message, err = messageOf(&asked.Message); err == nil {
		_, err = cron.Parse(plan.Cron, plan.Zone, time.Time{})
	}
	return plan, err
}

func (f *front) showSchedule(c *call) error {
	after := c.query.time("after")
	s, _, err := f.openSchedule(c)
	if err = cmp.Or(c.query.err, err); err != nil || after.IsZero() {
		return f.replySchedule(c, s, err)
	}
	return c.reply(c.scheduleOf(s, after.Time))
}

func (f *front) listSchedules(c *call) error {
	limit := c.query.count("limit", defaultSchedulePage, wire.MaxBatch)
	listing, size := wire.ScheduleListing{Schedules: []wire.Schedule{}}, 0
	for after := c.query.text("after"); ; {
		step, err := f.broker.Schedules(c.query.text("prefix"), after, wire.MaxList)
		if err = cmp.Or(c.query.err, err); err != nil {
			return err
		}
		for _, s := range step {
			if after = s.Name; !c.key.May(auth.Admin, s.Target) {
				continue
			}
			if n := len(listing.Schedules); n == limit || size > maxScheduleBodies {
				listing.Next = listing.Schedules[n-1].Name
				return c.reply(listing)
			}
			listing.Schedules, size = append(listing.Schedules, c.scheduleOf(s, f.upcomingAfter(s))), size+s.Message.Size()
		}
		if len(step) < wire.MaxList {
			return c.reply(listing)
		}
	}
}

func (f *front) dropSchedule(c *call) error {
	_, guard, err := f.openSchedule(c)
	if err != nil {
		return err
	}
	return c.done(f.broker.DropSchedule(c.name, guard))
}

func (f *front) pauseSchedule(c *call) error  { return f.setSchedulePaused(c, true) }
func (f *front) resumeSchedule(c *call) error { return f.setSchedulePaused(c, false) }

func (f *front) setSchedulePaused(c *call, paused bool) error {
	s, guard, err := f.openSchedule(c)
	if err == nil {
		s, err = f.broker.PauseSchedule(c.name, guard, paused)
	}
	return f.replySchedule(c, s, err)
}

// runSchedule sends the message now, apart from the schedule's occurrences.
func (f *front) runSchedule(c *call) error {
	s, _, err := f.openSchedule(c)
	if err != nil {
		return err
	}
	m := s.MessageFor(f.broker.Wall().Truncate(time.Millisecond))
	m.Key = c.r.Header.Get("Idempotency-Key")
	sent, err := f.broker.Send(s.Kind, s.Target, m)
	if err != nil {
		return err
	}
	if !sent[0].Repeat {
		f.broker.Record(queue.Report{Action: "run", Subject: "schedule", Name: s.Name, Details: []string{s.Kind.String(), s.Target}, Messages: 1})
	}
	return c.reply(wire.Sent{ID: sent[0].ID.String(), Repeat: sent[0].Repeat, Outcome: sent[0].Effect.String()})
}

func (f *front) replySchedule(c *call, s *queue.Schedule, err error) error {
	if err != nil {
		return err
	}
	return c.reply(c.scheduleOf(s, f.upcomingAfter(s)))
}

// upcomingAfter is now, unless the clock has been set back behind what was sent.
func (f *front) upcomingAfter(s *queue.Schedule) time.Time {
	if now := f.broker.Wall(); now.After(s.Position) {
		return now
	}
	return s.Position
}

func (c *call) scheduleOf(s *queue.Schedule, after time.Time) wire.Schedule {
	shown := wire.Schedule{
		Name: s.Name, Plan: wire.Plan{Cron: s.Cron, Zone: s.Zone, CatchUp: string(s.CatchUp), Queue: s.Target, Message: showMessage(&s.Message)},
		Paused: s.Paused, Next: []wire.Time{}, Sent: s.Sent, Skipped: s.Skipped, Failure: s.Failure, Declared: c.declared.OfSchedule(s.Name),
	}
	if s.Kind == queue.Topic {
		shown.Queue, shown.Topic = "", s.Target
	}
	times, err := cron.Parse(s.Cron, s.Zone, s.Since)
	if err != nil {
		shown.Failure = err.Error()
		return shown
	}
	for next := range times.After(after) {
		if len(shown.Next) == shownTimes || next.Year() > 9999 { // RFC 3339 ends there
			break
		}
		shown.Next = append(shown.Next, wire.Time{Time: next})
	}
	return shown
}
