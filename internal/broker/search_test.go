package broker_test

import (
	"errors"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
)

func TestUntilGoesByTheSendOfAMessageThatWasDelayedInFormat1(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		began, delayed := time.Now(), queue.Message{Body: []byte("job"), Delay: 10 * time.Minute}
		must(r.Send(queue.Queue, "q", delayed))
		before := r.TakesFilters()
		must(0, errors.Join(r.store.RaiseFormat(2), r.RaiseFormat(2)))
		if before || !r.TakesFilters() {
			t.Errorf("it takes filters in format 1: %t, and in format 2: %t", before, r.TakesFilters())
		}
		time.Sleep(time.Minute)
		must(r.Send(queue.Queue, "q", delayed))
		for want, until := range []time.Time{began, began.Add(time.Second), time.Now().Add(time.Second)} {
			if got := must(r.Count(t.Context(), queue.Queue, "q", &filter.Search{Until: until})); got != want {
				t.Errorf("%d arrived before %s, want %d", got, until, want)
			}
		}
	})
}
