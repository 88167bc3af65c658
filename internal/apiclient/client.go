// Package apiclient calls the native API over HTTP, with retries and failover.
// The Go library and the commands are both built on it.
package apiclient

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/vowq/vowq/internal/wire"
)

// DefaultURL is where a broker listens unless it is told otherwise.
const DefaultURL = "http://127.0.0.1:9324"

const (
	defaultRetryFor = time.Minute // well inside the default key window
	firstPause      = 20 * time.Millisecond
	maxPause        = 500 * time.Millisecond
	maxIdleConns    = 1024
	connBufferSize  = 32 << 10 // lets the usual shared request pass in one system call
)

// Options are all optional.
type Options struct {
	URL      string // one address, or several with commas between
	Key      string // ID:SECRET
	HTTP     *http.Client
	RetryFor time.Duration // negative: never retry
	// FailFast gives up at once if no address has ever taken a connection: a
	// person wants to hear that the broker is not running.
	FailFast bool
	// Binary uses the binary content type with a broker that has it. A delivery's
	// body then comes as bytes even if it is text, and shares its answer's memory.
	Binary bool
}

// A Client calls a broker, or whichever node of a cluster answers. It is safe
// for concurrent use.
type Client struct {
	addresses []string
	key       string
	http      http.Client
	retryFor  time.Duration
	binary    bool

	sends               *coalescer[outgoing, wire.Sent]
	deletes, extensions *coalescer[string, settlement]

	brokerReadsBinary atomic.Bool

	current  atomic.Uint32 // index of the address to try first
	failFast atomic.Bool
}

// New checks the options. It does not connect.
func New(options Options) (*Client, error) {
	c := &Client{key: strings.TrimSpace(options.Key), retryFor: cmp.Or(options.RetryFor, defaultRetryFor), binary: options.Binary}
	c.sends = &coalescer[outgoing, wire.Sent]{alone: c.sendAlone, together: c.sendTogether, detach: detachBody}
	c.deletes, c.extensions = c.settler(deletion), c.settler(extension)
	if strings.ContainsFunc(c.key, unicode.IsControl) {
		return nil, errors.New("the access key holds a control character")
	}
	for text := range strings.SplitSeq(cmp.Or(options.URL, DefaultURL), ",") {
		address, err := parseAddress(strings.TrimSpace(text))
		if err != nil {
			return nil, err
		}
		c.addresses = append(c.addresses, address)
	}
	if options.HTTP != nil {
		c.http = *options.HTTP
	} else {
		c.http.Transport = &http.Transport{
			Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: maxIdleConns, IdleConnTimeout: time.Minute,
			WriteBufferSize: connBufferSize, ReadBufferSize: connBufferSize,
		}
	}
	// A redirect could turn a send into a GET, whose 200 would pass for an OK.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c.failFast.Store(options.FailFast)
	return c, nil
}

func parseAddress(text string) (string, error) {
	if strings.Contains(text, "@") {
		return "", errors.New("a broker's URL holds no user or password: give the access key by itself")
	}
	full := text
	if !strings.Contains(text, "://") {
		full = "http://" + text
	}
	u, err := url.Parse(full)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || strings.ContainsAny(text, "?#") {
		return "", fmt.Errorf("%q is not a broker's URL, such as %s", text, DefaultURL)
	}
	return strings.TrimRight(u.String(), "/"), nil
}

// Close closes idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// A Call is one request.
type Call struct {
	Method string
	Path   string // from [wire.Path]
	Query  url.Values
	Header http.Header
	In     any // encoded as the body, unless nil
	Out    any // decoded from the reply, unless nil

	Wait time.Duration // how long the broker may wait before it answers, as in a long poll
	// Slow is more time for an answer that takes work, as a search does. Unlike Wait,
	// it adds nothing to the time for retries.
	Slow time.Duration
	// Once marks a call that must not happen twice, such as a purge. It is
	// tried again only if no connection was made.
	Once bool
	// NoRetry, once it is closed, makes the attempt under way the last one.
	// Unlike the end of a context, it lets that attempt have its answer.
	NoRetry <-chan struct{}
}

