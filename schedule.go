package vowq

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"net/url"
	"time"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

const scheduledForAttribute = "vowq.scheduled_for"

// A Schedule is a handle on a message that the broker sends at set times, each
// time once. Its calls need the admin right on the queue or topic that it sends to.
type Schedule struct{ target target }

// Schedule returns a handle on the schedule with that name, which need not exist yet.
func (c *Client) Schedule(name string) *Schedule { return &Schedule{target{c, wire.Schedules, name}} }

// A Timetable says when a schedule sends.
type Timetable struct {
	// Cron is the five fields of a crontab line, "@daily" and its kin, or "@every 90s".
	Cron string
	// Zone is an IANA name, such as "Europe/Berlin". The default is UTC.
	Zone string
	// CatchUp says what is sent of the times that the broker was down for: "latest",
	// which is the default, "all" (up to 1,000) or "none".
	CatchUp string
}

// Put creates the schedule or changes it. The same call again changes nothing and
// undoes no pause, so every process can make it at every start.
//
// The queue or topic must exist, and m can have no Key and no At. It is stored as it
// is, without [Config.Inject] or [Config.SendMiddleware], which describe one send.
func (s *Schedule) Put(ctx context.Context, to Sender, times Timetable, m Message) error {
	t, err := targetOf(to)
	if err != nil {
		return err
	}
	plan := wire.Plan{Cron: times.Cron, Zone: times.Zone, CatchUp: times.CatchUp, Queue: t.name, Message: wire.Draft(m).Message()}
	if t.collection == wire.Topics {
		plan.Queue, plan.Topic = "", t.name
	}
	if err := checkMessage(&plan.Message, 0); err != nil {
		return err
	}
	_, err = s.target.call(ctx, apiclient.Call{Method: http.MethodPut, In: plan, Out: new(wire.Schedule)})
	return err
}

// Schedule is [Schedule.Put] for a job of this kind, under the schedule's name. A Key
// or At in the kind's Defaults is left out, since each is about a single job.
//
// Args should be the same at every start. A handler learns which time it runs for
// from [Delivery.ScheduledFor].
func (k Kind[T]) Schedule(ctx context.Context, to Sender, name string, times Timetable, args T, edits ...func(*Message)) error {
	t, err := targetOf(to)
	if err != nil {
		return err
	}
	forEveryJob := func(m *Message) { m.Key, m.At = "", time.Time{} }
	m, err := k.Message(args, append([]func(*Message){forEveryJob}, edits...)...)
	if err != nil {
		return err
	}
	return t.client.Schedule(name).Put(ctx, to, times, m)
}

// ScheduledFor returns the time that a schedule sent the message for, in UTC, or
// the zero time if no schedule sent it.
func (d Delivery) ScheduledFor() time.Time {
	at, _ := time.Parse(time.RFC3339, d.Attributes[scheduledForAttribute])
	return at
}

// ScheduleInfo describes a schedule at one moment.
type ScheduleInfo struct {
	Name string
	Timetable
	// One of Queue and Topic is set.
	Queue, Topic string
	Message      Message

	Paused bool
	// Next are the coming five times, as if it were not paused.
	Next []time.Time
	// Skipped counts the times that were not sent, as during downtime or a pause.
	Sent, Skipped uint64
	// Failure says why the latest send was refused, if it was.
	Failure string
}

func scheduleFromWire(s *wire.Schedule) (ScheduleInfo, error) {
	m := &s.Message
	body, err := m.Bytes()
	if err != nil {
		return ScheduleInfo{}, publicError(err)
	}
	info := ScheduleInfo{
		Name: s.Name, Timetable: Timetable{s.Cron, s.Zone, s.CatchUp}, Queue: s.Queue, Topic: s.Topic,
		Paused: s.Paused, Sent: s.Sent, Skipped: s.Skipped, Failure: s.Failure,
		Message: Message{
			Body: body, Attributes: attributesFromWire(m.Attributes), Group: m.Group, Priority: m.Priority,
			Unique: m.Unique, IfPending: m.IfPending, MaxWait: time.Duration(m.MaxWait),
		},
	}
	if m.Delay != nil {
		info.Message.Delay = time.Duration(*m.Delay)
	}
	for _, next := range s.Next {
		info.Next = append(info.Next, next.Time)
	}
	return info, nil
}

// Info returns the schedule and how far it has come.
func (s *Schedule) Info(ctx context.Context) (ScheduleInfo, error) {
	var shown wire.Schedule
	if _, err := s.target.call(ctx, apiclient.Call{Method: http.MethodGet, Out: &shown}); err != nil {
		return ScheduleInfo{}, err
	}
	return scheduleFromWire(&shown)
}

// Schedules yields the schedules whose names start with prefix, in the order of
// their names, and ends after an error.
func (c *Client) Schedules(ctx context.Context, prefix string) iter.Seq2[ScheduleInfo, error] {
	return paged(func(after string) (schedules []ScheduleInfo, next string, err error) {
		var page wire.ScheduleListing
		query := pageAfter(url.Values{"prefix": {prefix}}, after)
		if _, err := c.api.Do(ctx, apiclient.Call{Method: http.MethodGet, Path: wire.Path(wire.Schedules), Query: query, Out: &page}); err != nil {
			return nil, "", publicError(err)
		}
		schedules = make([]ScheduleInfo, len(page.Schedules))
		for i := range schedules {
			if schedules[i], err = scheduleFromWire(&page.Schedules[i]); err != nil {
				return nil, "", err
			}
		}
		return schedules, page.Next, nil
	})
}

// Pause stops the schedule's sends until [Schedule.Resume].
func (s *Schedule) Pause(ctx context.Context) error {
	_, err := s.target.call(ctx, apiclient.Call{Method: http.MethodPost, Out: new(wire.Schedule)}, "pause")
	return err
}

// Resume lets the schedule go on from now. It does not catch up.
func (s *Schedule) Resume(ctx context.Context) error {
	_, err := s.target.call(ctx, apiclient.Call{Method: http.MethodPost, Out: new(wire.Schedule)}, "resume")
	return err
}

// Run sends the schedule's message once now, even if it is paused, and leaves its
// times alone. As with [Queue.Send], a lost OK makes no second message.
func (s *Schedule) Run(ctx context.Context) (Sent, error) {
	var sent wire.Sent
	call := apiclient.Call{Method: http.MethodPost, Header: http.Header{"Idempotency-Key": {wire.GenerateKey()}}, Out: &sent}
	if _, err := s.target.call(ctx, call, "run"); err != nil {
		return Sent{}, err
	}
	return sentFromWire(sent), nil
}

// Delete removes the schedule, unless it is gone already. What it has sent stays.
func (s *Schedule) Delete(ctx context.Context) error {
	if _, err := s.target.call(ctx, apiclient.Call{Method: http.MethodDelete}); !errors.Is(err, ErrNotFound) {
		return err
	}
	return nil
}
