package repair

import (
	"fmt"
	"math"
	"strings"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store/layout"
)

// A Report says what is damaged, and what a repair keeps or would keep.
type Report struct {
	Damage []Damage `json:"damage"`
	Queues []Queue  `json:"queues"`
	// HistoryDamage is in the files of finished messages. It costs that history, and no message.
	HistoryDamage []Damage `json:"history_damage,omitempty"`
	// FactsLost means that a part of the log is gone, with the sends, deletes and changes in it.
	FactsLost bool `json:"facts_lost"`
	// CheckpointLost means that a part of the checkpoint is gone, and the log cannot replace it.
	CheckpointLost bool `json:"checkpoint_lost"`
	// RecoveredQueue names the queue for sound messages whose own queue is unknown.
	RecoveredQueue string `json:"recovered_queue,omitzero"`
	// Aside is the prefix of the files that a repair set aside.
	Aside string `json:"aside,omitzero"`
	// Finished is the path of the report of an interrupted repair that this one finished.
	Finished string `json:"finished,omitzero"`
}

// Damage is a place where a file does not hold what was synced to it.
type Damage struct {
	File   string `json:"file"`
	Offset int64  `json:"offset"`
	Reason string `json:"reason"`
}

// A Queue is one queue's or topic's share of a report.
type Queue struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	Kept int    `json:"kept"`
	// Lost is the ids of the messages whose bodies are damaged.
	Lost []string `json:"lost,omitempty"`
	// Missing is how many messages are known to have arrived in a lost part of the log.
	Missing uint64 `json:"missing,omitzero"`
	// Unnamed means that its name and settings are lost.
	Unnamed bool `json:"unnamed,omitzero"`
}

// Sound reports whether nothing is damaged.
func (r *Report) Sound() bool { return r.QueuesSound() && len(r.HistoryDamage) == 0 }

// QueuesSound reports whether nothing is damaged, except perhaps the history.
func (r *Report) QueuesSound() bool { return len(r.Damage) == 0 }

func (r *Report) fill(damage []*layout.DamageError, lost []queue.Holding, summaries []queue.Summary, missing map[uint64]uint64) {
	r.Damage, r.Queues = []Damage{}, []Queue{}
	for _, d := range damage {
		r.Damage = append(r.Damage, Damage(*d))
	}
	type name struct {
		kind queue.Kind
		name string
	}
	ids := map[name][]string{}
	for _, h := range lost {
		ids[name{h.Kind, h.Name}] = append(ids[name{h.Kind, h.Name}], h.ID.String())
	}
	for _, q := range summaries {
		r.Queues = append(r.Queues, Queue{q.Kind.String(), q.Name, q.Messages, ids[name{q.Kind, q.Name}], missing[q.Number], q.Placeholder})
	}
}

const allIDs = math.MaxInt

// Text is the report for people. It lists at most maxIDs of each queue's lost messages.
func (r *Report) Text(maxIDs int) string {
	var out strings.Builder
	for _, d := range r.Damage {
		fmt.Fprintf(&out, "%s is damaged at offset %d: %s\n", d.File, d.Offset, d.Reason)
	}
	for _, d := range r.HistoryDamage {
		fmt.Fprintf(&out, "%s is damaged at offset %d: %s. This costs some history, and no message.\n", d.File, d.Offset, d.Reason)
	}
	kept, lost := 0, 0
	for _, q := range r.Queues {
		kept, lost = kept+q.Kept, lost+len(q.Lost)
		if !r.QueuesSound() {
			q.describe(&out, r.RecoveredQueue, maxIDs)
		}
	}
	switch {
	case r.QueuesSound():
	case r.CheckpointLost:
		out.WriteString("The checkpoint is lost, wholly or in part. Queues, settings, subscriptions, delays and attempt counts\n" +
			"may be missing, and deleted messages may come again.\n")
	case r.FactsLost:
		out.WriteString("A part of the log is lost. Messages sent in it may be gone without a trace, and what was deleted\n" +
			"or changed in it is as it was before.\n")
	}
	fmt.Fprintf(&out, "Queues and topics: %d. Sound messages: %d. Damaged messages: %d.\n", len(r.Queues), kept, lost)
	return out.String()
}

// describe writes nothing of a queue that the damage does not touch.
func (q *Queue) describe(out *strings.Builder, recoveredQueue string, maxIDs int) {
	var findings []string
	if n := len(q.Lost); n > maxIDs {
		findings = append(findings, fmt.Sprintf("%d damaged (%s and %d more)", n, strings.Join(q.Lost[:maxIDs], " "), n-maxIDs))
	} else if n > 0 {
		findings = append(findings, fmt.Sprintf("%d damaged (%s)", n, strings.Join(q.Lost, " ")))
	}
	if q.Missing > 0 {
		findings = append(findings, fmt.Sprintf("%d sent in a lost part of the log", q.Missing))
	}
	if q.Unnamed {
		findings = append(findings, "its own name and settings are lost")
	}
	if q.Name == recoveredQueue && q.Kind == queue.Queue.String() {
		findings = append(findings, "whose own queue is unknown")
	}
	if len(findings) > 0 {
		fmt.Fprintf(out, "%s %s: %d sound, %s\n", q.Kind, q.Name, q.Kept, strings.Join(findings, ", "))
	}
}
