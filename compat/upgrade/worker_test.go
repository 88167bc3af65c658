package upgrade

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
)

func TestAWorkerReleasesWhatTheOldReleaseCannotSnoozeRejectOrPause(t *testing.T) {
	ctx, client := t.Context(), connect(t, harness.StartProgram(t, oldRelease(t)).URL)
	jobs := client.Queue("jobs")
	check(t, jobs.Apply(ctx, vowq.Settings{Visibility: time.Hour, Backoff: time.Hour}))
	endings := []error{nil, vowq.Permanent(errors.New("never")), vowq.PauseGroup(time.Hour, errors.New("429")), vowq.PauseGroup(time.Hour, nil)}
	known := vowq.Kind[int]{Name: "known"}
	for i := range endings {
		_, err := known.Send(ctx, jobs, i, func(m *vowq.Message) { m.Group = "acme" })
		check(t, err)
	}
	_, err := vowq.Kind[int]{Name: "newer"}.Send(ctx, jobs, 0)
	check(t, err)

	handler := vowq.Dispatch(known.Handle(func(ctx context.Context, job vowq.Job[int]) error {
		return errors.Join(vowq.SetResult(ctx, "a result"), endings[job.Args])
	}))
	check(t, jobs.Work(ctx, handler, vowq.WorkOptions{UntilIdle: true, Logger: slog.New(slog.DiscardHandler)}))
	if n, err := jobs.Purge(ctx, vowq.Filter{Group: new("nobody")}, vowq.RemoveOptions{}); !errors.Is(err, vowq.ErrInvalid) {
		t.Errorf("a purge with a filter removed %d, with the error %v", n, err)
	}
	info, err := jobs.Info(ctx)
	check(t, err)
	left, err := jobs.Peek(ctx, 10)
	check(t, err)
	got := fmt.Sprint(info.Delayed, " delayed")
	for _, d := range left {
		got += "; " + d.LastError
	}
	wantText(t, got, `4 delayed; never; 429; snoozed; no handler for the kind "newer"`)
}
