package sqs

import (
	"bytes"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/sqs/query"
	"github.com/vowq/vowq/internal/front/sqs/sigv4"
)

// A call is one request on its way through the front.
type call struct {
	*Front
	request *http.Request
	service *service
	action  string
	key     *auth.Key
	inbox   *broker.Inbox // of a receive

	target string      // the X-Amz-Target of a JSON request
	body   []byte      // of a JSON request
	form   *query.Form // of a Query request
}

func newCall(f *Front, r *http.Request) *call {
	return &call{Front: f, request: r, service: sqsService, target: r.Header.Get("X-Amz-Target")}
}

func (c *call) endTurn() {
	if c.inbox != nil {
		c.inbox.Release()
	}
}

func (c *call) speaksJSON() bool { return c.target != "" }

// wantsTree reports whether a Query call would rather have its XML as JSON.
func (c *call) wantsTree() bool {
	return !c.speaksJSON() && strings.HasPrefix(strings.ToLower(c.request.Header.Get("Accept")), "application/json")
}

func (c *call) serve(w http.ResponseWriter, buffer *bytes.Buffer) (any, error) {
	signature, err := c.identify()
	if err != nil {
		return nil, err
	}
	if err := readBody(w, c.request, buffer); err != nil {
		return nil, err
	}
	if signature != nil {
		if err := signature.Verify(c.key.Secret, buffer.Bytes(), time.Now()); err != nil {
			return nil, signatureMismatch.with("%v", err)
		}
	}
	if err := c.route(buffer.Bytes()); err != nil {
		return nil, err
	}
	if signature != nil && signature.Service != c.service.name {
		return nil, signatureMismatch.with("Credential should be scoped to correct service: '%s'.", c.service.name)
	}
	run := c.service.actions[c.action]
	if run == nil {
		return nil, c.wrongAction()
	}
	return run(c)
}

// identify finds the key that the caller claims, and the signature that has yet
// to prove it. On a broker without keys there is none to check.
func (c *call) identify() (*sigv4.Signature, error) {
	if c.key = c.guard.Anonymous(); c.key != nil {
		return nil, nil
	}
	signature, err := sigv4.Parse(c.request)
	if errors.Is(err, sigv4.ErrUnsigned) {
		return nil, missingToken.with("Request is missing Authentication Token")
	} else if err != nil {
		return nil, incompleteSignature.with("%v", err)
	}
	if c.key = c.guard.Lookup(signature.KeyID); c.key == nil {
		return nil, unknownKey.with("The security token included in the request is invalid.")
	}
	return signature, nil
}

// route finds the service and the action's name.
func (c *call) route(body []byte) (err error) {
	if method := c.request.Method; method != http.MethodPost && (method != http.MethodGet || c.speaksJSON()) {
		return wrongMethod.with("The method %.20s is not allowed.", method)
	}
	if c.speaksJSON() {
		var ours bool
		if c.action, ours = strings.CutPrefix(c.target, "AmazonSQS."); !ours {
			return c.wrongAction()
		}
		c.body = body
		return nil
	}
	if c.form, err = query.Parse(string(body), c.request.URL.RawQuery); err != nil {
		return malformedQuery.with("The request is not a valid form: %.300v.", err)
	}
	if c.action = c.form.Get("Action"); c.action == "" {
		return errNoAction
	}
	// Two actions have the same name in both services.
	inSNS, inSQS := snsService.actions[c.action] != nil, sqsService.actions[c.action] != nil
	if c.form.Get("Version") == snsVersion || c.form.Get("TopicArn") != "" || inSNS && !inSQS {
		c.service = snsService
	}
	return nil
}

func (c *call) wrongAction() error {
	return invalidAction.with("The action %.80s is not valid for this endpoint.", c.action)
}

func (c *call) decode(into any) error {
	if c.speaksJSON() {
		return decodeJSON(c.body, into)
	}
	if err := c.form.Decode(into); err != nil {
		return invalidValue.with("One or more parameters are invalid. Reason: %v.", err)
	}
	return nil
}
