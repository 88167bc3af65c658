package wire

import (
	"time"

	"github.com/vowq/vowq/internal/settings"
)

// Limits of the native API, beside those of the core.
const (
	MaxBatch = 1000   // messages or receipts in one call
	MaxList  = 10_000 // queues or topics on one page
	MaxWait  = time.Minute

	// MaxGroupPause is the longest that a release can pause a group.
	MaxGroupPause = 24 * time.Hour

	// MaxResult is the most bytes in a delete's result, and MaxResults in that result
	// times the delete's receipts.
	MaxResult  = 64 << 10
	MaxResults = 1 << 20
	// MaxWorker is the most bytes in a receiver's name.
	MaxWorker = 256
	// MaxFilterSize is the most bytes in all of a filter's values.
	MaxFilterSize = 64 << 10

	// MaxReceiveID is the most bytes in a [ReceiveIDHeader].
	MaxReceiveID = 64

	// MaxBatchSize fits the largest message in base64. A release or a reject
	// may be as large, for the sake of its error text.
	MaxBatchSize = 48 << 20
	// MaxRequestSize is for every other JSON request.
	MaxRequestSize = 1 << 20
	// MaxValues bounds the members and elements of one JSON document, since
	// each takes far more memory than its text.
	MaxValues = 300_000
)

// The core's limits on one message, repeated for senders, who cannot import it.
const (
	MaxKeyLength  = 1024
	MaxAttributes = 256
	MinPriority   = -2
	MaxPriority   = 2
	MaxDelay      = Duration(settings.MaxDelay)
)

// What an import may claim of a message's past.
const (
	firstYear, lastYear = 1970, 2200 // Unix nanoseconds end in 2262
	maxAttempts         = 1_000_000_000
)
