// Package sqs serves the APIs of Amazon SQS and SNS.
//
// A request is authenticated, decoded from JSON or from the Query protocol into
// its action's input struct, and handed to that action, which is a method of
// call. The action returns an output struct or an error, and one place encodes
// either in the request's protocol. The queue rules are all the broker's.
package sqs

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// What URLs and ARNs hold unless the Config says otherwise.
const (
	defaultAccount = "000000000000"
	defaultRegion  = "us-east-1"
)

// Config is what an operator may choose.
type Config struct {
	Account string
	Region  string
	// LiftLimits allows delays of up to 365 days, and drops the 60 s waits
	// after a purge and after a queue's deletion.
	LiftLimits bool
}

// Options are all optional.
type Options struct {
	Config
	Guard  *auth.Guard
	Logger *slog.Logger
}

var (
	accountPattern = regexp.MustCompile(`^[0-9]{12}$`)
	regionPattern  = regexp.MustCompile(`^[a-z0-9-]{1,64}$`)
)

// Check refuses an account or region that clients could not read from an ARN.
func (c Config) Check() error {
	if c.Account != "" && !accountPattern.MatchString(c.Account) {
		return fmt.Errorf("an AWS account id is 12 digits, not %q", c.Account)
	}
	if c.Region != "" && !regionPattern.MatchString(c.Region) {
		return fmt.Errorf("an AWS region is lower-case letters, digits and hyphens, not %q", c.Region)
	}
	return nil
}

// A Front answers SQS and SNS requests on any path.
type Front struct {
	broker *broker.Broker
	account
	guard    *auth.Guard
	logger   *slog.Logger
	maxDelay int // seconds

	deleted, purged *memo[string, struct{}] // queues that are within their 60 s
	attempts        *memo[attempt, []queue.Receipt]
	repeatable      *memo[queue.Receipt, struct{}] // of attempts, until their visibility is changed
	filters         *memo[string, filterSet]       // by topic
}

// New returns the front of one broker.
func New(b *broker.Broker, options Options) *Front {
	wait, maxDelay := time.Minute, maxDelaySeconds
	if options.LiftLimits {
		wait, maxDelay = 0, int(queue.MaxDelay/time.Second)
	}
	return &Front{
		broker:     b,
		account:    newAccount(cmp.Or(options.Account, defaultAccount), cmp.Or(options.Region, defaultRegion)),
		guard:      options.Guard,
		logger:     cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		maxDelay:   maxDelay,
		deleted:    newMemo[string, struct{}](wait, queue.MaxQueues),
		purged:     newMemo[string, struct{}](wait, queue.MaxQueues),
		attempts:   newMemo[attempt, []queue.Receipt](attemptWindow, maxAttemptReceipts),
		repeatable: newMemo[queue.Receipt, struct{}](attemptWindow, maxAttemptReceipts),
		filters:    newMemo[string, filterSet](filterLifetime, maxFilterBytes),
	}
}

const (
	// maxRequestSize leaves room for 1 MiB of messages with every byte escaped as \uXXXX.
	maxRequestSize = 8 << 20
	// maxPooledBuffer keeps a rare large request from pinning its memory.
	maxPooledBuffer = 64 << 10
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (f *Front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The buffer holds the request and then the answer. Decoding copies from it.
	buffer, _ := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	c := newCall(f, r)
	defer c.endTurn() // in case of a panic
	result, err := c.serve(w, buffer)
	buffer.Reset()
	c.answer(w, buffer, result, err)
	if buffer.Cap() <= maxPooledBuffer {
		buffers.Put(buffer)
	}
}

func readBody(w http.ResponseWriter, r *http.Request, into *bytes.Buffer) error {
	var err error
	if r.ContentLength <= maxRequestSize {
		if _, err = into.ReadFrom(http.MaxBytesReader(w, r.Body, maxRequestSize)); err == nil {
			return nil
		}
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge || err == nil {
		return requestTooLarge.with("A request is at most %d bytes long.", maxRequestSize)
	}
	return requestTimeout.with("The request's body did not arrive in full.")
}
