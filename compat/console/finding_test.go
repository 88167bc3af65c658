package console_test

import (
	"net/http"
	"net/url"
	"testing"
)

func TestTheBrokersDiagnosisIsShownAsItIs(t *testing.T) {
	b := start(t, "")
	b.create("calm", object{})
	b.create("brimming", object{"max_messages": 1, "paused": true}, "1")
	b.create("failing", object{"backoff": "1h"}, "1")
	b.fail("failing", "the provider is down")

	p := open(t, b.URL, "")
	p.see("tbody tr:last-child", "calm", "OK", "Empty")
	p.see(".finding", "Last error: the provider is down")
	p.see("tbody tr:first-child", "brimming", "Full+1")
	p.press("td a", "brimming")
	diagnosis := b.info("brimming").Diagnosis
	p.see(".figures", diagnosis.Outlook.Text)
	for _, f := range diagnosis.Findings {
		p.see(".finding", f.Title+f.Text+" "+f.Advice)
	}
	p.press(".finding button", "Change max messages")
	p.await(`document.activeElement.name === "max_messages"`)
}

func TestACommonTroubleHidesNoOther(t *testing.T) {
	b := start(t, "")
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		b.create(name, object{"max_messages": 1, "paused": true}, "1")
	}
	b.create("resting", object{"paused": true}, "1")
	p := open(t, b.URL, "")
	p.see("h1", "6 queues need attention")
	p.see(".finding", "Full", "resting")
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
	p.see(".finding", "Subscribed queue is missing")
	p.see(".links", "mail (missing)")
	p.press("button", "Unsubscribe…")
	p.confirm("Unsubscribe")
	p.seeNo(".finding", "is missing")
}

func TestAnOutlookIsNotGreenBesideAFinding(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{})
	p := open(t, b.URL, "#/queues/mail")
	p.see(".forecast", "Empty")
	// The broker's answers are edited on their way, since real outlooks change with time.
	p.await(`((plain) => window.fetch = async (request) => {
		const response = await plain(request);
		const edited = JSON.stringify(await response.json(), (name, value) => (name === "diagnosis" && window.diagnosis) || value);
		return new Response(edited, response);
	})(fetch)`)
	failing := []object{{"code": "push_failing", "level": "warning", "title": "Push is failing"}}
	for _, c := range []struct {
		findings   []object
		code, tone string
	}{{[]object{}, "draining", "good"}, {failing, "keeping_up", "quiet"}, {failing, "partly_stuck", "warn"}} {
		p.await(script("window.diagnosis = %v", object{"findings": c.findings, "outlook": object{"code": c.code, "text": c.code}}))
		p.hurry()
		p.see(".forecast."+c.tone, c.code)
	}
}
