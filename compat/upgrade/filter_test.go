package upgrade

import (
	"errors"
	"net/http"
	"testing"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
)

// A broker that overlooked a filter or a dry run would take every message.
func TestTheOldReleaseRefusesAFilterAndADryRun(t *testing.T) {
	ctx, url := t.Context(), harness.StartProgram(t, oldRelease(t)).URL
	client := connect(t, url)
	create(t, client, "to", vowq.Settings{})
	q := create(t, client, "q", vowq.Settings{})
	_, err := q.Send(ctx, vowq.Message{Group: "acme"})
	check(t, err)

	for dryRun, filter := range map[bool]vowq.Filter{false: {Group: new("nobody")}, true: {All: true}} {
		_, purge := q.Purge(ctx, filter, vowq.RemoveOptions{DryRun: dryRun})
		_, redrive := q.Redrive(ctx, filter, vowq.ResendOptions{To: "to", DryRun: dryRun})
		if !errors.Is(purge, vowq.ErrInvalid) || !errors.Is(redrive, vowq.ErrInvalid) {
			t.Errorf("with DryRun %t, a purge gives %v and a redrive %v", dryRun, purge, redrive)
		}
	}
	for path, body := range map[string]string{
		"purge?group=nobody": "", "purge?dry_run=true": "", "purge": `{"filter": {"group": "nobody"}}`,
		"redrive?group=nobody": `{"to": "to"}`, "redrive?dry_run=true": `{"to": "to"}`,
	} {
		if code, reply := call("POST", url+"/v1/queues/q/"+path, body); code != http.StatusBadRequest {
			t.Errorf("%s %s got %d: %s", path, body, code, reply)
		}
	}
	wantText(t, run(t, false, harness.Binary(t), "queue", "purge", "q", "--yes", "--group", "nobody", "--url", url), "takes no body")
	wantText(t, run(t, false, harness.Binary(t), "queue", "redrive", "q", "--to", "to", "--group", "nobody", "--url", url), `unknown field "filter"`)
	info, err := q.Info(ctx)
	if check(t, err); info.Ready != 1 {
		t.Errorf("the message has gone: %+v", info)
	}
}
