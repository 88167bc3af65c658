package diagnosis_test

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/diagnosis"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

var plain queue.Message

func TestTheTimeToEmptyIsSteadyAndRightForAnyLengthOfJob(t *testing.T) {
	for _, c := range []struct {
		workers int
		job     time.Duration
	}{{1, second / 4}, {1, 12 * second}, {1, 25 * second}, {8, 20 * second}} {
		scenario(t, nil, func(r *rig) {
			r.send(200*c.workers, plain)
			end := time.Now().Add(200 * c.job)
			r.workers(c.workers, taking(c.job))
			if c.job > 3*second {
				r.after(4*second, "unknown")
				r.throughout(2*c.job, "unknown")
			}
			time.Sleep(c.job + 5*second)
			r.throughout(60*c.job, "draining", r.emptyAt(end))
			r.after(time.Until(end)+minute, "empty")
		})
	}
}

func TestASlowQueueThatGrowsIsNeverOK(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.sendEvery(15*second, 1, plain)
		r.workers(1, taking(25*second))
		time.Sleep(2 * minute)
		r.throughout(10*minute, "growing falling_behind!", func(d wire.Diagnosis) { r.says(d.Outlook.Text, "Growing by 1.6/min") })
	})
}

func TestTheFirstLookAfterAnHourIsAsGoodAsAny(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.send(600, plain)
		end := time.Now().Add(200 * minute)
		r.sendEvery(20*second, 1, plain)
		r.workers(1, taking(10*second))
		d := r.after(time.Hour, "draining")
		r.emptyAt(end)(d)
		r.near("the arrivals", d.Outlook.Rates.Arrived, 0.05, 0.01)
		r.near("the work", d.Outlook.Rates.Done, 0.1, 0.01)
	})
}

func TestUnevenJobsStillGiveAnAnswerThatHolds(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		random := rand.New(rand.NewPCG(1, 2))
		r.send(300, plain)
		r.workers(1, func() (time.Duration, queue.Settlement) {
			return 5*second + time.Duration(random.Int64N(int64(20*second))), queue.Settlement{}
		})
		time.Sleep(3 * minute)
		r.throughout(20*minute, "draining", func(d wire.Diagnosis) { r.near("the work", d.Outlook.Rates.Done, 1.0/15, 0.3) })
	})
}

func TestTheOutlookFollowsAChangeOfPace(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		var job atomic.Int64
		r.send(5000, plain)
		job.Store(int64(second / 5))
		r.workers(1, func() (time.Duration, queue.Settlement) { return time.Duration(job.Load()), queue.Settlement{} })
		r.near("the work", r.after(minute, "draining").Outlook.Rates.Done, 5, 0.05)
		job.Store(int64(12 * second))
		r.near("the work", r.after(50*second, "draining").Outlook.Rates.Done, 1.0/12, 0.05)
		job.Store(int64(second / 2))
		r.near("the work", r.after(30*second, "draining").Outlook.Rates.Done, 2, 0.05)
	})
}

func TestOneLargeLoadIsNoRate(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.send(100, plain)
		r.sendEvery(4*second, 1, plain)
		r.workers(1, taking(second))
		time.Sleep(minute + second)
		r.send(3000, plain)
		r.throughout(minute, "draining")
	})
}

func TestABalancedBacklogIsNotShrinking(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.send(100, plain)
		r.sendEvery(minute, 20, plain)
		r.workers(1, taking(3*second))
		time.Sleep(4 * minute)
		r.throughout(5*minute, "steady")
	})
}

func TestAQueueThatKeepsUpSaysSo(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.after(0, "empty")
		r.workers(2, taking(second/2))
		r.sendEvery(second/2, 1, plain)
		time.Sleep(second)
		r.throughout(minute, "keeping_up")
	})
}

func TestExpiryIsNotProgress(t *testing.T) {
	scenario(t, func(s *queue.Settings) { s.Retention = minute }, func(r *rig) {
		stop := r.sendEvery(second, 5, plain)
		time.Sleep(minute)
		stop()
		r.after(20*second, "stalled no_receivers!! losing_messages!!")
		r.sendEvery(second, 5, plain)
		r.pollEvery(second)
		r.says(r.after(2*minute, "growing losing_messages!! falling_behind!").Outlook.Text, "Falling behind by 4/s")
		r.set("q", func(s *queue.Settings) { s.Retention = time.Hour })
		r.after(0, "growing falling_behind!")
	})
}