func (c *Call) mayRetry() bool {
	select {
	case <-c.NoRetry:
		return false
	default:
		return true
	}
}

// A Reply describes the last attempt of a call.
type Reply struct {
	Status  int       // if it was 2xx
	Asked   time.Time // when the request was made
	Retried bool      // an earlier attempt may have had its effect
	InDoubt bool      // the call failed, but it or an earlier attempt may have had its effect
}

// Do makes the call, and tries again, at the next address, while the broker is
// out of reach or unavailable. The broker's refusals are an [*wire.Error].
func (c *Client) Do(ctx context.Context, call Call) (Reply, error) {
	if strings.Contains(call.Path+"/", "//") {
		return Reply{}, wire.Errorf(wire.Invalid, "a name or an id cannot be empty")
	}
	body, err := c.encode(call.In)
	if err != nil {
		return Reply{}, err
	}
	giveUp := time.Now().Add(call.Wait + c.retryFor)
	timeout, pause := c.firstTimeout(&call, len(body.data)), firstPause
	for tries, retried, retriedSameNode := 1, false, false; ; tries++ {
		at := c.current.Load()
		reply, err := c.attempt(ctx, c.addresses[at], &call, &body, timeout)
		if reply.Retried = retried; !NeverConnected(err) {
			c.failFast.Store(false)
			retried = true
		}
		reply.InDoubt = err != nil && (reply.Retried || retried && isTransient(err))
		if err == nil || !isTransient(err) {
			return reply, err
		}
		// Ask a node without a leader once more before moving on. It holds the call until
		// there is a new leader, while the next address may be the very leader that has frozen.
		if !retriedSameNode && len(c.addresses) > 1 && c.retryFor >= 0 && !call.Once && call.mayRetry() && hasCode(err, wire.Unavailable) {
			retriedSameNode, tries = true, tries-1
			continue
		}
		// Move to the next address even if ctx's deadline has passed. Otherwise callers
		// with short deadlines would never leave a frozen node.
		if !errors.Is(ctx.Err(), context.Canceled) || errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
			c.current.CompareAndSwap(at, (at+1)%uint32(len(c.addresses)))
		}
		if ctx.Err() != nil {
			return reply, fmt.Errorf("stopped waiting for the broker at %s: %w", c.addresses[at], ctx.Err())
		}
		if c.retryFor < 0 || !call.mayRetry() || call.Once && !NeverConnected(err) {
			return reply, err
		}
		if errors.Is(err, errNoAnswer) {
			timeout *= 2 // it may be slow rather than frozen
		}
		if tries%len(c.addresses) != 0 {
			continue
		}
		if c.failFast.Load() || time.Now().After(giveUp) {
			return reply, err
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)): //nolint:gosec // jitter
			pause = min(2*pause, maxPause)
		case <-call.NoRetry:
			return reply, err
		case <-ctx.Done():
			return reply, fmt.Errorf("%w, after: %w", ctx.Err(), err)
		}
	}
}

func hasCode(err error, code wire.Code) bool {
	refusal, ok := errors.AsType[*wire.Error](err)
	return ok && refusal.Code == code
}

// isTransient reports whether Do should try again. It does not for a full queue
// or disk: the caller decides whether to wait for room.
func isTransient(err error) bool {
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return refusal.Retryable && refusal.Code != wire.QueueFull && refusal.Code != wire.DiskFull
	}
	return !Permanent(err)
}

// Permanent reports whether the same call would fail again, however late.
func Permanent(err error) bool {
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return !refusal.Retryable
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || errors.Is(err, http.ErrSchemeMismatch)
}

// NeverConnected reports whether a call failed before anything was sent.
func NeverConnected(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial"
}
