package console_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/vowq/vowq/internal/wire"
)

func TestAURLsSubscriptionIsShownAndCountedBeforeItGoes(t *testing.T) {
	b := start(t, "") // push dials no loopback address unless it is allowed to, so the confirmation stays in its queue
	b.call(http.MethodPut, "topics/orders", nil, nil)
	answer, err := http.PostForm(b.URL, url.Values{
		"Action": {"Subscribe"}, "Version": {"2010-03-31"}, "TopicArn": {"arn:aws:sns:us-east-1:000000000000:orders"},
		"Protocol": {"http"}, "Endpoint": {b.URL + "/hook?token=hidden-token"},
	})
	if err != nil {
		t.Fatal(err)
	}
	answer.Body.Close()
	var topic wire.Info
	if b.call(http.MethodGet, "topics/orders", nil, &topic); len(topic.URLSubscriptions) != 1 {
		t.Fatalf("after status %d, the topic has %v", answer.StatusCode, topic.URLSubscriptions)
	}
	queue := topic.URLSubscriptions[0].Queue

	p := open(t, b.URL, "#/topics/orders")
	p.see(".links li", queue, "Not confirmed", "/hook?token=***")
	p.press("button", "Delete…")
	p.see("dialog", "on its way to 1 subscribed URL, which is lost too")
	p.confirm("Close")
	p.press(".links button", "Unsubscribe")
	p.see("dialog", "Its queue is deleted, with all that is on its way: 1 message now")
	p.fill("confirm", "orders")
	p.confirm("Unsubscribe")
	p.seeNo(".links li", queue)
}
