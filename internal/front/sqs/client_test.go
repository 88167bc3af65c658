package sqs

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/broker/brokertest"
)

const (
	urlPrefix   = "http://example.com/000000000000/"
	queuePrefix = "arn:aws:sqs:us-east-1:000000000000:"
	topicPrefix = "arn:aws:sns:us-east-1:000000000000:"
)

type object = map[string]any

// A client calls a front as the wire would, without a socket.
type client struct {
	*testing.T
	broker *broker.Broker
	front  http.Handler
	sign   func(r *http.Request, service, body string)
}

func newClient(t *testing.T, b *broker.Broker, options Options) *client {
	return &client{T: t, broker: b, front: New(b, options)}
}

// inBubble runs a test on a new broker, with fake time.
func inBubble(t *testing.T, test func(c *client)) {
	synctest.Test(t, func(t *testing.T) { test(newClient(t, brokertest.New(t), Options{})) })
}

// A reply is a response, with its JSON or XML as a tree.
type reply struct {
	t *testing.T
	*httptest.ResponseRecorder
	tree any
}

func (c *client) do(r *http.Request, service, body string) reply {
	c.Helper()
	if c.sign != nil {
		c.sign(r, service, body)
	}
	got := reply{t: c.T, ResponseRecorder: httptest.NewRecorder()}
	c.front.ServeHTTP(got.ResponseRecorder, r)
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

// call sends JSON, given as a value or as its text.
func (c *client) call(action string, in any) reply {
	c.Helper()
	body, isText := in.(string)
	if !isText {
		body = jsonText(in)
	}
	r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	r.Header.Set("X-Amz-Target", "AmazonSQS."+action)
	return c.do(r, "sqs", body)
}

// on is call for a queue.
func (c *client) on(name, action string, in object) reply {
	c.Helper()
	all := object{"QueueUrl": urlPrefix + url.PathEscape(name)}
	for key, value := range in {
		all[key] = value
	}
	return c.call(action, all)
}

func (c *client) post(service, path, body string) reply {
	c.Helper()
	return c.do(httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)), service, body)
}

func form(action string, pairs ...string) string {
	values := url.Values{"Action": {action}}
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	return values.Encode()
}

func (c *client) sns(action string, pairs ...string) reply {
	c.Helper()
	return c.post("sns", "/", form(action, append(pairs, "Version", snsVersion)...))
}

func (c *client) create(name string, attributes object) {
	c.Helper()
	all := object{}
	for key, value := range attributes {
		all[key] = value
	}
	if strings.HasSuffix(name, fifoSuffix) {
		all["FifoQueue"] = "true"
	}
	c.call("CreateQueue", object{"QueueName": name, "Attributes": all}).is("QueueUrl", urlPrefix+name)
}

func (c *client) send(name, body string) reply {
	c.Helper()
	return c.on(name, "SendMessage", object{"MessageBody": body}).ok()
}

// receive asks for everything, and fails unless exactly these bodies come.
func (c *client) receive(name string, bodies ...string) reply {
	c.Helper()
	all := []string{"All"}
	got := c.on(name, "ReceiveMessage", object{"MaxNumberOfMessages": 10, "AttributeNames": all, "MessageAttributeNames": all})
	for i, body := range bodies {
		got.is(fmt.Sprintf("Messages/%d/Body", i), body)
	}
	return got.is(fmt.Sprintf("Messages/%d", len(bodies)), "")
}

func (r reply) receipt() string { return r.get("Messages/0/ReceiptHandle") }

func (r reply) ok() reply {
	r.t.Helper()
	if r.Code != http.StatusOK {
		r.t.Fatalf("status %d: %s", r.Code, r.Body)
	}
	return r
}

// get returns what is at a path such as "Messages/0/Body", or "".
func (r reply) get(path string) string {
	at := r.tree
	for step := range strings.SplitSeq(path, "/") {
		if list, isList := at.([]any); isList {
			at = nil
			for i, item := range list {
				if fmt.Sprint(i) == step {
					at = item
				}
			}
		} else if step != "0" {
			members, _ := at.(object)
			at = members[step]
		}
	}
	if text, isText := at.(string); isText || at == nil {
		return text
	}
	return jsonText(at)
}

func (r reply) is(path, want string) reply {
	r.t.Helper()
	if got := r.ok().get(path); got != want {
		r.t.Fatalf("%s is %.300q, want %.300q, in %.2000s", path, got, want, r.Body)
	}
	return r
}

func (r reply) errorCode() string {
	code, _, _ := strings.Cut(r.Header().Get("X-Amzn-Query-Error"), ";")
	return code + r.get("Error/Code")
}

// fails wants an error with that code, whose message holds words.
func (r reply) fails(status int, code, words string) {
	r.t.Helper()
	if r.Code != status || r.errorCode() != code || !strings.Contains(r.get("message")+r.get("Error/Message"), words) {
		r.t.Errorf("got %d %s %.500s, want %d %s with %q", r.Code, r.errorCode(), r.Body, status, code, words)
	}
}

func (r reply) invalid(words string) {
	r.t.Helper()
	r.fails(400, "InvalidParameterValue", words)
}

type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

// tree makes a list of repeated elements and an object of SNS's entries, and
// leaves out the element that holds a result.
func (e element) tree() any {
	if len(e.Children) == 0 {
		return e.Text
	}
	members := object{}
	for _, child := range e.Children {
		name := child.XMLName.Local
		switch list, isList := members[name].([]any); {
		case strings.HasSuffix(name, "Result"):
			return child.tree()
		case name == "entry":
			members[child.Children[0].Text] = child.Children[1].Text
		case isList:
			members[name] = append(list, child.tree())
		case members[name] != nil:
			members[name] = []any{members[name], child.tree()}
		default:
			members[name] = child.tree()
		}
	}
	return members
}
