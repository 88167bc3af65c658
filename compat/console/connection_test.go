package console_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestTenThousandQueuesAreReadAPageAtATime(t *testing.T) {
	b := start(t, "")
	b.createAll(10_000, "tenant-%04d", "")
	b.call(http.MethodPost, "queues/tenant-9998/pause", nil, nil)
	b.send("queues/tenant-9998", object{"body": "1"})

	p := open(t, b.URL, "")
	p.see("h1", "1 of 10,000 queues needs attention")
	p.see("tbody tr:first-child", "tenant-9998")
	p.await(`document.querySelectorAll("*").length < 2000`)

	// Two turns lie between three looks at the cluster. The whole listing is over 10 MB.
	p.await(`(performance.clearResourceTimings(), window.calls = () => performance.getEntriesByType("resource"))`)
	const turns = `calls().filter(({ name }) => name.endsWith("/cluster")).map(({ startTime }) => startTime)`
	p.await(turns + ".length >= 3")
	size := evaluate[int](p, `((at) => calls().filter((c) => c.startTime >= at[0] && c.startTime < at[2])
		.reduce((sum, c) => sum + c.encodedBodySize, 0))(`+turns+")")
	if size == 0 || size > 2<<20 {
		t.Errorf("two turns read %d bytes", size)
	}

	p.do(chromedp.KeyEvent("/"))
	p.await(`document.activeElement.name === "filter"`)
	p.fill("filter", "T-777")
	p.see("h1", "10 matching queues")
	b.send("queues/tenant-7777", object{"body": "1"})
	p.hurry()
	p.see("tbody tr:first-child", "tenant-7777")
}

func TestTheConsoleWorksUnderAProxysPrefix(t *testing.T) {
	b := start(t, "")
	b.create("mail", object{}, "order 1")
	target, err := url.Parse(b.URL)
	if err != nil {
		t.Fatal(err)
	}
	forward := http.StripPrefix("/tools/vowq", httputil.NewSingleHostReverseProxy(target))
	proxy := httptest.NewServer(forward)
	t.Cleanup(proxy.Close)
	p := open(t, proxy.URL+"/tools/vowq", "#/queues/mail")
	p.see(".summary", "order 1")
	p.press("button", "Pause")
	p.see(".finding", "Paused")
	p.await(`performance.getEntriesByType("resource").every(({ name }) => name.includes("/tools/vowq/"))`)
}
