package diagnosis

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/vowq/vowq/internal/measure"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

const (
	// prompt is how long a message may be ready without waiting for anything.
	prompt = 3 * time.Second
	// Over less than minWindow, one batch would pass for a rate.
	minWindow = 3 * time.Second
	// plainWindow is for events too few to have a pace.
	plainWindow = 10 * time.Second
	// A flow has stopped after this many of its usual gaps, and minSilence at least.
	silentGaps = 3
	minSilence = 5 * time.Second
	// noise is the share by which two rates may differ and count as the same.
	noise = 0.03
	// Under uneven traffic, up to this many messages wait by chance even for receivers with time to spare.
	chanceBacklog = 10
	// A climb counts once it has been measured over minClimb.
	minClimb = 20 * time.Second
	// farOff is the longest time to empty that is given.
	farOff = 365 * 24 * time.Hour
)

var lossFlows = []queue.FlowKind{queue.FlowExpired, queue.FlowDeadLettered, queue.FlowRejected, queue.FlowDropped, queue.FlowDamaged}

// paceOf is zero for a flow that has stopped.
func (e *exam) paceOf(flow measure.Flow) measure.Pace {
	if p := flow.Pace(e.Now); flow.Silence(e.Now) <= max(minSilence, silentGaps*p.Rhythm) {
		return p
	}
	return measure.Pace{}
}

func measured(p measure.Pace) bool { return p.Gaps >= 2 && p.Window >= minWindow }

func (e *exam) waiting() bool { return e.Waiting >= prompt }

// lookAhead comes after the findings that say that work has stopped.
func (e *exam) lookAhead() wire.Outlook {
	o := e.rates()
	failing := e.found(critical, "work_failing", "timing_out", "timeout_too_short", "push_failing")
	done := e.Flows[queue.FlowDone]
	working := done.Silence(e.Now) <= plainWindow || measured(e.paceOf(done))
	switch due := e.Ready + e.InFlight; {
	case e.backlog() == 0 && done.Silence(e.Now) <= plainWindow:
		o.Code, o.Text = "keeping_up", "Keeping up"
	case e.backlog() == 0:
		o.Code, o.Text = "empty", "Empty"
	case e.Settings.Paused, e.InFlight == 0 && e.Ready > 0 && !e.Offers && e.onlyPausesHold():
		o.Code, o.Text = "paused", "Paused"
	case !working && (failing || e.keepsLosing() || e.found(warning, "workers_hang")), e.found(warning, "no_receivers"), e.found(critical, "workers_hang"), e.Exhausted == e.backlog():
		o.Code, o.Text = "stalled", "Not moving"
	case due == 0 && done.Silence(e.Now) > plainWindow:
		o.Code, o.Text = "delayed", "All delayed"
	case !e.waiting() && working && !failing && e.hoarding():
		e.climbs(&o)
	case !e.waiting() && working && !failing:
		o.Code, o.Text = "keeping_up", "Keeping up"
	case e.Ready == 0 && e.InFlight > 0:
		o.Code, o.Text = "working", "Being worked on"
	case e.waiting() && !working && e.InFlight == 0 && (e.Feeders.Count > 0 || e.Kind == queue.Topic || !e.Offers && e.LimitedGroups.Count == 0):
		o.Code, o.Text = "stalled", "Not moving"
	default:
		e.project(&o)
	}
	return o
}

// climb is how fast the backlog rises from one record to the next, or zero if it does not.
func (e *exam) climb() float64 {
	rate, window := e.Climb.Rate(e.Now)
	return either(window >= minClimb, rate, 0)
}

func (e *exam) climbs(o *wire.Outlook) {
	_, window := e.Climb.Rate(e.Now)
	o.Code, o.Text, o.Window = "growing", "Growing by "+pace(e.climb()), wire.Duration(window.Truncate(time.Millisecond))
}

// hoarding finds receivers that fetch ahead, so that the backlog grows in their hands and nothing waits here.
func (e *exam) hoarding() bool {
	done := e.paceOf(e.Flows[queue.FlowDone])
	return measured(done) && e.climb() > done.Rate/4
}

func (e *exam) keepsLosing() bool {
	return slices.ContainsFunc(lossFlows, func(kind queue.FlowKind) bool { return measured(e.paceOf(e.Flows[kind])) })
}

func (e *exam) onlyPausesHold() bool {
	return e.LimitedGroups.Count == 0 && (e.PausedGroups.Count > 0 || e.UngroupedPause > 0)
}

