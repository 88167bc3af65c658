package queue

import (
	"testing"
	"time"
)

func TestNotingABusyQueuesTrafficAllocatesNothing(t *testing.T) {
	d := NewDecider(NewState(1), 1, 0)
	d.Now = Time(time.Hour)
	if _, err := d.Create(Queue, "q", DefaultSettings()); err != nil {
		t.Fatal(err)
	}
	d.WatchTraffic()
	q, picks := d.state.byName[Queue]["q"], make([]tracked, 1)
	const seconds = 100 // more than a flow remembers
	// AllocsPerRun first runs this once unmeasured, which fills the flows.
	allocations := testing.AllocsPerRun(1, func() {
		for range seconds {
			d.Now = d.Now.Add(time.Second)
			d.noteWaits(q, picks, MaxHold)
			d.noteSettlement(q, &tracked{status: InFlight, firstDelivered: d.Now}, &Settlement{})
			q.Counts.Arrived++
			q.Counts.Deleted++
			d.noteTraffic(q)
		}
	})
	timings, done := d.timingsOf(q), q.traffic.flows[FlowDone].Count()
	if allocations > 0 || timings.Wait.Count() != 2*seconds || timings.Run.Count() != 2*seconds || done == 0 {
		t.Errorf("%g allocations for %+v and %d done", allocations, timings, done)
	}
}
