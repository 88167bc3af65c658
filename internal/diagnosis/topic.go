package diagnosis

import (
	"fmt"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

func (e *exam) subscribers() {
	if e.Subscriptions == 0 {
		e.add(wire.Finding{
			Code: "no_subscriptions", Level: either(e.Ready > 0, warning, note), Advice: "Subscribe a queue.",
			Text: either(e.Settings.DropUnheard, "It drops what it is sent.",
				"It keeps what it is sent until a queue subscribes: "+counted(e.Ready, "message")+" so far."),
		})
	}
	if full := e.FullSubscribers; full.Count > 0 {
		which, name := e.among(full)
		f := wire.Finding{
			Code: "subscriber_full", Level: critical, Queue: name, Advice: "Drain that queue, raise its cap, or unsubscribe it.",
			Text: fmt.Sprintf("Sends are refused, for every subscriber, because %s %s full.", which, either(full.Count == 1, "is", "are")),
		}
		if full.Count == 1 && name != "" {
			f.Text = fmt.Sprintf("%s are refused, for every subscriber, because %s is at %s.",
				either(e.FullSubscriber.Group == "", "Sends", "One group's sends"), name, capText(e.FullSubscriber))
		}
		e.add(f)
	}
	if e.Discarding.Count > 0 {
		which, name := e.among(e.Discarding)
		e.add(wire.Finding{
			Code: "push_failing", Level: warning, Queue: name, Advice: mendOrRedrive,
			Text: "Messages were discarded from " + which + ", because a subscribed URL fails.",
		})
	}
	if e.MissingQueues.Count > 0 {
		which, name := e.among(e.MissingQueues)
		e.add(wire.Finding{
			Code: "missing_queue", Level: either(e.recently(queue.FlowUndeliverable).count > 0, critical, warning), Queue: name,
			Text: "The copies for " + which + " have no queue to go to.", Advice: "Create what is missing, or unsubscribe it.",
		})
	}
}
