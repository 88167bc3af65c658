package diagnosis

import (
	"fmt"
	"slices"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

// One failed request may be chance. At downAfter in a row, the endpoint is at fault and not a message.
const failingAfter, downAfter = 2, 5

const mendOrRedrive = "Mend the endpoint, and give its subscription a RedrivePolicy to keep such messages. The queue's history lists those that were lost."

func (e *exam) pushFailing() {
	if e.Push == nil {
		return
	}
	// Only a request could show that an endpoint is mended, and an empty queue makes none.
	// But one that was emptied by discarding must not pass for well.
	bad := func(at queue.EndpointInfo) bool {
		return at.State == queue.EndpointGone || at.Discarded > 0 ||
			e.backlog() > 0 && (at.Failures >= failingAfter || at.Failures > 0 && !at.RetryAt.IsZero())
	}
	f := wire.Finding{Code: "push_failing", Level: warning, Setting: "push_url", ErrorsIn: either(e.Delayed > 0, "delayed", "ready")}
	at, which := e.Push.Endpoint, "The endpoint"
	if at != nil && bad(*at) {
		f.Level = either(at.State != queue.EndpointFailing || at.Failures >= downAfter, critical, warning)
	} else if i := slices.IndexFunc(e.Push.FailingGroups, bad); i >= 0 {
		at = &e.Push.FailingGroups[i]
		f.Group, which = at.Group, fmt.Sprintf("The endpoint of group %q", at.Group)
	} else {
		return
	}
	f.Text = fmt.Sprintf("%s has failed %s in a row: %s.", which, counted(at.Failures, "request"), at.LastError)
	if at.Failures == 1 {
		f.Text = fmt.Sprintf("%s has failed its latest request: %s.", which, at.LastError)
	}
	f.Advice = "Mend the endpoint, or change its URL. Push goes on trying by itself."
	if at.Discarded > 0 {
		f.Text += fmt.Sprintf(" Push has discarded %s meanwhile.", counted(at.Discarded, "message"))
		f.Advice, f.ErrorsIn = mendOrRedrive, either(e.backlog() > 0, f.ErrorsIn, "")
	}
	if at.State == queue.EndpointGone {
		f.Text = which + " answered 410 Gone, so push has paused it."
		f.Advice = "Mend the endpoint or change its URL, and then resume the " + either(f.Group == "", "queue.", "group.")
	}
	if others := e.FailingEndpoints - 1; others > 0 {
		f.Text += fmt.Sprintf(" The latest request to %s failed too.", counted(others, "other endpoint"))
	}
	e.add(f)
}
