package cli

import (
	"fmt"

	"github.com/vowq/vowq/internal/wire"
)

func pushRows(t textTable, p *wire.Push) {
	if p == nil {
		return
	}
	endpointRow(t, "endpoint", p.Endpoint)
	for i := range p.FailingGroups {
		endpointRow(t, "endpoint of "+p.FailingGroups[i].Group, &p.FailingGroups[i])
	}
}

func endpointRow(t textTable, name string, e *wire.Endpoint) {
	if e == nil {
		return
	}
	text := e.State
	if e.Slow {
		text += ", slow"
	}
	if e.Failures > 0 {
		text += fmt.Sprintf(" (%d in a row since %s): %s", e.Failures, shownTime(e.FailingSince), e.LastError)
	}
	t.row(name, text)
}
