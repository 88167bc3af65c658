package vowq

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// timeoutGrace is how long a handler has to return once its time is up.
	timeoutGrace = 10 * time.Second
	// hookTimeout bounds OnError, which keeps a message held while it runs.
	hookTimeout = 30 * time.Second
)

// runWithin runs handler with a timeout, unless that is zero or negative. Go cannot
// stop a goroutine, so a handler that ignores its context is left behind, and its
// message goes back without it.
func runWithin(ctx context.Context, timeout time.Duration, handler Handler, d Delivery) error {
	if timeout <= 0 {
		return runGuarded(ctx, handler, d)
	}
	deadline := time.Now().Add(timeout)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	returned := make(chan error, 1)
	go func() {
		err := errNoReturn
		defer func() { returned <- err }()
		err = runGuarded(ctx, handler, d)
	}()

	var err error
	select {
	case err = <-returned:
	case <-ctx.Done():
		select {
		case err = <-returned:
		case <-time.After(time.Until(deadline.Add(timeoutGrace))):
			err = errors.New("it ignores its context, and is left running")
		}
	}
	if _, said := errors.AsType[*timedOut](err); err == nil || said || time.Now().Before(deadline) {
		return err
	}
	return &timedOut{wrapped{err}, timeout}
}

type timedOut struct {
	wrapped
	timeout time.Duration
}

func (t *timedOut) Is(target error) bool { return target == context.DeadlineExceeded }

func (t *timedOut) Error() string {
	return fmt.Sprintf("the handler timed out after %s: %v", t.timeout.Round(time.Millisecond), t.error)
}
