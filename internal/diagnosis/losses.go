package diagnosis

import (
	"fmt"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

func (e *exam) deadLetters() {
	to := e.Settings.DeadLetter // its name is among the settings, so every reader knows it
	switch t := e.ongoing(queue.FlowDeadLettered); {
	case e.Exhausted > 0:
		e.add(wire.Finding{
			Code: "cannot_dead_letter", Level: critical, Setting: "dead_letter", Queue: to, ErrorsIn: "delayed",
			Text:   fmt.Sprintf("%s is %s, which holds up %s with no attempts left.", to, either(e.DeadLetterMissing, "missing", "full"), counted(e.Exhausted, "message")),
			Advice: either(e.DeadLetterMissing, "Create it", "Make room in it") + ", or name another dead-letter queue.",
		})
	case e.DeadLetterMissing && e.reader.Sees(to):
		e.add(wire.Finding{
			Code: "dead_letter_missing", Level: note, Setting: "dead_letter", Queue: to,
			Text: to + " does not exist, so messages that run out of attempts will wait here.", Advice: "Create it, or name another dead-letter queue.",
		})
	case t.count > 0 && to != "":
		e.add(wire.Finding{
			Code: "giving_up", Level: t.level(), Queue: to,
			Text:   fmt.Sprintf("%s went to %s %s, rejected or out of attempts.", counted(t.count, "message"), to, t.lately()),
			Advice: "Read their last errors there, mend the cause, then redrive them.",
		})
	}
	if e.Feeders.Count > 0 && e.Ready > 0 {
		from, name := e.among(e.Feeders)
		f := wire.Finding{Code: "holds_dead_letters", Level: warning, Queue: name, ErrorsIn: "ready", Advice: "Mend the cause, then redrive or purge them."}
		f.Text = fmt.Sprintf("It is the dead-letter queue of %s, and holds %s.", from, counted(e.Ready, "message"))
		if t := e.within(queue.FlowArrived, recent); t.count > 0 {
			f.Text += fmt.Sprintf(" %s came %s.", number(t.count), t.lately())
		}
		e.add(f)
	}
}

func (e *exam) redrive() {
	switch r := e.Redrive; {
	case r == nil:
	case r.Status == queue.RedriveRunning:
		e.add(wire.Finding{
			Code: "redrive_running", Level: note, Advice: "Wait for it, or stop it.",
			Text: fmt.Sprintf("It has moved %s of %s.", number(r.Moved), counted(r.Total, "message")),
		})
	case e.RedriveLeftSome && (r.Status == queue.RedriveFailed || r.Skipped > 0):
		e.add(wire.Finding{
			Code: "redrive_incomplete", Level: warning, Advice: "Redrive the rest to a queue that you name.",
			Text: fmt.Sprintf("The last redrive moved %s of %s: %s.", number(r.Moved), counted(r.Total, "message"), r.Failure),
		})
	}
}

// willExpire warns before the loss. It takes the last ready message to be new, so it errs on the side of silence.
func (e *exam) willExpire(doneRate float64) {
	turn := min(float64(e.Ready-e.PausedGroups.Ready)/doneRate, farOff.Seconds())
	if keep := e.Settings.Retention; keep > 0 && turn > keep.Seconds() && e.recently(queue.FlowExpired).count == 0 {
		e.add(wire.Finding{
			Code: "will_expire", Level: warning, Setting: "retention", Advice: "Speed up the work, or raise the retention.",
			Text: fmt.Sprintf("At this pace, what is ready takes %s, and the retention is %s.", span(time.Duration(turn)*time.Second), span(keep)),
		})
	}
}

// losses are the ways of leaving unworked, the worst first.
var losses = []struct {
	flow                        queue.FlowKind
	level, why, advice, setting string
}{
	{queue.FlowDamaged, critical, "damaged on disk", "Suspect the disk. The broker's log names the file.", ""},
	{queue.FlowExpired, critical, "past the retention", "Catch up with the backlog, or raise the retention.", "retention"},
	{queue.FlowRejected, warning, "rejected with no dead-letter queue", "Name a dead-letter queue to keep such messages.", "dead_letter"},
	{queue.FlowDropped, note, "dropped as ephemeral, sampled out or unheard", "That is as its settings ask. Change them to keep every message.", ""},
}

func (e *exam) losing() {
	var f wire.Finding
	var parts []string
	for i := range losses {
		loss := &losses[i]
		if t := e.recently(loss.flow); t.count > 0 {
			if parts = append(parts, fmt.Sprintf("%s %s %s", number(t.count), loss.why, t.lately())); len(parts) == 1 {
				f = wire.Finding{Code: "losing_messages", Level: loss.level, Advice: loss.advice, Setting: loss.setting}
			}
		}
	}
	if len(parts) > 0 {
		f.Text = strings.Join(parts, "; ") + "."
		e.add(f)
	}
}
