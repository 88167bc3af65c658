package diagnosis

import (
	"time"

	"github.com/vowq/vowq/internal/queue"
)

const (
	// A bad event counts for recent, or for a few of its usual gaps, up to maxRecent.
	recent    = time.Minute
	maxRecent = time.Hour
	// A trouble is over once mendedFactor times as many messages have succeeded in a
	// row as did between two of its events, and at least mendedRun, over mendedTime.
	mendedFactor = 5
	mendedRun    = 3
	mendedTime   = 3 * time.Second
	// tolerated is the share of attempts that may fail without a word.
	tolerated = 0.1
)

// A trouble is the recent events of one bad kind, beside the work that got done meanwhile.
type trouble struct {
	count, done int
	over        time.Duration
}

func (t trouble) share() float64 { return float64(t.count) / float64(max(1, t.count+t.done)) }

// level is critical when most of several attempts fail.
func (t trouble) level() string { return either(t.count >= 3 && t.count >= t.done, critical, warning) }

func (t trouble) lately() string { return "in the last " + span(max(t.over, time.Second)) }

// recently counts one kind of event, mended or not.
func (e *exam) recently(kind queue.FlowKind) trouble {
	flow := e.Flows[kind]
	over := recent
	if p := flow.Pace(e.Now); p.Gaps >= 2 {
		over = min(max(over, silentGaps*p.Rhythm), maxRecent)
	}
	return e.within(kind, over)
}

func (e *exam) within(kind queue.FlowKind, over time.Duration) trouble {
	flow, done := e.Flows[kind], e.Flows[queue.FlowDone]
	from := max(e.Now-min(over, e.Watched), flow.Reach(), done.Reach())
	return trouble{flow.Since(from).Count(), done.Since(from).Count(), e.Now - from}
}

// ongoing is recently, but zero once success has taken over.
func (e *exam) ongoing(kind queue.FlowKind) trouble {
	silence := e.Flows[kind].Silence(e.Now)
	if silence > e.Watched+time.Second {
		return trouble{}
	}
	t, doneSince := e.recently(kind), e.Flows[queue.FlowDone].Since(e.Now-silence+time.Second).Count()
	switch {
	case t.count == 0 && doneSince == 0 && e.InFlight > 0 && silence <= e.LongestHold+recent:
		return e.within(kind, silence+recent) // the next attempt has yet to end
	case t.count > 0 && silence >= mendedTime && doneSince >= max(mendedRun, mendedFactor*(t.done-doneSince)/t.count):
		return trouble{}
	}
	return t
}