func TestDeadLettersAreNotProgress(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.create(queue.Queue, "dead", nil)
		r.set("q", func(s *queue.Settings) { s.DeadLetter = "dead" })
		r.send(1000, plain)
		r.workers(1, func() (time.Duration, queue.Settlement) { return second, queue.Settlement{Action: queue.Reject} })
		d := r.after(minute, "stalled giving_up!!")
		r.near("the losses", d.Outlook.Rates.Lost, 1, 0.05)
		r.expectOf(queue.Queue, "dead", "stalled holds_dead_letters!")
	})
}

func TestTheOutlookMindsDelays(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.sendEvery(second, 10, queue.Message{Delay: 24 * time.Hour})
		r.after(minute, "delayed")
		r.send(200, plain)
		end := time.Now().Add(200 * second)
		r.workers(1, taking(second))
		d := r.after(minute, "draining")
		r.emptyAt(end)(d)
		r.says(d.Outlook.Text, "delayed")
	})
}

func TestDelayedMessagesCountWhenTheyComeDue(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		for i := range 400 {
			r.send(1, queue.Message{Delay: time.Duration(i+1) * second / 2})
		}
		r.workers(1, taking(second))
		r.after(minute, "growing falling_behind!")
	})
}

func TestAPauseEndsTheForecastAndIsNoPartOfTheNext(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		r.send(300, plain)
		r.workers(1, taking(second))
		r.after(minute, "draining")
		r.set("q", func(s *queue.Settings) { s.Paused = true })
		r.throughout(10*minute, "paused paused!")
		r.set("q", func(s *queue.Settings) { s.Paused = false })
		end := time.Now().Add(240 * second)
		r.after(0, "unknown")
		r.emptyAt(end)(r.after(10*second, "draining"))
	})
}

func TestARateBoundsTheForecastAtOnce(t *testing.T) {
	scenario(t, func(s *queue.Settings) { s.Rate = 5 }, func(r *rig) {
		r.send(1300, plain)
		r.workers(2, taking(time.Millisecond))
		r.after(minute, "draining at_rate")
		r.set("q", func(s *queue.Settings) { s.Rate = 0.05 })
		end := time.Now().Add(1000 * 20 * second)
		r.emptyAt(end)(r.after(0, "draining at_rate"))
		time.Sleep(2 * minute)
		r.throughout(2*minute, "draining at_rate", r.emptyAt(end))
	})
}

func TestARestartForgetsRatesButNotTroubles(t *testing.T) {
	scenario(t, func(s *queue.Settings) { s.MaxMessages = 500 }, func(r *rig) {
		r.send(500, plain)
		r.after(minute, "stalled no_receivers!! full!!")
		r.restart()
		if d := r.after(0, "unknown full!!"); d.Outlook.Rates != nil { // workers get a moment to come back
			t.Fatalf("it claims rates of %+v", d.Outlook.Rates)
		}
		r.after(6*second, "stalled no_receivers!! full!!")
		r.workers(1, taking(second))
		r.after(minute, "draining")
		r.restart()
		r.workers(1, taking(second))
		r.after(second, "unknown")
		r.near("the work", r.after(10*second, "draining").Outlook.Rates.Done, 1, 0.01) // not its totals since its creation
	})
}

func TestIdleQueuesAreDiagnosedWithoutAllocating(t *testing.T) {
	scenario(t, nil, func(r *rig) {
		list := make([]queue.Info, 1000)
		for i := range list {
			list[i].Name = "q"
		}
		found := 0
		allocations := testing.AllocsPerRun(1, func() { r.Diagnose(list, diagnosis.Anyone{}, func(int, wire.Diagnosis) { found++ }) })
		if found != 2*len(list) || allocations > 50 {
			t.Errorf("%d diagnoses took %g allocations a thousand", found, allocations)
		}
	})
}
