package diagnosis

import (
	"fmt"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

// nearly is the share of a limit at which it is reached, since its use dips between deliveries.
const nearly = 0.9

func (e *exam) diskFull() {
	if e.DiskFull {
		e.add(wire.Finding{
			Code: "disk_full", Level: critical, Text: "The broker's disk is full, so it refuses all sends.",
			Advice: "Grow the disk, or drain or purge a large queue. Sends resume by themselves.",
		})
	}
}

func (e *exam) paused() {
	if e.Settings.Paused {
		e.add(wire.Finding{
			Code: "paused", Level: either(e.backlog() > 0, warning, note), Setting: "paused",
			Text: "It takes sends but delivers nothing, and holds " + counted(e.backlog(), "message") + ".", Advice: "Resume it.",
		})
	}
	if e.UngroupedPause > 0 {
		e.add(wire.Finding{
			Code: "ungrouped_paused", Level: either(e.Ready > 0, warning, note), ErrorsIn: either(e.Delayed > 0, "delayed", "ready"),
			Text:   "A release has paused the messages without a group for another " + span(e.UngroupedPause) + ".",
			Advice: "Wait, or resume the queue to end the pause at once.",
		})
	}
}

// limitLevel is a note for a limit that merely slows the work, as it is meant to.
func (e *exam) limitLevel() string {
	return either(e.outlook.Code == "growing" || e.outlook.Code == "stalled", warning, note)
}

func (e *exam) heldGroups() {
	if held := &e.PausedGroups; held.Count > 0 {
		g := &held.Largest
		f := wire.Finding{Code: "group_paused", Level: warning, Group: g.Name, Advice: "Resume the group."}
		f.Text = fmt.Sprintf("Group %q is paused, with %s ready.", g.Name, counted(g.Ready, "message"))
		if g.WaitingFor == queue.ForPauseToEnd {
			f.Text = fmt.Sprintf("A release has paused group %q for another %s, with %s ready.", g.Name, span(held.Pause), counted(g.Ready, "message"))
			f.Advice = "Wait, or resume the group to end the pause at once."
		}
		f.Text += othersToo(held.Count)
		e.add(f)
	}
	held := &e.LimitedGroups
	g := &held.Largest
	f := wire.Finding{Code: "group_at_limit", Level: e.limitLevel(), Group: g.Name}
	f.Advice = "Other groups are not held up. Raise the limit, for this group or for all, if what is downstream can take more."
	switch {
	case held.Count == 0 || e.Settings.Paused || !e.waiting():
		return
	case g.Name == "": // none of the largest
		if e.Offers {
			return
		}
		f.Text = "A group limit holds back " + counted(held.Count, "group") + "."
	case g.OldestAge < prompt:
		return
	case g.WaitingFor == queue.ForMaxInFlight:
		f.Setting = "group_max_in_flight"
		f.Text = fmt.Sprintf("Group %q is at its limit of %s in flight, with %s more ready.%s", g.Name, number(held.MaxInFlight), number(g.Ready), othersToo(held.Count))
	default:
		f.Setting = "group_rate"
		f.Text = fmt.Sprintf("Group %q is at its rate of %s, with %s more ready.%s", g.Name, pace(held.Rate), number(g.Ready), othersToo(held.Count))
	}
	e.add(f)
}

func othersToo(groups int) string {
	if groups == 1 {
		return ""
	}
	return either(groups == 2, " So is ", " So are ") + counted(groups-1, "other group") + "."
}

// heldBack gives the first reason why ready messages wait while receivers are at work.
func (e *exam) heldBack() {
	if !e.waiting() && e.outlook.Code == "growing" && e.InFlight > e.Ready && e.hoarding() {
		e.add(wire.Finding{
			Code: "falling_behind", Level: warning, Text: "Receivers take more than they finish: " + number(e.InFlight) + " in flight.",
			Advice: "Add workers, or find out why the work is slow.",
		})
	}
	// While most work fails, more deliveries would only fail faster.
	if !e.waiting() || e.Settings.Paused || e.found(critical, "no_receivers", "workers_hang", "work_failing", "push_failing", "timing_out", "timeout_too_short") {
		return
	}
	s, more := &e.Settings, ", with "+number(e.Ready)+" more ready."
	const raise = "Raise it, if what is downstream can take more."
	atRate := s.Rate > 0 && e.Offers && (e.Receivers > 0 || e.paceOf(e.Flows[queue.FlowDelivered]).Rate >= nearly*s.Rate)
	switch {
	case atRate:
		e.add(wire.Finding{Code: "at_rate", Level: e.limitLevel(), Setting: "rate", Text: "It delivers at its limit of " + pace(s.Rate) + more, Advice: raise})
	case s.MaxInFlight > 0 && float64(e.InFlight) >= nearly*float64(s.MaxInFlight):
		e.add(wire.Finding{
			Code: "at_max_in_flight", Level: e.limitLevel(), Setting: "max_in_flight", Advice: raise,
			Text: fmt.Sprintf("It has %s of at most %s in flight%s", number(e.InFlight), number(s.MaxInFlight), more),
		})
	case s.FIFO && !e.Offers && e.PausedGroups.Count+e.LimitedGroups.Count == 0 && e.UngroupedPause == 0:
		e.add(wire.Finding{
			Code: "waiting_in_order", Level: either(e.InFlight == 0, warning, e.limitLevel()), ErrorsIn: either(e.InFlight == 0, "delayed", ""),
			Text:   "Each ready message waits for an earlier one of its group: " + e.readyText() + ".",
			Advice: "More workers do not help. Use more groups, or cancel the message in front.",
		})
	case e.outlook.Code == "growing" && (e.Offers || !e.found(warning, "group_paused", "group_at_limit", "ungrouped_paused")):
		e.add(wire.Finding{
			Code: "falling_behind", Level: warning, Text: "More comes due than gets done: " + e.readyText() + ".",
			Advice: either(e.Push == nil, "Add workers", "Raise push_concurrency") + ", or find out why the work is slow.",
		})
	}
}

func capText(full queue.Fullness) string {
	switch full.Setting {
	case "max_bytes":
		return "its cap of " + counted(full.Cap, "byte")
	case "max_messages":
		return "its cap of " + counted(full.Cap, "message")
	}
	return fmt.Sprintf("its cap of %s for group %q", counted(full.Cap, "message"), full.Group)
}

func (e *exam) full() {
	if e.Full.Setting == "" {
		return
	}
	f := wire.Finding{Code: "full", Level: critical, Setting: e.Full.Setting, Group: e.Full.Group, Advice: "Raise the cap, or drain the backlog."}
	f.Text = "It is at " + capText(e.Full) + ", and refuses sends."
	if e.Full.Group != "" {
		f.Code, f.Level, f.Text = "group_full", warning, "It is at "+capText(e.Full)+", and refuses that group's sends."
	}
	if t := e.within(queue.FlowRefused, recent); t.count > 0 {
		f.Text += fmt.Sprintf(" It has refused %s %s.", number(t.count), t.lately())
	}
	e.add(f)
}

func (e *exam) refusedSchedules() {
	if e.RefusedSchedules == 0 {
		return
	}
	f := wire.Finding{
		Code: "schedule_refused", Level: warning, Text: "It refuses the message of " + counted(e.RefusedSchedules, "schedule") + ".",
		Advice: "Mend the cause. The send is tried again within a minute; occurrences may be skipped meanwhile.",
	}
	if s := e.RefusedSchedule; e.reader.Administers(e.Name) {
		f.Schedule = s.Name
		f.Text = fmt.Sprintf("Schedule %s%s cannot send: %s.", s.Name, andOthers(e.RefusedSchedules, "schedule"), s.Failure)
	}
	e.add(f)
}
