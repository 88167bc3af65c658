package console_test

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestATableLeavesRoomForItsNames(t *testing.T) {
	const name = "order-receipts"
	b := start(t, "")
	b.create(name, object{"push_url": b.URL + "/hook"})
	b.call(http.MethodPut, "queues/"+name+"/groups/"+name, object{"rate": 1}, nil)
	b.call(http.MethodPut, "schedules/"+name, object{"cron": "@yearly", "queue": name, "message": object{"body": "x"}}, nil)
	p := open(t, b.URL, "#/cluster")
	for _, view := range []string{"queues", "queues/" + name + "?tab=groups", "schedules"} {
		p.visit("#/" + view)
		p.see("td.subject", name)
		for _, width := range []int64{390, 1120, 1280, 1440} { // a phone, and where each layout starts
			p.do(chromedp.EmulateViewport(width, 900))
			if cut := evaluate[int](p, `((cell) => cell.scrollWidth - cell.clientWidth)(document.querySelector("td.subject"))`); cut > 0 {
				t.Errorf("%s, %d pixels wide, cuts %d off a name", view, width, cut)
			}
		}
	}
}
