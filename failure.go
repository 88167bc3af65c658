package vowq

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

// unrejectedDelay spaces the tries of a message that the broker cannot reject.
const unrejectedDelay = time.Minute

// A failure is how a message that is not done goes back.
type failure struct {
	reason string
	delay  *wire.Duration // nil leaves it to the broker
	pause  time.Duration  // of its group
	snooze bool
	reject bool

	// What else the error holds, for the worker to act on.
	panicked       *PanicError
	undecodable    bool
	logUnknownKind bool
}

// failureOf reads what a handler's error asks for.
func failureOf(err error) *failure {
	// The broker takes a release without a reason for no failure, and would not back off.
	f := &failure{reason: cmp.Or(err.Error(), "the handler failed")}
	_, f.reject = errors.AsType[*permanent](err)
	f.snooze = !f.reject && errors.Is(err, errNotTried)
	f.panicked, _ = errors.AsType[*PanicError](err)
	_, f.undecodable = errors.AsType[*undecodable](err)
	if unknown, ok := errors.AsType[*unknownKind](err); ok {
		f.logUnknownKind = unknown.log && f.snooze
	}
	if retry, ok := errors.AsType[*retryAfter](err); ok {
		f.delay = new(wire.Duration(retry.delay))
	}
	if paused, ok := errors.AsType[*pauseGroup](err); ok {
		f.pause = paused.pause
	}
	return f
}

func atLeast(delay *wire.Duration, least time.Duration) *wire.Duration {
	if delay != nil && *delay >= wire.Duration(least) {
		return delay
	}
	return new(wire.Duration(least))
}

// giveBack ends the attempts of messages as f says. Only a lone message is ever
// rejected. Where the broker lacks what f asks for, it makes the nearest plain
// release, so that no message is lost or stays hidden.
func (q *Queue) giveBack(ctx context.Context, receipts []string, f *failure) error {
	plain := wire.Release{Receipts: receipts, Delay: f.delay, Error: shortReason(f.reason)}
	wanted := plain
	wanted.PauseGroup = wire.Duration(f.pause)
	var err error
	switch {
	case f.reject:
		// Only a release can pause a group, and its receipt stays good for the reject.
		if f.pause > 0 {
			err = q.release(ctx, wanted)
		}
		if err == nil {
			err = q.Reject(ctx, receipts[0], f.reason)
		}
		plain.Delay = atLeast(plain.Delay, unrejectedDelay)
	case f.snooze:
		plain.Delay = atLeast(plain.Delay, 0)
		wanted.Delay, wanted.Snooze, wanted.Error = plain.Delay, true, ""
		err = q.release(ctx, wanted)
	case f.pause > 0:
		err = q.release(ctx, wanted)
	default:
		return q.release(ctx, plain)
	}
	if !isUnsupported(err) {
		return err
	}
	plain.Delay = atLeast(plain.Delay, f.pause)
	return q.release(ctx, plain)
}

// isUnsupported reports whether err is how a broker refuses a feature that it
// lacks. An older one knows no such field or route, and a half-upgraded cluster
// answers with a conflict.
func isUnsupported(err error) bool {
	refusal, ok := errors.AsType[*wire.Error](err)
	return ok && (refusal.Code == wire.Invalid || refusal.Code == wire.UnknownRoute || refusal.Code == wire.Conflict)
}
