package console_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestPushShowsItsEndpointsAndAFormWipesNoSecret(t *testing.T) {
	b := start(t, "", "--push-allow", "127.0.0.1/32")
	requests := make(chan *http.Request, 1)
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/down" {
			http.Error(w, markup, http.StatusBadGateway)
			return
		}
		requests <- r
	}))
	t.Cleanup(endpoint.Close)
	const signingSecret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM="
	b.create("hooks", object{
		"push_url": endpoint.URL + "/up?token=hidden-token", "push_secret": signingSecret,
		"push_headers": object{"Authorization": "hidden-header", "X-Old": "1"},
	})
	b.call(http.MethodPut, "queues/hooks/groups/acme", object{"push_url": endpoint.URL + "/down", "push_secret": signingSecret}, nil)
	for range 5 {
		b.send("queues/hooks", object{"body": "x", "group": "acme"})
	}
	p := open(t, b.URL, "#/queues/hooks")
	p.see(".endpoints li", "/up?token=***", "Failing acme", "502 Bad Gateway")
	p.see(".finding", markup)

	p.press("button", "Change…")
	p.fill("push_timeout", "5s")
	p.press(`[aria-label="Remove the header X-Old"]`, "")
	p.press("dialog button", "Add header")
	p.fill("header-name", "authorization")
	p.refused("header-name", "given twice")
	p.fill("header-name", "X-New")
	p.fill("header-value", "2")
	p.confirm("Save")
	b.send("queues/hooks", object{"body": "y"})
	r := <-requests
	got := strings.Join([]string{r.URL.RawQuery, r.Header.Get("Authorization"), r.Header.Get("X-Old"), r.Header.Get("X-New")}, ",")
	if got != "token=hidden-token,hidden-header,,2" || r.Header.Get("Webhook-Signature") == "" {
		t.Errorf("after a save the endpoint gets %s, with %v", r.URL, r.Header)
	}

	p.press(".endpoints a", "acme")
	p.see(".groups td", "Failing")
	p.press("button", "Limits…")
	p.fill("rate", "1")
	p.confirm("Save")
	p.see(".groups td b", "1/s")
	p.press("button", "Limits…")
	p.await(`document.querySelector("[name=push_secret]").placeholder === "set, and not shown"`)
	p.fill("push_secret", "none")
	p.confirm("Save")
	var group object
	if b.call(http.MethodGet, "queues/hooks/groups/acme", nil, &group); group["push_secret"] != nil || group["push_url"] != endpoint.URL+"/down" {
		t.Errorf("after none for its secret, the group is %v", group)
	}
}