// project compares the work that comes due with the work that gets done. Both
// are measured since the backlog began, because before that the receivers had
// time to spare. What expires or is dead-lettered is not progress.
func (e *exam) project(o *wire.Outlook) {
	o.Code, o.Text = "unknown", "Not enough to tell"
	from := e.Now - e.Busy
	done, due := e.paceOf(e.Flows[queue.FlowDone].Since(from)), e.paceOf(e.Flows[queue.FlowDue].Since(from))
	// Receivers that began together finish together, so a window within one run is too short.
	if !measured(done) || done.Window < e.UsualRun || !measured(due) && due.Rate > done.Rate/2 {
		return
	}
	if limit := e.Settings.Rate; limit > 0 {
		done.Rate = min(done.Rate, limit)
	}
	if o.Rates != nil {
		o.Window, o.Rates.Done = wire.Duration(done.Window), rounded(done.Rate)
	}
	capped := e.Full.Setting != "" && e.Full.Group == "" && e.Flows[queue.FlowRefused].Silence(e.Now) <= minSilence
	gain := done.Rate - due.Rate
	level := due.Rate > 0 && math.Abs(gain) <= max(noise*done.Rate, min(done.Spread+due.Spread, done.Rate/4))
	switch {
	case !capped && (level || gain >= 0) && e.climb() > noise*done.Rate: // the window holds only a lull
		e.climbs(o)
	case !capped && (level || gain >= 0) && e.mayStillGrow(done.Rate):
	case capped, level:
		o.Code, o.Text = "steady", "Not shrinking"
	case gain < 0 && e.Ready <= chanceBacklog && done.Spread+due.Spread > noise*done.Rate:
		return
	case gain < 0:
		o.Code, o.Text = "growing", either(o.Rates != nil && o.Rates.Lost > 0, "Falling behind by ", "Growing by ")+pace(-gain)
	default:
		e.drain(o, gain)
	}
	e.willExpire(done.Rate)
}

// mayStillGrow finds a backlog whose rise has paused for no longer than random traffic would explain.
// Its finding keeps the queue from passing for well meanwhile.
func (e *exam) mayStillGrow(doneRate float64) bool {
	rise, window := e.Climb.MayGoOn(e.Now, e.Ready+e.InFlight, 2*doneRate) // about as many come as go
	if window < minClimb || float64(rise) <= noise*doneRate*window.Seconds() {
		return false
	}
	e.add(wire.Finding{
		Code: "has_grown", Level: note, Advice: "Look again later. If the rise goes on, add workers.",
		Text: fmt.Sprintf("The backlog rose by %s in %s. The lull since then may be chance.", number(rise), span(window)),
	})
	return true
}

func (e *exam) drain(o *wire.Outlook, gain float64) {
	seconds := max(float64(e.Ready+e.InFlight-e.PausedGroups.Ready)/gain, e.GroupsNeed)
	left := time.Duration(math.Ceil(min(seconds, farOff.Seconds()))) * time.Second
	o.Code, o.EmptyIn = "draining", wire.Duration(left)
	if o.Text = "Empty in " + timeLeft(o); e.Delayed > 0 {
		o.Text = "Caught up in " + timeLeft(o) + ", but for " + number(e.Delayed) + " delayed"
	}
}

func timeLeft(o *wire.Outlook) string {
	return either(time.Duration(o.EmptyIn) == farOff, "over a year", span(time.Duration(o.EmptyIn)))
}

// As a warning or worse, each of these findings says that some messages get nowhere, however well the others do.
var (
	stuckFindings  = []string{"push_failing", "workers_hang", "cannot_dead_letter", "waiting_in_order", "no_subscriptions", "subscriber_full"}
	pausedFindings = []string{"group_paused", "ungrouped_paused"}
)

// qualify comes after all findings, and keeps a hopeful outlook from contradicting them.
func (e *exam) qualify(o *wire.Outlook) {
	var rest string
	switch o.Code {
	case "keeping_up":
		rest = "; keeping up with the rest"
	case "draining":
		rest = "; the rest takes " + timeLeft(o)
	case "working": // all that is in flight may be stuck
	default:
		return
	}
	switch stuck := e.found(warning, stuckFindings...); {
	case e.backlog() > 0 && (stuck || e.found(warning, pausedFindings...)):
		o.Code, o.Text, o.EmptyIn = "partly_stuck", either(stuck, "Partly stuck", "Partly paused")+rest, 0
	case o.Code == "draining" && e.found(warning, "will_expire"):
		o.Text = "Needs " + timeLeft(o) + ", but some will expire first"
	}
}

// rates gives the outlook's figures. Its window is that of the work done, or else of the arrivals.
func (e *exam) rates() wire.Outlook {
	plain := min(e.Watched, plainWindow)
	o := wire.Outlook{Window: wire.Duration(plain.Truncate(time.Millisecond))}
	if plain < time.Second {
		return o
	}
	sum := func(kinds ...queue.FlowKind) (rate float64) {
		for _, kind := range kinds {
			p := e.paceOf(e.Flows[kind])
			if !measured(p) {
				rate += float64(e.Flows[kind].Since(e.Now-plain).Count()) / plain.Seconds()
				continue
			}
			if rate += p.Rate; kind == queue.FlowArrived || kind == queue.FlowDone {
				o.Window = wire.Duration(p.Window)
			}
		}
		return rounded(rate)
	}
	rates := &wire.Rates{
		Arrived: sum(queue.FlowArrived), Done: sum(queue.FlowDone), Failed: sum(queue.FlowReleased, queue.FlowTimedOut),
		Lost: sum(lossFlows...),
	}
	o.Rates = rates
	return o
}

func rounded(rate float64) float64 { return math.Round(rate*1e6) / 1e6 }
