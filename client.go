package vowq

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"time"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// Config says where the broker is and how to call it. Every field is optional.
type Config struct {
	// URL is the broker's address, or those of a cluster's nodes with commas
	// between them. The default is http://127.0.0.1:9324.
	URL string

	// Key is an access key, "ID:SECRET".
	Key string

	// HTTPClient makes the requests; set it for TLS settings of your own. Its
	// Timeout, if any, must be longer than the Wait given to [Queue.Receive].
	// A request that several calls share carries none of their contexts' values.
	HTTPClient *http.Client

	// RetryFor is how long a call is tried again while the broker is out of
	// reach or has no leader: one minute by default, and not at all if negative.
	// Keep it shorter than the queues' key window, or a retried send can be
	// stored twice. A context's deadline always ends a call.
	RetryFor time.Duration

	// Inject adds the trace context of a send's ctx to the message's
	// attributes. It cannot replace attributes that the message already has.
	Inject func(ctx context.Context, attributes map[string]string)

	// Extract undoes Inject: it returns the context for a worker's handler.
	Extract func(ctx context.Context, attributes map[string]string) context.Context

	// SendMiddleware wraps every send, the first outermost, and once for all of its
	// retries. It gets copies of the messages and their attributes, which it may
	// change. A Body is still the caller's: replace it, and do not write into it.
	SendMiddleware []func(next SendFunc) SendFunc
}

// A Client calls one broker or cluster. It is safe for concurrent use, and a
// program needs only one.
type Client struct {
	config    Config
	api       *apiclient.Client
	sendChain SendFunc // nil without middleware
}

// NewClient checks config. It does not connect, so the broker need not be up.
func NewClient(config Config) (*Client, error) {
	caller, err := apiclient.New(apiclient.Options{
		URL: config.URL, Key: config.Key, HTTP: config.HTTPClient, RetryFor: config.RetryFor, Binary: true,
	})
	if err != nil {
		return nil, fmt.Errorf("vowq: %w", err)
	}
	return &Client{config: config, api: caller, sendChain: chainSends(config.SendMiddleware)}, nil
}

// Close closes the connections that are idle. Calls in progress go on.
func (c *Client) Close() { c.api.Close() }

// Queue returns a handle on the queue with that name, which need not exist yet.
func (c *Client) Queue(name string) *Queue { return &Queue{target{c, wire.Queues, name}} }

// Topic returns a handle on the topic with that name, which need not exist yet.
func (c *Client) Topic(name string) *Topic { return &Topic{target{c, wire.Topics, name}} }

// A target is a queue, a topic or a schedule: a name that calls go to.
type target struct {
	client     *Client
	collection string
	name       string
}

// call makes a call to the path under the target's own.
func (t *target) call(ctx context.Context, call apiclient.Call, path ...string) (apiclient.Reply, error) {
	call.Path = wire.Path(append([]string{t.collection, t.name}, path...)...)
	reply, err := t.client.api.Do(ctx, call)
	return reply, publicError(err)
}

func targetOf(to Sender) (*target, error) {
	switch to := to.(type) {
	case *Queue:
		return &to.target, nil
	case *Topic:
		return &to.target, nil
	}
	return nil, publicError(wire.Errorf(wire.Invalid, "messages go to a *Queue or a *Topic, not to a %T", to))
}

// paged yields the entries of one page after another, and ends after an error. A
// page may be empty and still have a next one.
func paged[T any](page func(after string) (entries []T, next string, err error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for after := ""; ; {
			entries, next, err := page(after)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, entry := range entries {
				if !yield(entry, nil) {
					return
				}
			}
			if after = next; after == "" {
				return
			}
		}
	}
}

// pageAfter adds a page's place to its query.
func pageAfter(query url.Values, after string) url.Values {
	if after != "" {
		query.Set("after", after)
	}
	return query
}

// longPoll shortens wait to fit the HTTP client's timeout, at which that would hang
// up, perhaps on an answer.
func (c *Client) longPoll(wait time.Duration) time.Duration {
	if own := c.config.HTTPClient; own != nil && own.Timeout > 0 {
		return min(wait, own.Timeout/2)
	}
	return wait
}
