package vowq

import (
	"context"
	"sync/atomic"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/wire"
)

// An attempt is a message in a worker's hands. It is also the parent of its
// handler's context, so that a result has a place at no further allocation.
type attempt struct {
	context.Context
	delivery Delivery
	result   atomic.Pointer[string]
}

type attemptKey struct{}

func (a *attempt) Value(key any) any {
	if key == (attemptKey{}) {
		return a
	}
	return a.Context.Value(key)
}

// SetResult gives the job of a handler's ctx a result, for [Queue.Wait] and the
// queue's history. It is stored with the delete, so only if the handler returns
// nil, and the last call wins. Outside a worker it does nothing.
//
// A result is UTF-8 text, such as JSON, of up to 64 KiB. Any other is an
// [ErrInvalid]; a handler that returns that error has its work tried again.
func SetResult(ctx context.Context, result string) error {
	err := checkResult(result)
	if a, ok := ctx.Value(attemptKey{}).(*attempt); ok && err == nil {
		a.result.Store(&result)
	}
	return err
}

func checkResult(result string) error {
	if len(result) > wire.MaxResult || !utf8.ValidString(result) {
		return publicError(wire.Errorf(wire.Invalid, "a result is UTF-8 text of at most %d bytes", wire.MaxResult))
	}
	return nil
}
