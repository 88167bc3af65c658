// Package aws is what the SQS and SNS fronts share: the JSON and Query
// protocols, signatures, errors, ARNs, and the parameters that both APIs have.
//
// A [Handler] authenticates a request, works out which [Service] it is for and
// runs the action. The action returns an output struct or an error, and the
// Handler encodes either in the request's protocol.
package aws

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"sync"

	"github.com/vowq/vowq/internal/auth"
)

// What URLs and ARNs hold unless the Config says otherwise.
const (
	defaultAccount = "000000000000"
	defaultRegion  = "us-east-1"
)

// Config is what an operator may choose for SQS and SNS.
type Config struct {
	Account string
	// Region is that of the ARNs in every answer. If it is empty, each caller gets
	// them in the region that it signed for.
	Region string
	// LiftLimits allows delays of up to 365 days, and drops the 60 s waits
	// after a purge and after a queue's deletion.
	LiftLimits bool
}

// Options are all optional.
type Options struct {
	Config
	// PublicURL is where clients reach the broker through a proxy. Its path has no
	// slash at the end, and is no longer in the requests that arrive here.
	PublicURL url.URL
	Guard     *auth.Guard
	Logger    *slog.Logger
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

// A Handler answers SQS and SNS requests on any path. The two share a port, and
// only a request's parameters tell which of them it is for.
type Handler struct {
	account
	region       string
	regionChosen bool // by the operator
	public       url.URL
	sqs, sns     api
	guard        *auth.Guard
	logger       *slog.Logger
}

// NewHandler returns the handler for one broker: queues is its SQS, and topics its SNS.
func NewHandler(queues, topics Service, options Options) *Handler {
	region := cmp.Or(options.Region, defaultRegion)
	return &Handler{
		account:      newAccount(cmp.Or(options.Account, defaultAccount), region),
		region:       region,
		regionChosen: options.Region != "",
		public:       options.PublicURL,
		sqs:          api{queues, "sqs", sqsNamespace, queues.Actions()},
		sns:          api{topics, "sns", snsNamespace, topics.Actions()},
		guard:        options.Guard,
		logger:       cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
	}
}

const (
	// maxRequestSize leaves room for 1 MiB of messages with every byte escaped as \uXXXX.
	maxRequestSize = 8 << 20
	// maxPooledBuffer keeps a rare large request from pinning its memory.
	maxPooledBuffer = 64 << 10
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The buffer holds the request and then the answer. Decoding copies from it.
	buffer, _ := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	c := h.newCall(r)
	defer c.releaseInbox() // in case of a panic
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
		return requestTooLarge.With("A request is at most %d bytes long.", maxRequestSize)
	}
	return requestTimeout.With("The request's body did not arrive in full.")
}
