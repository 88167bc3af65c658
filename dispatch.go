package vowq

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

const (
	// A job of an unknown kind waits for a quarter of its age, within these bounds.
	// So a deploy delays it little, and a kind that nobody handles costs little.
	minUnknownWait, maxUnknownWait = time.Second, 15 * time.Minute

	unknownLogPause = time.Minute
)

// A Route is a kind with its function, from [Kind.Handle].
type Route struct {
	names   []string
	handler Handler
}

// Dispatch returns a handler that gives each job to the route of its kind. It
// panics if two routes share a name.
//
// A job of any other kind may be for a newer worker, as during a deploy. It is
// snoozed for a quarter of its age, from 1 s to 15 minutes, and so spends no
// attempt. The worker logs one such job a minute.
func Dispatch(routes ...Route) Handler {
	handlers := map[string]Handler{}
	for _, route := range routes {
		for _, name := range route.names {
			if handlers[name] != nil {
				panic(fmt.Sprintf("vowq: the kind %q is handled twice", name))
			}
			handlers[name] = route.handler
		}
	}
	var nextLog atomic.Int64 // in Unix nanoseconds
	return func(ctx context.Context, d Delivery) error {
		if handler := handlers[d.Kind()]; handler != nil {
			return handler(ctx, d)
		}
		now, due := time.Now(), nextLog.Load()
		return &unknownKind{
			wrapped: wrapped{Snooze(min(max(now.Sub(d.SentAt)/4, minUnknownWait), maxUnknownWait))},
			name:    d.Kind(),
			log:     now.UnixNano() >= due && nextLog.CompareAndSwap(due, now.Add(unknownLogPause).UnixNano()),
		}
	}
}

type unknownKind struct {
	wrapped
	name string
	log  bool
}

func (u *unknownKind) Error() string { return fmt.Sprintf("no handler for the kind %.100q", u.name) }
