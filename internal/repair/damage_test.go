package repair_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/repair"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

var (
	background = context.Background()

	firstSeed = flag.Uint64("seed", 0, "the first seed of TestEveryDamage")
	seeds     = flag.Uint64("seeds", 4, "how many directories TestEveryDamage makes")
)

func on(disk *vfs.Mem) repair.Options { return repair.Options{FS: disk.Process()} }

const damagedBlockSize = 512

// Each of these returns what becomes of a file's bytes; nil is a missing file.
var damages = []struct {
	name  string
	times int
	do    func(p []byte, at int, random *rand.Rand) []byte
}{
	{"flipped bit", 4, func(p []byte, at int, random *rand.Rand) []byte { p[at] ^= 1 << random.IntN(8); return p }},
	{"zeroed block", 2, func(p []byte, at int, _ *rand.Rand) []byte {
		at -= at % damagedBlockSize
		clear(p[at:min(at+damagedBlockSize, len(p))])
		return p
	}},
	{"shortened", 2, func(p []byte, at int, _ *rand.Rand) []byte { return p[:at] }},
	{"missing", 1, func([]byte, int, *rand.Rand) []byte { return nil }},
}

func TestEveryDamage(t *testing.T) {
	var cases, found int
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		synctest.Test(t, func(t *testing.T) {
			sound, h := live(t, seed)
			for _, file := range sound.Files() {
				for _, damage := range damages {
					for try := 0; try < damage.times && len(sound.Contents(file)) > 0; try++ {
						disk, p := sound.Clone(seed), sound.Contents(file)
						at := h.random.IntN(len(p))
						disk.Damage(file, damage.do(p, at, h.random))
						what := fmt.Sprintf("%s, %s at %d (go test ./internal/repair -run EveryDamage -seed %d -seeds 1)", file, damage.name, at, seed)
						if cases++; !h.judge(t, disk, what, file).Sound() {
							found++
						}
					}
				}
			}
		})
	}
	t.Logf("%d cases: %d were damage, and the rest harmless", cases, found)
}

// judge holds check's verdict against what a broker makes of the disk, and repair's
// result against what was sent.
func (h *history) judge(t *testing.T, disk *vfs.Mem, what string, damagedFiles ...string) *repair.Report {
	t.Helper()
	before := imageOf(disk)
	verdict, err := repair.Check(background, dir, on(disk))
	if err != nil || !maps.Equal(before, imageOf(disk)) {
		t.Fatalf("%s: check failed, or changed the directory: %v", what, err)
	}
	what += "\n" + verdict.Text(5)
	if harmless := h.isHarmless(t, disk.Clone(1), what); verdict.Sound() && !harmless {
		t.Fatalf("%s: check missed damage", what)
	}
	for _, file := range damagedFiles {
		if !verdict.Sound() && !strings.Contains(verdict.Text(0), filepath.Base(file)) {
			t.Fatalf("%s: check does not name %s", what, file)
		}
	}
	survivors := h.survivors(disk)
	report, err := repair.Repair(background, dir, on(disk))
	if err != nil || report.Text(5) != verdict.Text(5) {
		t.Fatalf("%s: repair says %+v, %v", what, report, err)
	}
	expectOriginals(t, what, before, imageOf(disk), report)
	if !report.Sound() {
		h.expectRepaired(t, disk, what, report, survivors)
	}
	return report
}

func (h *history) isHarmless(t *testing.T, disk *vfs.Mem, what string) bool {
	t.Helper()
	r, err := start(disk)
	if _, damaged := errors.AsType[*store.DamageError](err); damaged {
		return false
	} else if err != nil {
		t.Fatalf("%s: the broker fails without naming a file: %v", what, err)
	}
	defer r.Abandon() //nolint:errcheck // the disk is a copy
	return sameContents(r.contents(), h.held)
}

func sameContents(a, b map[place]queue.Delivery) bool {
	return maps.EqualFunc(a, b, func(a, b queue.Delivery) bool {
		return a.ID == b.ID && a.Status == b.Status && a.Attempts == b.Attempts && a.Group == b.Group
	})
}

func expectOriginals(t *testing.T, what string, before, after map[string]string, report *repair.Report) {
	t.Helper()
	if report.Sound() && !maps.Equal(before, after) {
		t.Fatalf("%s: repair changed a sound directory", what)
	}
	for name, original := range before {
		holdsNothing := filepath.Base(name) == "reserve" || strings.HasSuffix(name, ".spare")
		if !holdsNothing && after[name] != original && after[filepath.Join(dir, report.Aside+filepath.Base(name))] != original {
			t.Fatalf("%s: the original of %s is gone", what, name)
		}
	}
}

func (h *history) expectRepaired(t *testing.T, disk *vfs.Mem, what string, report *repair.Report, survivors map[string]bool) {
	t.Helper()
	if again, err := repair.Check(background, dir, on(disk)); err != nil || !again.Sound() {
		t.Fatalf("%s: after the repair, check says %+v, %v", what, again, err)
	}
	r, err := start(disk)
	if err != nil {
		t.Fatalf("%s: after the repair: %v", what, err)
	}
	defer r.Abandon() //nolint:errcheck // for a test that has failed already
	kept, bodies, reportedKept := r.contents(), map[string]bool{}, 0
	for at := range kept {
		if bodies[at.body] = true; !h.sent[at.body] {
			t.Fatalf("%s: %s holds a message that nobody sent", what, at.name)
		}
	}
	var reportedLost []string
	for _, q := range report.Queues {
		reportedKept, reportedLost = reportedKept+q.Kept, append(reportedLost, q.Lost...)
	}
	expected := maps.Clone(h.held)
	for at, d := range h.held {
		switch {
		case survivors[at.body] && !bodies[at.body]:
			t.Fatalf("%s: message %s of %s was on the disk, and is not kept", what, d.ID, at.name)
		case bodies[at.body]:
		case !report.FactsLost && !slices.Contains(reportedLost, d.ID.String()):
			t.Fatalf("%s: message %s of %s is lost in silence", what, d.ID, at.name)
		default:
			delete(expected, at)
		}
	}
	if reportedKept != len(kept) {
		t.Fatalf("%s: the broker has %d messages", what, len(kept))
	}
	if !report.FactsLost && (!sameContents(kept, expected) || len(reportedLost) != len(h.held)-len(expected)) {
		t.Fatalf("%s: no fact is lost, yet %d messages are kept and not these %d", what, len(kept), len(expected))
	}
	h.expectNoReuse(t, r)
	ok(r.Checkpoint(background))
	ok(r.Close())
	if again, err := repair.Check(background, dir, on(disk)); err != nil || !again.Sound() {
		t.Fatalf("%s: after further use, check says %+v, %v", what, again, err)
	}
}
