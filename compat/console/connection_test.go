package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
	"golang.org/x/sync/errgroup"
)

func TestAKeyIsAskedForAndKeptForTheTab(t *testing.T) {
	const key = "admin:a-secret-of-some-length"
	b := start(t, key)
	b.create("payroll", object{})
	p := open(t, b.URL, "#/queues/payroll")
	p.fill("key", "admin:wrong-€")
	p.press("button", "Sign in")
	p.see(".refusal", "unknown or its secret is wrong")
	p.fill("key", key)
	p.press("button", "Sign in")
	p.see(".figures", "Empty")
	p.await(`localStorage.length === 0 && document.cookie === "" && !location.href.includes("secret")`)

	open(t, b.URL, "").see("h1", "needs an access key")
	p.press("button", "Sign out")
	p.see("h1", "needs an access key")
	p.await(`Object.values(sessionStorage).join("") === ""`)
}

func TestAnOutageIsShownAndOutlasted(t *testing.T) {
	b := start(t, "")
	b.create("before", object{})
	b.create("brief", object{})
	p := open(t, b.URL, "")
	p.focus(holding("td a", "brief"))
	b.Kill()
	p.see("#outage", "does not answer")
	p.see("header", "Figures are")
	p.see(".stale", "before")

	b.Restart()
	b.call(http.MethodDelete, "queues/before", nil, nil)
	b.create("after", object{})
	p.see("td", "after")
	p.seeNo("td", "before")
	p.seeNo("#outage p", "")
	p.await(`document.activeElement.textContent === "brief"`)
}

func TestTenThousandQueuesAreReadAPageAtATime(t *testing.T) {
	b := start(t, "")
	var creators errgroup.Group
	creators.SetLimit(64)
	for i := range 10_000 {
		creators.Go(func() error { return b.try(http.MethodPut, fmt.Sprintf("queues/tenant-%04d", i), nil, nil) })
	}
	if err := creators.Wait(); err != nil {
		t.Fatal(err)
	}
	b.call(http.MethodPost, "queues/tenant-9998/pause", nil, nil)
	b.send("queues/tenant-9998", object{"body": "1"})

	p := open(t, b.URL, "")
	p.see("h1", "1 of 10,000 queues needs attention")
	p.see("tbody tr:first-child", "tenant-9998")
	p.await(`document.querySelectorAll("*").length < 2000`)

	// Two turns lie between three looks at the cluster. The whole listing is over 7 MB.
	p.await(`(performance.clearResourceTimings(), window.calls = () => performance.getEntriesByType("resource"))`)
	const turns = `calls().filter(({ name }) => name.endsWith("/cluster")).map(({ startTime }) => startTime)`
	p.await(turns + ".length >= 3")
	size := evaluate[int](p, `((at) => calls().filter((c) => c.startTime >= at[0] && c.startTime < at[2])
		.reduce((sum, c) => sum + c.encodedBodySize, 0))(`+turns+")")
	if size == 0 || size > 1<<20 {
		t.Errorf("two turns read %d bytes", size)
	}

	p.do(chromedp.KeyEvent("/"))
	p.await(`document.activeElement.name === "filter"`)
	p.fill("filter", "T-777")
	p.see("h1", "10 matching queues")
	b.send("queues/tenant-7777", object{"body": "1"})
	p.see("tbody tr:first-child", "tenant-7777")
}
