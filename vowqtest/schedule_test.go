package vowqtest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/vowqtest"
)

const day = 24 * time.Hour

func TestAdvanceFiresEachOccurrenceOfAKindThatIsScheduledAtEveryStart(t *testing.T) {
	broker, ctx, traces := vowqtest.New(t), t.Context(), 0
	broker.Queue("jobs", vowq.Settings{})
	client, err := vowq.NewClient(vowq.Config{URL: broker.URL, Inject: func(context.Context, map[string]string) { traces++ }})
	expect(t, "error", err, nil)
	defer client.Close()
	jobs := client.Queue("jobs")
	report := vowq.Kind[string]{Name: "report", Defaults: func(format string) vowq.Message {
		return vowq.Message{Key: format, At: time.Now(), Group: "acme"}
	}}
	var times []time.Time
	handler := vowq.Dispatch(report.Handle(func(_ context.Context, job vowq.Job[string]) error {
		expect(t, "job", job.Args+" "+job.Group+job.Key, "pdf acme")
		times = append(times, job.ScheduledFor())
		return nil
	}))
	// Half a day from now, so that real time cannot bring an occurrence.
	nightly := vowq.Timetable{Cron: fmt.Sprintf("0 %d * * *", time.Now().UTC().Add(day/2).Hour()), CatchUp: "none"}

	broker.Advance(30 * day) // a schedule starts from the time that the test has reached
	for _, days := range []int{3, 0, 1} {
		expect(t, "error", report.Schedule(ctx, jobs, "nightly", nightly, "pdf"), nil)
		broker.Advance(time.Duration(days) * day)
		expect(t, "runs", broker.Work(handler, vowq.WorkOptions{}, jobs), days)
		broker.Stop()
		broker.Start()
	}
	for i := range times {
		expect(t, "days from now", int(time.Until(times[i])/day), 30+i)
	}
	info, err := client.Schedule("nightly").Info(ctx)
	expect(t, "error, sent, skipped, traces", fmt.Sprint(err, info.Sent, info.Skipped, traces), "<nil> 4 0 0")
	expect(t, "next", info.Next[0].Sub(times[3]), day)

	err = report.Schedule(ctx, jobs, "nightly", nightly, "pdf", func(m *vowq.Message) { m.Key = "k" })
	expect(t, "a key is invalid", errors.Is(err, vowq.ErrInvalid), true)
}

func TestAScheduleIsPausedRunAndDeleted(t *testing.T) {
	broker, ctx := vowqtest.New(t), t.Context()
	queue, topic, hourly := broker.Queue("q", vowq.Settings{}), broker.Client.Topic("t"), broker.Client.Schedule("hourly")
	m := vowq.Message{Body: []byte{0xff}, Attributes: map[string]string{"a": "b"}, Group: "g", Priority: 1, Delay: time.Minute}
	times := vowq.Timetable{Cron: "@every 1h", Zone: "Africa/Cairo", CatchUp: "all"}
	runsAfter := func(d time.Duration) int {
		broker.Advance(d)
		return broker.Work(func(context.Context, vowq.Delivery) error { return nil }, vowq.WorkOptions{}, queue)
	}
	expect(t, "error", errors.Join(topic.Create(ctx), topic.Subscribe(ctx, "q"), hourly.Put(ctx, topic, times, m)), nil)
	expect(t, "runs", runsAfter(150*time.Minute), 2)

	expect(t, "error", errors.Join(hourly.Pause(ctx), hourly.Put(ctx, topic, times, m)), nil)
	_, err := hourly.Run(ctx)
	expect(t, "error", err, nil)
	expect(t, "runs while paused", runsAfter(5*time.Hour), 1)
	expect(t, "error", hourly.Resume(ctx), nil)
	expect(t, "runs after the pause", runsAfter(time.Hour), 1)

	info, err := hourly.Info(ctx)
	expect(t, "error", err, nil)
	expect(t, "info", info, vowq.ScheduleInfo{Name: "hourly", Timetable: times, Topic: "t", Message: m, Next: info.Next, Sent: 3, Skipped: 5})
	expect(t, "error", errors.Join(hourly.Delete(ctx), hourly.Delete(ctx)), nil)
	expect(t, "runs after the delete", runsAfter(day), 0)
}
