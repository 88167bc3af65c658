package vowq_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq"
)

func (r *rig) bodies(records iter.Seq2[vowq.Record, error]) string {
	r.Helper()
	var bodies []string
	for record, err := range records {
		r.must(err)
		bodies = append(bodies, string(record.Body))
	}
	return strings.Join(bodies, " ")
}

func TestWaitGivesEachSenderItsOwnResult(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		resultOf := func(n int) string { return []string{"", "ok", strconv.Itoa(n)}[n%3] }
		kind := vowq.Kind[int]{Name: "n"}
		var ids []string
		for n := range 30 {
			sent, err := kind.Send(r.Context(), r.queue, n)
			r.must(err)
			ids = append(ids, sent.ID)
		}
		r.work(vowq.WorkOptions{Concurrency: 30}, vowq.Dispatch(kind.Handle(func(ctx context.Context, job vowq.Job[int]) error {
			time.Sleep(time.Minute)
			if job.Attempts == 1 {
				return vowq.RetryAfter(0, errors.Join(errors.New("down"), vowq.SetResult(ctx, "of a failed attempt")))
			}
			r.is(vowq.SetResult(ctx, "\xff"), vowq.ErrInvalid)
			r.is(vowq.SetResult(ctx, strings.Repeat("x", 64<<10+1)), vowq.ErrInvalid)
			if resultOf(job.Args) == "" {
				return nil
			}
			return vowq.SetResult(ctx, resultOf(job.Args))
		})))
		host, err := os.Hostname()
		r.must(err)
		for n, id := range ids {
			record, err := r.queue.Wait(r.Context(), id)
			r.must(err)
			r.equal("result", record.Result, resultOf(n))
			r.equal("time in the queue", record.FinishedAt.Sub(record.ArrivedAt).Round(time.Minute), 2*time.Minute)
			r.equal("tries", len(record.Tries), 2)
			first := record.Tries[0]
			r.equal("first try", fmt.Sprintln(first.Worker, first.Outcome, first.Error), fmt.Sprintf("%.60s:%d released down\n", host, os.Getpid()))
		}
	})
}

func TestWaitIsNilOnlyForWorkThatWasDone(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		r.send("a", "b")
		d := r.receive(vowq.ReceiveOptions{Worker: "w"})
		record, err := r.queue.Lookup(r.Context(), d.ID)
		r.must(err)
		r.equal("record", record.State+" "+string(record.Body), "in_flight a")

		ctx, cancel := context.WithTimeout(r.Context(), 12*time.Second)
		defer cancel()
		_, err = r.queue.Wait(ctx, d.ID)
		r.is(err, context.DeadlineExceeded)

		r.must(r.queue.Reject(r.Context(), d.Receipt, "never"))
		record, err = r.queue.Wait(r.Context(), d.ID)
		r.is(err, vowq.ErrNotDone)
		r.equal("record", record.Outcome+" "+record.Tries[0].Worker, "rejected w")

		r.must(r.queue.Configure(r.Context(), func(s *vowq.Settings) { s.History = 0 }))
		d = r.receive(vowq.ReceiveOptions{})
		time.AfterFunc(time.Second, func() { _ = r.direct.Delete(r.Context(), d.Receipt) })
		_, err = r.queue.Wait(r.Context(), d.ID)
		r.is(err, vowq.ErrNotFound)
	})
}

func TestEachConditionOfAFilterReachesTheBroker(t *testing.T) {
	withRig(t, vowq.Settings{HistoryBodies: true}, func(r *rig) {
		ctx := r.Context()
		r.send("failed")
		r.must(r.queue.Release(ctx, r.receive(vowq.ReceiveOptions{}).Receipt, time.Hour, "SMTP 550"))
		time.Sleep(time.Minute)
		between := time.Now().Add(-time.Second)
		sent, err := r.queue.Send(ctx, vowq.Message{Body: []byte("fresh"), Key: "k", Unique: "u", Group: "g", Attributes: map[string]string{"a": "b=c"}})
		r.must(err)
		for want, filters := range map[string][]vowq.Filter{
			"failed fresh": {{}},
			"failed":       {{State: new("delayed")}, {Failed: new(true)}, {Until: &between}, {Error: new("550")}, {Reason: new("SMTP 550")}},
			"fresh": {
				{IDs: []string{sent.ID}}, {Key: new("k")}, {Unique: new("u")}, {Group: new("g"), All: true}, {Failed: new(false)},
				{Since: &between}, {Attributes: map[string]string{"a": "b=c"}}, {Text: new("esh")}, {Any: new("b=c")},
			},
		} {
			for i, filter := range filters {
				r.equal(fmt.Sprint("filter ", i), r.bodies(r.queue.Find(ctx, filter)), want)
				filter.All = true
				n, err := r.queue.Purge(ctx, filter, vowq.RemoveOptions{DryRun: true})
				r.must(err)
				r.equal("dry run", n, len(strings.Fields(want)))
			}
		}
		r.must(r.queue.Cancel(ctx, sent.ID))
		cancelled := vowq.Filter{Outcome: new("cancelled")}
		r.equal("history", r.bodies(r.queue.History(ctx, cancelled)), "fresh")
		for _, dryRun := range []bool{true, false} {
			erased, err := r.queue.EraseHistory(ctx, cancelled, vowq.RemoveOptions{DryRun: dryRun})
			r.equal("erased", fmt.Sprint(erased, err), "1 <nil>")
		}
		r.equal("history", r.bodies(r.queue.History(ctx, vowq.Filter{})), "")
		purged, err := r.queue.Purge(ctx, vowq.Filter{All: true}, vowq.RemoveOptions{})
		r.equal("purged", fmt.Sprint(purged, err), "1 <nil>")
	})
}

func TestAFilterWithNothingOrAnEmptyValueNeverLeavesTheClient(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		r.link.broker = http.HandlerFunc(func(_ http.ResponseWriter, got *http.Request) { r.Error("sent", got.URL) })
		ctx, ready := r.Context(), new("ready")
		for _, filter := range []vowq.Filter{
			{}, {Attributes: map[string]string{}}, {State: ready, Group: new("")}, {State: ready, IDs: []string{}}, {IDs: []string{""}},
			{All: true, Since: new(time.Time{})}, {Text: new("\xff")}, {Attributes: map[string]string{"a=b": "c"}},
		} {
			_, purge := r.queue.Purge(ctx, filter, vowq.RemoveOptions{})
			_, erase := r.queue.EraseHistory(ctx, filter, vowq.RemoveOptions{})
			_, redrive := r.queue.Redrive(ctx, filter, vowq.ResendOptions{})
			_, replay := r.queue.Replay(ctx, filter, vowq.ResendOptions{})
			for _, err := range []error{purge, erase, redrive, replay} {
				r.is(err, vowq.ErrInvalid)
			}
		}
	})
}

func TestFindGoesOnAfterAnEmptyPage(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		pages := map[string]string{"": `{"next": "1"}`, "1": `{"messages": [{"body": "a"}], "next": "2"}`, "2": `{"messages": [{"body": "b"}]}`}
		r.link.broker = http.HandlerFunc(func(w http.ResponseWriter, got *http.Request) {
			r.equal("group", got.FormValue("group"), "g")
			fmt.Fprint(w, pages[got.FormValue("after")])
		})
		r.equal("found", r.bodies(r.queue.Find(r.Context(), vowq.Filter{Group: new("g")})), "a b")
	})
}
