package cli

import (
	"fmt"
	"math"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

// The console judges a queue by the same figures.
const (
	minWaitingAge = wire.Duration(3 * time.Second) // a younger message is not waiting for anything yet
	steadyShare   = 0.03                           // of the arrivals; a smaller change of the backlog is noise
	nearlyAtLimit = 0.9
	failingShare  = 0.1 // of the attempts that ended
)

// A topRow is one queue in vowq top.
type topRow struct {
	Name      string        `json:"name"`
	Ready     int           `json:"ready"`
	InFlight  int           `json:"in_flight"`
	Delayed   int           `json:"delayed"`
	OldestAge wire.Duration `json:"oldest_age"`
	In        *float64      `json:"in"` // a second; nil until there are two readings
	Done      *float64      `json:"done"`
	Outlook   string        `json:"outlook"`
	Status    []string      `json:"status"`

	backlog int
	oldest  string
}

func newTopRow(info *wire.Info, t trend, holdsDeadLetters bool) topRow {
	row := topRow{
		Name: info.Name, Ready: info.Ready, InFlight: info.InFlight, Delayed: info.Delayed, OldestAge: info.OldestAge,
		Outlook: t.outlook(), Status: t.troubles(holdsDeadLetters), backlog: backlogOf(info), oldest: oldestOf(info),
	}
	if t.seconds > 0 {
		before, after := &t.before.Counts, &info.Counts
		row.In, row.Done = new(countIncrease(before.Arrived, after.Arrived)/t.seconds), new(countIncrease(before.Deleted, after.Deleted)/t.seconds)
	}
	return row
}

// A trend is one queue at two moments.
type trend struct {
	before, after *wire.Info
	seconds       float64
}

func backlogOf(info *wire.Info) int { return info.Ready + info.InFlight + info.Delayed }

// countIncrease is zero for a count that restarted with the broker.
func countIncrease(before, after uint64) float64 { return float64(max(before, after) - before) }

// outlook says when the backlog will be empty, or why it will not.
func (t trend) outlook() string {
	before, after := &t.before.Counts, &t.after.Counts
	backlog, young, moving := backlogOf(t.after), t.after.OldestAge < minWaitingAge, after.Deleted > before.Deleted
	// What an operator took out once says nothing about what follows.
	change := float64(backlog-backlogOf(t.before)) + countIncrease(before.Purged+before.Cancelled, after.Purged+after.Cancelled)
	steady := math.Abs(change) <= steadyShare*countIncrease(before.Arrived, after.Arrived)
	switch {
	case moving && (young || backlog == t.after.InFlight):
		return "keeping up"
	case backlog == 0:
		return "empty"
	case young && backlog == t.after.Delayed-t.after.Exhausted:
		return "all delayed"
	case t.seconds == 0:
		return "-"
	case steady && moving:
		return "not shrinking"
	case steady:
		return "not moving"
	case change > 0:
		return fmt.Sprintf("growing by %.1f/s", change/t.seconds)
	}
	const longest = wire.MaxDelay // also keeps the duration from overflowing
	seconds := math.Ceil(float64(backlog) / -change * t.seconds)
	if seconds > time.Duration(longest).Seconds() {
		return "empty in over " + longest.String()
	}
	return "empty in " + wire.Duration(time.Duration(seconds)*time.Second).String()
}

func (t trend) troubles(holdsDeadLetters bool) []string {
	info, before, after := t.after, &t.before.Counts, &t.after.Counts
	released, deleted := countIncrease(before.Released, after.Released), countIncrease(before.Deleted, after.Deleted)
	timedOut := countIncrease(before.TimedOut, after.TimedOut)
	// Receipts also go stale in a broker's crash, so only timeouts make them a sign.
	late := timedOut > 0 && countIncrease(before.StaleReceipts+before.LateReceipts, after.StaleReceipts+after.LateReceipts) > failingShare*timedOut
	found := []string{}
	addIf := func(applies bool, trouble string) {
		if applies {
			found = append(found, trouble)
		}
	}
	addIf(info.Settings.Paused, "paused")
	failing := released > failingShare*(released+deleted)
	addIf(failing, "work is failing")
	addIf(info.Exhausted > 0, "cannot dead-letter")
	addIf(!failing && info.Delayed > info.Exhausted && info.Delayed == backlogOf(info) && info.OldestAge > 0, "waiting to retry")
	addIf(late, "timeout shorter than the work")
	addIf(timedOut > 0 && !late, "deliveries time out")
	// While most work fails, more deliveries would only fail faster.
	if info.Ready > 0 && info.OldestAge >= minWaitingAge && !info.Settings.Paused && released <= deleted {
		reason := t.whyUndelivered(holdsDeadLetters)
		addIf(reason != "", reason)
	}
	addIf(after.RefusedSends > before.RefusedSends, "full")
	addIf(holdsDeadLetters && info.Ready > 0, "holds dead letters")
	addIf(after.DeadLettered > before.DeadLettered, "giving up on messages")
	addIf(after.Expired > before.Expired || after.Damaged > before.Damaged, "messages leave unworked")
	return found
}

// whyUndelivered says why ready messages are not delivered, if it can tell.
func (t trend) whyUndelivered(holdsDeadLetters bool) string {
	info, settings := t.after, &t.after.Settings
	delivered := countIncrease(t.before.Counts.Delivered, info.Counts.Delivered)
	switch {
	case settings.Rate > 0 && delivered > 0 && delivered >= nearlyAtLimit*settings.Rate*t.seconds:
		return "held back by its rate"
	case settings.MaxInFlight > 0 && float64(info.InFlight) >= nearlyAtLimit*float64(settings.MaxInFlight):
		return "held back by its cap"
	case info.Receivers > 0 && settings.FIFO:
		return "waiting in order"
	case info.Receivers > 0 && settings.Rate > 0:
		return "held back by its rate"
	case info.Receivers > 0 || delivered > 0 || holdsDeadLetters:
		return ""
	case info.InFlight == 0:
		return "no receivers"
	case t.seconds >= topRateWindow.Seconds()/2:
		return "receivers are busy or gone"
	}
	return ""
}
