package console_test

import (
	"net/http"
	"reflect"
	"testing"

	"github.com/vowq/vowq/internal/wire"
)

func (b *broker) schedule(name string) (s wire.Schedule) {
	b.t.Helper()
	b.call(http.MethodGet, "schedules/"+name, nil, &s)
	return s
}

func TestAScheduleFromCreationToDeletion(t *testing.T) {
	b := start(t, "")
	b.create("reports", object{})
	b.call(http.MethodPut, "schedules/taken", object{"cron": "@yearly", "queue": "reports"}, nil)
	p := open(t, b.URL, "#/schedules")
	p.see(`tr[data-key="taken"]`, "@yearly", "Jan 1")
	p.press("button", "New schedule")
	for name, text := range map[string]string{"name": "taken", "cron": "30 2", "zone": "Berlin", "target": "gone", "body": "sales"} {
		p.fill(name, text)
	}
	for _, c := range []struct{ field, refusal, mended string }{
		{"name", "exists already", "monthly"},
		{"zone", `Zone: "Berlin" is not a time zone`, "Asia/Tokyo"},
		{"cron", "needs five", "30 2 1 * *"},
		{"target", `Queue or topic: queue "gone"`, "reports"},
	} {
		p.refused(c.field, c.refusal)
		p.fill(c.field, c.mended)
	}
	p.confirm("Create")
	for _, next := range b.schedule("monthly").Next {
		p.see(".times td", next.Format("2006-01-02")+" 02:30:00")
	}
	p.press("button", "Pause")
	p.see("h1", "Paused")
	p.press("button", "Run now")
	p.confirm("Run")
	b.holds("reports", "sales")
	p.press("button", "Delete…")
	p.confirm("Delete")
	p.see("h1", "1 schedule")
}

func TestEditingASchedulesTimesKeepsItsMessage(t *testing.T) {
	b := start(t, "")
	b.create("reports", object{})
	b.call(http.MethodPut, "schedules/yearly", object{"cron": "@yearly", "queue": "reports", "catch_up": "all", "message": object{
		"body": "\na\r\nb", "group": "acme", "priority": 2, "unique": "u", "if_pending": "replace", "max_wait": "1h", "delay": 0,
		"attributes": object{"lines": "a\r\nb", "raw": object{"type": "Binary", "value_base64": "/w=="}},
	}}, nil)
	want := b.schedule("yearly").Plan
	p := open(t, b.URL, "#/schedules/yearly")
	p.press("button", "Edit…")
	p.fill("cron", "@monthly")
	p.confirm("Save")
	if want.Cron = "@monthly"; !reflect.DeepEqual(b.schedule("yearly").Plan, want) {
		t.Errorf("got %+v\nwant %+v", b.schedule("yearly").Plan, want)
	}

	p.see(".figures", "@monthly")
	p.press("button", "Edit…")
	b.call(http.MethodPut, "schedules/yearly", object{"cron": "@daily", "queue": "reports"}, nil)
	p.press("dialog button", "Save")
	p.see("dialog .refusal", "Somebody has changed")
}
