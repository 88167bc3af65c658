package cli

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestASearchGoesOnPastEmptyPages(t *testing.T) {
	broker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		query := r.URL.Query()
		if after := query.Get("after"); len(after) < 3 {
			fmt.Fprintf(w, `{"messages": [], "next": "%sx"}`, after)
		} else {
			fmt.Fprintf(w, `{"messages": [{"id": "1", "body": "found %s"}]}`, query.Get("text"))
		}
	}))
	defer broker.Close()
	var out bytes.Buffer
	root := newRoot()
	root.SetOut(&out)
	root.SetArgs([]string{"peek", "q", "--text", "late", "--url", broker.URL})
	if err := root.ExecuteContext(t.Context()); err != nil || !strings.Contains(out.String(), "found late") {
		t.Errorf("got %q and %v", &out, err)
	}
}
