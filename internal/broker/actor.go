package broker

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/vowq/vowq/internal/queue"
)

// An Actor is whoever makes a call, as the log of administrative changes names it.
// The zero Actor is the broker itself.
type Actor struct {
	Key  string // the id; empty if the broker has no keys
	From string // the client's address, or a place in the config file
	Via  string // the front, or ViaConfig
}

// The ways for a change to come that the log treats apart.
const (
	ViaConfig = "config"
	ViaNSQ    = "nsq" // the TCP protocol, whose clients make what they use
	viaBroker = "broker"
)

// As returns the same broker, for calls that the log ascribes to actor.
func (b *Broker) As(actor Actor) *Broker { return &Broker{b.shared, actor} }

// Record logs an administrative change that is made outside the rules, which report their own.
func (b *Broker) Record(r queue.Report) { b.actor.Log(b.options.Logger, r, nil) }

// Log writes the one line for an administrative change. With a failure, the change
// may or may not have been stored.
func (a Actor) Log(logger *slog.Logger, r queue.Report, failure error) {
	if r.CountMessages != nil {
		r.Messages = r.CountMessages()
	}
	line := []any{"action", r.Action}
	details := append([]string{r.Subject, r.Name}, r.Details...)
	for i := 0; i < len(details); i += 2 {
		if details[i+1] != "" {
			line = append(line, details[i], details[i+1])
		}
	}
	via := cmp.Or(a.Via, viaBroker)
	line = append(line, "messages", r.Messages, "key", a.Key, "from", a.From, "via", via)
	level := slog.LevelInfo
	switch {
	case failure != nil:
		level, line = slog.LevelWarn, append(line, "unconfirmed", failure)
	case via == ViaConfig && r.Messages > 0: // nobody was there to ask
		level = slog.LevelWarn
	case r.Ephemeral && (via == ViaNSQ || via == viaBroker):
		level = slog.LevelDebug
	}
	logger.Log(context.Background(), level, "administrative change", line...)
}

// logReports has what the call that holds the lock has reported logged, in order, once it
// is committed. It returns a channel that is closed after that, or nil if there was nothing.
func (b *Broker) logReports() <-chan struct{} {
	reports := b.decider.TakeReports()
	if len(reports) == 0 {
		return nil
	}
	open, earlier, logged := b.open, b.lastLogged, make(chan struct{})
	b.lastLogged = logged
	go func() {
		defer close(logged)
		<-open.done // its caller or the flush writes it
		if earlier != nil {
			<-earlier
		}
		for _, r := range reports {
			b.actor.Log(b.options.Logger, r, open.err)
		}
	}()
	return logged
}

// awaitLogged returns once every change so far is committed, or has failed, and is logged.
func (b *Broker) awaitLogged() {
	b.mu.Lock()
	logged := b.lastLogged
	b.mu.Unlock()
	if logged != nil {
		<-logged
	}
}
