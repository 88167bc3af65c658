package aws

import (
	"bytes"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/aws/query"
	"github.com/vowq/vowq/internal/front/aws/sigv4"
)

// A Call is one request to SQS or SNS.
type Call struct {
	account
	Request *http.Request
	Action  string
	Key     *auth.Key // the caller's
	// Inbox is set by an action whose output points into it. The Handler
	// releases it once the answer is encoded.
	Inbox *broker.Inbox

	handler *Handler
	api     *api

	target string      // the X-Amz-Target of a JSON request
	body   []byte      // Of a JSON request
	form   *query.Form // of a Query request
}

// newCall takes the request to be for SQS until route has read it.
func (h *Handler) newCall(r *http.Request) *Call {
	return &Call{account: h.account, Request: r, handler: h, api: &h.sqs, target: r.Header.Get("X-Amz-Target")}
}

func (c *Call) releaseInbox() {
	if c.Inbox != nil {
		c.Inbox.Release()
	}
}

// Actor names the caller in the log of administrative changes.
func (c *Call) Actor() broker.Actor {
	return broker.Actor{Key: c.Key.ID, From: c.Request.RemoteAddr, Via: c.api.name}
}

// SpeaksJSON reports whether the request uses the JSON protocol, and not Query.
func (c *Call) SpeaksJSON() bool { return c.target != "" }

// wantsQueryAsJSON reports whether a Query call asks for its answer as JSON instead of XML.
func (c *Call) wantsQueryAsJSON() bool {
	return !c.SpeaksJSON() && strings.HasPrefix(strings.ToLower(c.Request.Header.Get("Accept")), "application/json")
}

func (c *Call) serve(w http.ResponseWriter, buffer *bytes.Buffer) (any, error) {
	signature, err := c.identify()
	if errors.Is(err, errUnsigned) && c.routeUnsigned(w, buffer) {
		c.enterRegion()
		return c.api.Run(c)
	} else if err != nil {
		return nil, err
	}
	if err := readBody(w, c.Request, buffer); err != nil {
		return nil, err
	}
	if signature != nil {
		if err := c.verify(signature, buffer.Bytes()); err != nil {
			return nil, err
		}
	}
	if err := c.route(buffer.Bytes()); err != nil {
		return nil, err
	}
	if signature != nil && signature.Service != c.api.name {
		return nil, signatureMismatch.With("Credential should be scoped to correct service: '%s'.", c.api.name)
	}
	if !c.api.offers(c.Action) {
		return nil, c.WrongAction()
	}
	c.enterRegion()
	return c.api.Run(c)
}

// identify returns the request's signature, which can be verified only once the
// body is read. A broker without keys ignores signatures, so then it sets the key
// and returns nil.
func (c *Call) identify() (*sigv4.Signature, error) {
	if c.Key = c.handler.guard.Anonymous(); c.Key != nil {
		return nil, nil
	}
	signature, err := sigv4.Parse(c.Request)
	if errors.Is(err, sigv4.ErrUnsigned) {
		return nil, errUnsigned
	} else if err != nil {
		return nil, incompleteSignature.With("%v", err)
	}
	if c.handler.guard.Lookup(signature.KeyID) == nil {
		return nil, errUnknownKey
	}
	return signature, nil
}

var (
	errUnsigned   = missingToken.With("Request is missing Authentication Token")
	errUnknownKey = unknownKey.With("The security token included in the request is invalid.")
)

var noRights = new(auth.Key)

// maxUnsignedBody bounds what is read from a caller who has no key.
const maxUnsignedBody = 4096

// routeUnsigned lets through the two actions that the links in SNS's envelopes
// call. They get a key without rights, and have to bring a token.
func (c *Call) routeUnsigned(w http.ResponseWriter, buffer *bytes.Buffer) bool {
	if size := c.Request.ContentLength; c.SpeaksJSON() || size < 0 || size > maxUnsignedBody {
		return false
	}
	if readBody(w, c.Request, buffer) != nil || c.route(buffer.Bytes()) != nil || c.Action != "ConfirmSubscription" && c.Action != "Unsubscribe" {
		c.api = &c.handler.sqs
		return false
	}
	c.Key = noRights
	return true
}

// Signed reports whether the request has a signature. A broker without keys has not verified it.
func (c *Call) Signed() bool { return c.Key != noRights && sigv4.Region(c.Request) != "" }

// verify sets the key whose secret made the signature.
func (c *Call) verify(signature *sigv4.Signature, body []byte) error {
	var refusal error = errUnknownKey // a reload may have removed it while the body came
	for _, key := range c.handler.guard.Lookup(signature.KeyID) {
		err := signature.Verify(key.Secret, body, time.Now(), &c.handler.public)
		if err == nil {
			c.Key = key
			return nil
		}
		refusal = signatureMismatch.With("%v", err)
	}
	return refusal
}

// route finds the service and the action's name.
func (c *Call) route(body []byte) (err error) {
	if method := c.Request.Method; method != http.MethodPost && (method != http.MethodGet || c.SpeaksJSON()) {
		return wrongMethod.With("The method %.20s is not allowed.", method)
	}
	if c.SpeaksJSON() {
		var ours bool
		if c.Action, ours = strings.CutPrefix(c.target, "AmazonSQS."); !ours {
			return c.WrongAction()
		}
		c.body = body
		return nil
	}
	if c.form, err = query.Parse(string(body), c.Request.URL.RawQuery); err != nil {
		return malformedQuery.With("The request is not a valid form: %.300v.", err)
	}
	if c.Action = c.form.Get("Action"); c.Action == "" {
		return errNoAction
	}
	// Two actions have the same name in both services.
	inSNS, inSQS := c.handler.sns.offers(c.Action), c.handler.sqs.offers(c.Action)
	if c.form.Get("Version") == snsVersion || c.form.Get("TopicArn") != "" || inSNS && !inSQS {
		c.api = &c.handler.sns
	}
	return nil
}

// WrongAction is the error for an action that cannot be called at this address.
func (c *Call) WrongAction() error {
	return invalidAction.With("The action %.80s is not valid for this endpoint.", c.Action)
}

// Decode fills the action's input struct from the request.
func (c *Call) Decode(into any) error {
	if c.SpeaksJSON() {
		return DecodeJSON(c.body, into)
	}
	if err := c.form.Decode(into); err != nil {
		return badValues(err)
	}
	return nil
}
