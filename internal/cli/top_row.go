package cli

import (
	"slices"
	"strings"
	"unicode"

	"github.com/vowq/vowq/internal/wire"
)

// A topRow is one queue in vowq top.
type topRow struct {
	Name      string        `json:"name"`
	Ready     int           `json:"ready"`
	InFlight  int           `json:"in_flight"`
	Delayed   int           `json:"delayed"`
	OldestAge wire.Duration `json:"oldest_age"`
	In        *float64      `json:"in"` // a second; nil in a queue's or the broker's first second
	Done      *float64      `json:"done"`
	Outlook   string        `json:"outlook"`
	Status    []string      `json:"status"`

	Diagnosis *wire.Diagnosis `json:"diagnosis,omitzero"`

	severity, backlog int
	oldest            string
}

func newTopRow(info *wire.Info) topRow {
	row := topRow{
		Name: info.Name, Ready: info.Ready, InFlight: info.InFlight, Delayed: info.Delayed, OldestAge: info.OldestAge,
		Outlook: "-", Status: []string{}, Diagnosis: info.Diagnosis, backlog: backlogOf(info), oldest: oldestOf(info),
	}
	d := info.Diagnosis
	if d == nil {
		return row
	}
	row.Outlook, row.severity = uncapitalized(d.Outlook.Text), 1+slices.Index([]string{"note", "warning", "critical"}, d.Level)
	for i := range d.Findings {
		row.Status = append(row.Status, uncapitalized(d.Findings[i].Title))
	}
	if rates := d.Outlook.Rates; rates != nil {
		row.In, row.Done = &rates.Arrived, &rates.Done
	}
	return row
}

// statusText is a dash for a broker of an earlier release, which gives no diagnosis.
func (row *topRow) statusText() string {
	switch {
	case row.Diagnosis == nil:
		return "-"
	case len(row.Status) == 0:
		return "ok"
	}
	return strings.Join(row.Status, ", ")
}

func uncapitalized(text string) string {
	for _, first := range text {
		return strings.Replace(text, string(first), string(unicode.ToLower(first)), 1)
	}
	return ""
}

func backlogOf(info *wire.Info) int { return info.Ready + info.InFlight + info.Delayed }
