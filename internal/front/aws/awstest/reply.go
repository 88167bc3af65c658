package awstest

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/front/aws"
)

// A Reply is a response, with its JSON or XML as a tree.
type Reply struct {
	t *testing.T
	*httptest.ResponseRecorder
	tree any
}

// Receipt returns the first message's receipt handle.
func (r Reply) Receipt() string { return r.Get("Messages/0/ReceiptHandle") }

// OK wants status 200.
func (r Reply) OK() Reply {
	r.t.Helper()
	if r.Code != http.StatusOK {
		r.t.Fatalf("status %d: %s", r.Code, r.Body)
	}
	return r
}

// Get returns what is at a path such as "Messages/0/Body", or "".
func (r Reply) Get(path string) string {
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
			members, _ := at.(Object)
			at = members[step]
		}
	}
	if text, isText := at.(string); isText || at == nil {
		return text
	}
	return aws.JSONText(at)
}

// Is wants status 200 and that text at a path.
func (r Reply) Is(path, want string) Reply {
	r.t.Helper()
	if got := r.OK().Get(path); got != want {
		r.t.Fatalf("%s is %.300q, want %.300q, in %.2000s", path, got, want, r.Body)
	}
	return r
}

// ErrorCode returns an error's code, in either protocol.
func (r Reply) ErrorCode() string {
	code, _, _ := strings.Cut(r.Header().Get("X-Amzn-Query-Error"), ";")
	return code + r.Get("Error/Code")
}

// Fails wants an error with that code, whose message holds words.
func (r Reply) Fails(status int, code, words string) {
	r.t.Helper()
	if r.Code != status || r.ErrorCode() != code || !strings.Contains(r.Get("message")+r.Get("Error/Message"), words) {
		r.t.Errorf("got %d %s %.500s, want %d %s with %q", r.Code, r.ErrorCode(), r.Body, status, code, words)
	}
}

// Invalid wants an InvalidParameterValue error whose message holds words.
func (r Reply) Invalid(words string) {
	r.t.Helper()
	r.Fails(400, "InvalidParameterValue", words)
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
	members := Object{}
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

// Reads wants exactly this body, with ID in place of the request's id.
func (r Reply) Reads(want string) {
	r.t.Helper()
	if got := strings.ReplaceAll(r.Body.String(), r.Header().Get("X-Amzn-Requestid"), "ID"); got != want {
		r.t.Errorf("got  %s\nwant %s", got, want)
	}
}
