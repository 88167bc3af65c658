package vowq_test

import (
	"fmt"
	"testing"

	"github.com/vowq/vowq"
)

func TestSchedulesAreListedAcrossPagesAndARunIsSentOnce(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		var want, got []string
		for i := range 150 {
			want = append(want, fmt.Sprintf("s%03d", i))
		}
		for _, name := range append(want, "other") {
			r.must(r.client.Schedule(name).Put(r.Context(), r.queue, vowq.Timetable{Cron: "@daily"}, vowq.Message{}))
		}
		for info, err := range r.client.Schedules(r.Context(), "s") {
			r.must(err)
			got = append(got, info.Name)
		}
		r.equal("names", got, want)

		r.link.loseOKs("run", 1)
		_, err := r.client.Schedule("other").Run(r.Context())
		r.must(err)
		info, err := r.queue.Info(r.Context())
		r.must(err)
		r.equal("ready", info.Ready, 1)

		r.is(r.client.Schedule("bad").Put(r.Context(), r.queue, vowq.Timetable{Cron: "0 0 30 2 *"}, vowq.Message{}), vowq.ErrInvalid)
		r.is(r.client.Schedule("bad").Pause(r.Context()), vowq.ErrNotFound)
	})
}
