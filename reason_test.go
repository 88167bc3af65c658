package vowq_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq"
)

func TestReasonsAddUpTheBrokersPages(t *testing.T) {
	withRig(t, vowq.Settings{}, func(r *rig) {
		ctx := r.Context()
		whys := []string{"order 1: no card"}
		for n := range 1000 { // a page ends at this many reasons
			whys = append(whys, strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, fmt.Sprint(n)))
		}
		for _, why := range append(whys, "order 2: no card") {
			r.send("x")
			r.must(r.queue.Release(ctx, r.receive(vowq.ReceiveOptions{}).Receipt, time.Hour, why))
		}
		reasons, err := r.queue.Reasons(ctx, vowq.Filter{})
		r.must(err)
		r.equal("reasons", len(reasons), 1001)
		r.equal("the first", fmt.Sprintln(reasons[0].Reason, reasons[0].Count, reasons[0].Example), "order #: no card 2 order 2: no card\n")
		r.equal("its messages", r.bodies(r.queue.Find(ctx, vowq.Filter{Reason: &reasons[0].Reason})), "x x")

		reasons, err = r.queue.Reasons(ctx, vowq.Filter{Source: new("elsewhere")})
		r.equal("from another queue", fmt.Sprint(reasons, err), "[] <nil>")
	})
}
