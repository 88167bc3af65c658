// Package awstest calls the SQS and SNS fronts in tests, as a client on the wire would.
package awstest

import (
	"encoding/json"
	"encoding/xml"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/aws"
)

// What the URLs and ARNs of the default account start with.
const (
	URLPrefix   = "http://example.com/000000000000/"
	QueuePrefix = "arn:aws:sqs:us-east-1:000000000000:"
	TopicPrefix = "arn:aws:sns:us-east-1:000000000000:"
)

// An Object is a JSON object.
type Object = map[string]any

// A Client calls a front as the wire would, without a socket.
type Client struct {
	*testing.T
	Broker *broker.Broker
	Front  http.Handler
	Sign   func(r *http.Request, service, body string) // nil leaves requests unsigned
}

// Do signs and serves a request.
func (c *Client) Do(r *http.Request, service, body string) Reply {
	c.Helper()
	if c.Sign != nil {
		c.Sign(r, service, body)
	}
	got := Reply{t: c.T, ResponseRecorder: httptest.NewRecorder()}
	c.Front.ServeHTTP(got.ResponseRecorder, r)
	var err error
	if got.Header().Get("Content-Type") == "text/xml" {
		var root element
		err = xml.Unmarshal(got.Body.Bytes(), &root)
		got.tree = root.tree()
	} else {
		err = json.Unmarshal(got.Body.Bytes(), &got.tree)
	}
	if err != nil {
		c.Fatalf("%v in %s", err, got.Body)
	}
	return got
}

// Call sends JSON, given as a value or as its text.
func (c *Client) Call(action string, in any) Reply {
	c.Helper()
	body, isText := in.(string)
	if !isText {
		body = aws.JSONText(in)
	}
	r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	r.Header.Set("X-Amz-Target", "AmazonSQS."+action)
	return c.Do(r, "sqs", body)
}

// On is Call for a queue.
func (c *Client) On(name, action string, in Object) Reply {
	c.Helper()
	all := Object{"QueueUrl": URLPrefix + url.PathEscape(name)}
	for key, value := range in {
		all[key] = value
	}
	return c.Call(action, all)
}

// Post sends a Query request, signed for a service.
func (c *Client) Post(service, path, body string) Reply {
	c.Helper()
	return c.Do(httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)), service, body)
}

// Form encodes an action with pairs of a parameter and its value.
func Form(action string, pairs ...string) string {
	values := url.Values{"Action": {action}}
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	return values.Encode()
}

// SNS sends a Query request to SNS.
func (c *Client) SNS(action string, pairs ...string) Reply {
	c.Helper()
	return c.Post("sns", "/", Form(action, append(pairs, "Version", "2010-03-31")...))
}
