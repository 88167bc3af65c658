package vowq

import (
	"context"
	"net/http"
	"time"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// A Diagnosis is the broker's account of what is wrong with a queue or topic, and
// of where its backlog is heading. It is zero from a broker that is too old to give one.
type Diagnosis struct {
	// Level is that of the worst finding, or "ok". Summary is its title, or "OK".
	Level, Summary string
	// Findings has the worst first.
	Findings []Finding
	Outlook  Outlook
}

// A Finding is one thing that is wrong, or worth knowing.
type Finding struct {
	// Code is for programs, such as "no_receivers"; docs/diagnosis.md lists them.
	// The texts are for people, and may change.
	Code string
	// Level is "note", "warning" or "critical".
	Level               string
	Title, Text, Advice string
	// These name what it is about, where that applies. Queue is another queue: a
	// subscriber, or the dead-letter queue.
	Setting, Group, Queue, Schedule string
}

// An Outlook says when the backlog will be gone, or why it will not.
type Outlook struct {
	// Code is for programs, such as "draining", "growing" or "unknown".
	Code, Text string
	// EmptyIn is set with the code "draining". It leaves out what is delayed.
	EmptyIn time.Duration
	// Window is the time that the rates cover. While it is zero, they are not known.
	Window time.Duration
	// These are messages a second. Failed counts attempts that were released or
	// timed out, and Lost the messages that left unworked.
	Arrived, Done, Failed, Lost float64
}

// Diagnosis says what is wrong with the topic. A queue's is in [Queue.Info].
func (t *Topic) Diagnosis(ctx context.Context) (Diagnosis, error) {
	var info wire.Info
	if _, err := t.target.call(ctx, apiclient.Call{Method: http.MethodGet, Out: &info}); err != nil {
		return Diagnosis{}, err
	}
	return diagnosisOf(info.Diagnosis), nil
}

func diagnosisOf(from *wire.Diagnosis) Diagnosis {
	if from == nil {
		return Diagnosis{}
	}
	d := Diagnosis{Level: from.Level, Summary: from.Summary}
	for i := range from.Findings {
		f := &from.Findings[i]
		d.Findings = append(d.Findings, Finding{
			Code: f.Code, Level: f.Level, Title: f.Title, Text: f.Text, Advice: f.Advice,
			Setting: f.Setting, Group: f.Group, Queue: f.Queue, Schedule: f.Schedule,
		})
	}
	o := &d.Outlook
	o.Code, o.Text, o.EmptyIn = from.Outlook.Code, from.Outlook.Text, time.Duration(from.Outlook.EmptyIn)
	if r := from.Outlook.Rates; r != nil {
		o.Window, o.Arrived, o.Done, o.Failed, o.Lost = time.Duration(from.Outlook.Window), r.Arrived, r.Done, r.Failed, r.Lost
	}
	return d
}
