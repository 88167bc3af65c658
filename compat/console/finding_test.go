package console_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/vowq/vowq/internal/wire"
)

func TestTheListSaysWhatIsStuckAndWhy(t *testing.T) {
	b := start(t, "")
	b.create("calm", object{})
	b.create("unworked", object{}, "1")
	b.create("capped", object{"max_in_flight": 1, "visibility": "1h"}, "1", "2")
	b.receive("capped")
	b.create("brimming", object{"max_messages": 1}, "1")
	b.create("slow", object{"visibility": "10ms"}, "1")
	b.create("failing", object{"backoff": "1h"}, "1")
	b.create("dead", object{})
	b.create("doomed", object{"max_attempts": 1, "dead_letter": "dead"}, "1")

	p := open(t, b.URL, "")
	row := func(queue string) string { return `tr[data-key="` + queue + `"]` }
	p.see(row("calm"), "OK", "Empty")

	b.fail("failing", "the provider is down")
	p.fill("filter", "fail") // only the worst few are explained on the first page
	p.see(".finding", "Last error: the provider is down")
	p.fill("filter", "")

	overtaken := b.receive("slow")
	b.receive("slow")
	b.call(http.MethodPost, "queues/slow/delete", wire.Deletion{Receipts: overtaken}, nil)
	b.deadLetter("doomed", "bad order")
	p.see(row("slow"), "Timeout shorter than the work")
	p.see(row("dead"), "Dead letters arriving")
	p.see(row("unworked"), "No receivers", "Not moving")
	p.see(row("capped"), "Held back by its cap")
	p.see(row("brimming"), "Full")
	p.see("tbody tr:last-child", "calm")

	p.press("td a", "capped")
	p.press(".finding button", "Change max in flight")
	p.await(`document.activeElement.name === "max_in_flight"`)
}

func TestACommonTroubleHidesNoOther(t *testing.T) {
	b := start(t, "")
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		b.create(name, object{"max_messages": 1}, "1")
	}
	b.create("resting", object{"paused": true}, "1")
	p := open(t, b.URL, "")
	p.see("h1", "6 queues need attention")
	p.see(".finding", "Full", "resting")
}

// The rules are given two readings 10 s apart, so that no figure depends on the machine's speed.
func TestOutlookAndFindingsFollowFromTheRates(t *testing.T) {
	b := start(t, "")
	b.create("blank", object{})
	blank := b.info("blank")
	p := open(t, b.URL, "")
	for _, c := range []struct {
		readyBefore             int
		after, counts, settings object
		want                    string
	}{
		{0, object{"in_flight": 28, "oldest_age": 0.7}, object{"arrived": 400, "deleted": 372}, nil, "Keeping up"},
		{0, object{"delayed": 5, "oldest_age": 0}, nil, nil, "All delayed"},
		{5, object{"delayed": 5}, nil, nil, "Not moving; Waiting to retry"},
		{5, object{"delayed": 5, "exhausted": 5}, nil, object{"dead_letter": "gone"}, "Not moving; Cannot dead-letter"},
		{0, nil, object{"stale_receipts": 2}, nil, "Empty"},
		{100, object{"ready": 500}, object{"arrived": 400, "delivered": 1000, "released": 1000}, object{"rate": 100}, "Growing by 40/s; Work is failing"},
		{100, object{"ready": 500}, object{"arrived": 400}, nil, "Growing by 40/s; No receivers"},
		{100, object{"ready": 200}, object{"arrived": 400, "delivered": 300, "deleted": 300}, nil, "Growing by 10/s; Receivers fall behind"},
		{500, object{"ready": 503}, object{"arrived": 403, "delivered": 400, "deleted": 400}, nil, "Not shrinking"},
		{4200, object{"ready": 3600}, object{"arrived": 400, "delivered": 1000, "deleted": 1000}, object{"rate": 100}, "Empty in 1m; Held back by its rate"},
		{900, object{"ready": 7}, object{"purged": 893}, nil, "Not moving; No receivers"},
		{7, object{"ready": 6, "in_flight": 1}, nil, nil, "Not moving; Receivers are busy or gone"},
		{7, object{"ready": 6, "in_flight": 1, "receivers": 2}, nil, object{"fifo": true}, "Not moving; Waiting in order"},
		{1, object{"in_flight": 1}, object{"timed_out": 1}, nil, "Not moving; Deliveries time out"},
		{3, nil, object{"expired": 3}, nil, "Empty; Messages leave unworked"},
		{3, nil, object{"dead_lettered": 3}, object{"dead_letter": "blank", "max_attempts": 2}, "Empty; Giving up on messages"},
	} {
		got := evaluate[string](p, script(`(async (blank, ready, after, counts, settings) => {
			const [{ Track }, { findingsOf }] = await Promise.all([import("./track.js"), import("./finding.js")]);
			const track = new Track("queues", blank);
			track.record({ ...blank, ready }, 0);
			track.record({ ...blank, oldest_age: 60, ...after,
				counts: { ...blank.counts, ...counts }, settings: { ...blank.settings, ...settings } }, 10);
			return [track.outlook().text, ...findingsOf(track).map(({ title }) => title)].join("; ");
		})(%v, %v, %v, %v, %v)`, blank, c.readyBefore, c.after, c.counts, c.settings))
		if got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestASubscriptionWhoseQueueIsMissingShows(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{})
	b.call(http.MethodPut, "topics/orders", object{"drop_unheard": true}, nil)
	response, err := http.PostForm(b.URL, url.Values{
		"Action": {"Subscribe"}, "Protocol": {"sqs"},
		"TopicArn": {"arn:aws:sns:us-east-1:000000000000:orders"}, "Endpoint": {"arn:aws:sqs:us-east-1:000000000000:mail"},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	b.call(http.MethodDelete, "queues/mail", nil, nil)
	b.send("topics/orders", object{"body": "order 1"})
	p := open(t, b.URL, "#/topics/orders")
	p.see(".finding", "Subscribed queue is missing", "Copies for mail", "1 undeliverable")
	p.see(".links", "mail (missing)")
	p.press("button", "Unsubscribe…")
	p.confirm("Unsubscribe")
	p.seeNo(".finding", "is missing")
}
