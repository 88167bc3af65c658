package cluster

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/store/layout"
)

// Each fault here strikes one node of a cluster that is whole. If snapshots carried
// the damage along, the three together would leave no sound copy.
func TestReplacingNodesInTurnBesideADamagedPackLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, a, b, c := startLed(t)
		r.fill(0, 3)
		r.churn(20)
		for _, pack := range a.files(".pack") {
			contents := a.disk.Contents(pack)
			contents[layout.PackHeaderSize] ^= 1 // the table's first entry
			a.disk.Damage(pack, contents)
		}
		for _, h := range []*host{b, c} {
			r.transfer(a) // a new node asks the leader first
			r.must(h.stop())
			h.wipe()
			h.start()
			r.awaitWhole()
			time.Sleep(5 * fetchRetry) // for its scrub
			r.awaitWhole()
		}
		r.drain(0, 3)
	})
}
