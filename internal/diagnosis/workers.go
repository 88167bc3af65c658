package diagnosis

import (
	"fmt"
	"time"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

const (
	// A hold is suspect at hangFactor times the work's known length, and minHang at least.
	hangFactor = 4
	minHang    = 15 * time.Second
	// With no work done yet, a hold is worth a note at firstNote. It is worth a
	// warning at the visibility timeout, within these bounds.
	firstNote                        = 30 * time.Second
	minFirstWarning, maxFirstWarning = 2 * time.Minute, time.Hour
	// Receivers are gone, not between calls, after two of their usual gaps, within these bounds.
	minPatience, maxPatience = 5 * time.Second, 2 * time.Minute
)

func (e *exam) failing() {
	t := e.ongoing(queue.FlowReleased)
	switch {
	case e.found(note, "push_failing"): // it says more
	case t.share() > tolerated && e.backlog() > 0:
		e.add(wire.Finding{
			Code: "work_failing", Level: t.level(), ErrorsIn: either(e.Delayed > 0, "delayed", "ready"),
			Text:   fmt.Sprintf("Receivers released %s of %s %s.", number(t.count), counted(t.count+t.done, "message"), t.lately()),
			Advice: "Read the last error and mend its cause. Pausing the queue meanwhile saves attempts.",
		})
	// A message has an age only once it has been ready.
	case e.Delayed > e.Exhausted && e.Delayed == e.backlog() && e.OldestAge > 0 && e.EverReleased && e.Flows[queue.FlowDone].Silence(e.Now) > plainWindow:
		e.add(wire.Finding{
			Code: "waiting_to_retry", Level: warning, ErrorsIn: "delayed",
			Text:   fmt.Sprintf("Nothing is ready. Messages were tried and given back, and the oldest is %s old.", span(e.OldestAge)),
			Advice: "Read the last error. Once its cause is mended, you can make them ready at once.",
		})
	}
}

func (e *exam) timingOut() {
	t := e.ongoing(queue.FlowTimedOut)
	if t.count == 0 {
		return
	}
	f := wire.Finding{
		Level: either(t.share() > tolerated, t.level(), note), Setting: "visibility",
		Text: fmt.Sprintf("%s ran past the deadline %s", counted(t.count, "attempt"), t.lately()),
	}
	// Receipts also go stale in a broker's crash, so only timeouts make them a sign.
	if late := e.within(queue.FlowLate, t.over).count; float64(late) > tolerated*float64(t.count) {
		f.Code, f.Level = "timeout_too_short", either(f.Level == note, warning, f.Level)
		f.Text += fmt.Sprintf(", and %s came back too late, so work may be done twice.", counted(late, "receipt"))
		f.Advice = fmt.Sprintf("Raise the visibility timeout from %s, or have workers extend.", wire.Duration(e.Settings.Visibility))
	} else {
		f.Code, f.Text = "timing_out", f.Text+"."
		f.Advice = "Look for workers that crash or hang. If the work takes that long, raise the visibility timeout."
	}
	e.add(f)
}

// hanging finds holds that no timeout ends, because it is long or is being extended.
func (e *exam) hanging() {
	if e.Push != nil { // push_timeout ends its holds
		return
	}
	f := wire.Finding{Code: "workers_hang", Level: warning, Advice: "Look for workers that hang or are gone, and restart them."}
	allStopped := max(minHang, hangFactor*e.UsualRun)
	switch held, idle := e.LongestHold, e.Flows[queue.FlowDone].Silence(e.Now); {
	case e.UsualRun == 0 && held >= firstNote:
		if held < min(max(e.Settings.Visibility, minFirstWarning), maxFirstWarning) {
			f.Level = note
		}
		f.Text = fmt.Sprintf("A message has been held for %s. None has finished yet, so the work may just be long.", span(held))
	case e.UsualRun == 0:
		return
	case held >= allStopped && idle >= allStopped && e.waiting() && !e.Settings.Paused:
		f.Level = either(held >= hangFactor*e.LongestRun, critical, warning)
		f.Text = fmt.Sprintf("Receivers hold %s, one for %s, and finish none. The work usually takes %s.",
			counted(e.InFlight, "message"), span(held), span(e.UsualRun))
	case held >= max(minHang, hangFactor*e.LongestRun):
		f.Text = fmt.Sprintf("A message has been held for %s. The longest recent work took %s.", span(held), span(e.LongestRun))
	default:
		return
	}
	e.add(f)
}

func (e *exam) unclaimed() {
	if e.Unclaimed < minPatience || e.InFlight > 0 || e.Receivers > 0 || e.Feeders.Count > 0 || e.DiskFull {
		return
	}
	if e.Settings.PushURL != "" || e.found(note, "push_failing") { // push is its receiver
		return
	}
	if p := e.Flows[queue.FlowDelivered].Pace(e.Now); e.Unclaimed < min(2*p.Rhythm, maxPatience) {
		return
	}
	e.add(wire.Finding{
		Code: "no_receivers", Level: critical,
		Text:   fmt.Sprintf("Nobody has asked for a message for %s: %s.", span(e.Unclaimed), e.readyText()),
		Advice: "Start the workers, or see why they cannot reach this queue.",
	})
}

func (e *exam) readyText() string {
	return fmt.Sprintf("%s ready, the first for %s", number(e.Ready), span(e.Waiting))
}
