package broker_test

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/repair"
)

func longError(name string) string { return name + strings.Repeat(" at main.go:7", 300) }

// failOnce releases the next message of "h" with an error, and returns its delivery.
func (r *rig) failOnce(text string) queue.Delivery {
	d := r.receive("h", 1, 0)[0]
	must(0, r.Settle("h", []queue.Settlement{{Receipt: d.Receipt, Action: queue.Release, Error: text}}))
	return d
}

// moveOn fills the log, and has all of it reclaimed that is not needed.
func (r *rig) moveOn() {
	for range 3 {
		r.send("q", strings.Repeat(".", 70<<10))
	}
	must(r.Purge(queue.Queue, "q", false))
	r.checkpoint()
}

func TestALongErrorStaysInTheLogAndIsShownEverywhere(t *testing.T) {
	withHistory(t, func(t *testing.T, r *rig) {
		first, second := longError("<first>"), longError("<second>")
		check := func(where, last string, tries []queue.Try) {
			t.Helper()
			if last != second || len(tries) < 3 || tries[0].Error != first[:1024] || tries[1].Error != "short" || tries[2].Error != second[:1024] {
				t.Fatalf("%s has the error %.20q, and the tries %.20v", where, last, tries)
			}
		}
		r.send("h", "job")
		r.failOnce(first)
		if got := r.failOnce("short").LastError; got != first {
			t.Fatalf("a delivery has the error %.20q", got)
		}
		r.failOnce(second)
		r.moveOn()
		r.restart()
		if files := r.filesWith(second); !strings.HasSuffix(files[0], ".pack") || strings.Contains(strings.Join(files, " "), "checkpoint") {
			t.Fatalf("the text is in %v", files)
		}
		peeked := must(r.Peek(queue.Queue, "h", queue.Ready, 0, 1))[0]
		check("a peek", peeked.LastError, peeked.Tries)
		found, _, err := r.Search(context.Background(), queue.Queue, "h", &filter.Search{Error: "<second>"}, 0, 9, new(broker.Inbox))
		check("a search", must(found, err)[0].LastError, found[0].Tries)

		must(0, r.Settle("h", []queue.Settlement{{Receipt: r.receive("h", 1, 0)[0].Receipt}}))
		for _, where := range []string{"the history in memory", "the history in a file"} {
			e := r.search(broker.HistoryQuery{})[0]
			check(where, e.LastError, e.Tries)
			r.moveOn()
		}
	})
}

func TestAReceiveWaitsForAnErrorThatIsNotCommitted(t *testing.T) {
	withHistory(t, func(t *testing.T, r *rig) {
		r.send("h", "job")
		r.stall()
		begin(func() { r.failOnce(longError("<new>")) })
		var again []queue.Delivery
		received := begin(func() { again = r.receive("h", 1, 0) })
		if received() {
			t.Fatal("a receive did not wait for the error's record")
		}
		if r.unstall(); !received() || again[0].LastError != longError("<new>") {
			t.Fatalf("got %+v", again)
		}
	})
}

func TestDamageToAnErrorCostsOnlyItsText(t *testing.T) {
	withHistory(t, func(t *testing.T, r *rig) {
		r.send("h", "job")
		r.failOnce(longError("<damaged>"))
		r.moveOn()
		r.cut()
		file := r.filesWith("<damaged>")[0]
		r.disk.Damage(file, bytes.Replace(r.disk.Contents(file), []byte("<damaged>"), []byte("<dAmaged>"), 1))
		for _, repaired := range []bool{false, true} {
			options := repair.Options{FS: r.disk.Process()}
			if repaired {
				must(repair.Repair(t.Context(), "/data", options))
			}
			if report := must(repair.Check(t.Context(), "/data", options)); report.Sound() != repaired {
				t.Fatalf("repaired is %v, and the report is %+v", repaired, report)
			}
			r.start()
			if got := must(r.Peek(queue.Queue, "h", queue.Ready, 0, 9)); bodies(got) != "job" || got[0].LastError != queue.LostError {
				t.Fatalf("repaired is %v, and a peek shows %+v", repaired, got)
			}
			r.cut()
		}
	})
}
