package vowq

import (
	"context"
	"net/http"
	"time"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// A Reason counts the messages whose last errors differ only in their ids, addresses and numbers.
type Reason struct {
	// Reason is what those errors share. As [Filter.Reason], it finds these messages.
	Reason string
	Count  int
	// Example is the last error of the newest, which arrived at NewestAt.
	Example  string
	NewestAt time.Time
}

// Reasons counts the messages in the queue that match by what went wrong, the most
// common reason first. It looks through the whole queue, and changes nothing.
func (q *Queue) Reasons(ctx context.Context, filter Filter) ([]Reason, error) {
	conditions, err := filter.toWire()
	if err != nil {
		return nil, err
	}
	sums, err := wire.SumReasons(func(after string) (page wire.Reasons, err error) {
		call := apiclient.Call{Method: http.MethodGet, Query: pageAfter(conditions.Query(), after), Out: &page}
		_, err = q.target.call(ctx, call, "reasons")
		return page, err
	})
	var reasons []Reason
	for _, sum := range sums {
		reasons = append(reasons, Reason{sum.Reason, sum.Count, sum.Example, sum.NewestAt.Time})
	}
	return reasons, err
}
