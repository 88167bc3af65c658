package vowq

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

// KindAttribute holds the name of a job's [Kind]. With a body in JSON, it is all
// that a program in another language needs to send a job.
const KindAttribute = "vowq.kind"

// defaultKindTimeout is far beyond most jobs, and still frees one that hangs within the hour.
const defaultKindTimeout = 30 * time.Minute

// A Kind is a sort of job whose arguments are a T, which travels as JSON. Declare
// it once, as a variable that senders and workers share. Only Name is needed.
type Kind[T any] struct {
	// Name tells it from the other kinds in its queue.
	Name string
	// Formerly lists other names to handle, so that jobs survive a renaming. The
	// name "" takes messages that have no kind.
	Formerly []string

	// Defaults gives all of a job's message but its body: its Priority, Group,
	// Unique value and so on.
	Defaults func(args T) Message

	// Timeout is like [WorkOptions.Timeout], and the shorter of the two holds. If
	// neither is set it is 30 minutes. A negative one means none.
	Timeout time.Duration
	// RetryDelays are the waits after the first failed attempt, the second and so
	// on, and the last one repeats. Each acts as a [RetryAfter], unless the error
	// has its own.
	RetryDelays []time.Duration
}

// A Job is a delivery with its arguments decoded.
type Job[T any] struct {
	Args T
	Delivery
}

// Kind returns the name of the message's [Kind], or "" if it has none.
func (d Delivery) Kind() string { return d.Attributes[KindAttribute] }

// A Sender is a [*Queue] or a [*Topic].
type Sender interface {
	Name() string
	Send(ctx context.Context, m Message) (Sent, error)
}

// Send sends one job to a queue or topic. See [Kind.Message] for edits.
func (k Kind[T]) Send(ctx context.Context, to Sender, args T, edits ...func(*Message)) (Sent, error) {
	m, err := k.Message(args, edits...)
	if err != nil {
		return Sent{}, err
	}
	return to.Send(ctx, m)
}

// Message returns a job as a message, for a batch or an outbox. Edits change the
// kind's Defaults for this one job.
//
// A Key or Unique value then gets the kind's name and a colon in front, so that
// two kinds of job about one order never pass for each other.
func (k Kind[T]) Message(args T, edits ...func(*Message)) (m Message, err error) {
	if k.Name == "" {
		return Message{}, publicError(wire.Errorf(wire.Invalid, "a kind needs a name"))
	}
	if k.Defaults != nil {
		m = k.Defaults(args)
	}
	m.Attributes = copyOf(m.Attributes)
	for _, edit := range edits {
		edit(&m)
	}
	if m.Body != nil {
		return Message{}, publicError(wire.Errorf(wire.Invalid, "the body of a job of kind %q is its arguments, and cannot be set", k.Name))
	}
	if m.Body, err = json.Marshal(args); err != nil {
		return Message{}, publicError(wire.Errorf(wire.Invalid, "the arguments of a job of kind %q: %v", k.Name, err))
	}
	attributes := make(map[string]string, len(m.Attributes)+1) // an edit may have set a map that others use
	maps.Copy(attributes, m.Attributes)
	attributes[KindAttribute] = k.Name
	m.Attributes, m.Key, m.Unique = attributes, k.qualify(m.Key), k.qualify(m.Unique)
	return m, nil
}

func (k Kind[T]) qualify(value string) string {
	if value == "" {
		return ""
	}
	return k.Name + ":" + value
}

// Handle pairs the kind with the function that does its jobs, for [Dispatch].
// What the function returns means the same as for a [Handler].
//
// Fields of the JSON that T lacks are ignored. A job whose arguments cannot be
// decoded is never dropped: it goes to the dead-letter queue or, if the queue
// names none, fails like any other.
//
// Handle panics if the kind has no name or work is nil.
func (k Kind[T]) Handle(work func(ctx context.Context, job Job[T]) error) Route {
	if k.Name == "" || work == nil {
		panic("vowq: Handle needs a kind with a name, and a function")
	}
	decodeAndWork := func(ctx context.Context, d Delivery) error {
		job := Job[T]{Delivery: d}
		if err := json.Unmarshal(d.Body, &job.Args); err != nil {
			return &undecodable{wrapped{fmt.Errorf("cannot decode the arguments of a job of kind %q: %w", k.Name, err)}}
		}
		return work(ctx, job)
	}
	return Route{append([]string{k.Name}, k.Formerly...), func(ctx context.Context, d Delivery) error {
		return k.withRetryDelay(runWithin(ctx, k.timeoutUnder(ctx), decodeAndWork, d), d.Attempts)
	}}
}

type undecodable struct{ wrapped }

func (k Kind[T]) timeoutUnder(ctx context.Context) time.Duration {
	if k.Timeout != 0 {
		return k.Timeout
	}
	if deadline, ok := ctx.Deadline(); ok {
		return max(time.Until(deadline), 1)
	}
	return defaultKindTimeout
}

func (k Kind[T]) withRetryDelay(err error, attempt int) error {
	if err == nil || len(k.RetryDelays) == 0 || errors.Is(err, errNotTried) {
		return err
	}
	if _, own := errors.AsType[*retryAfter](err); own {
		return err
	}
	return RetryAfter(k.RetryDelays[min(max(attempt, 1), len(k.RetryDelays))-1], err)
}
