package simulation

import (
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/vfs"
)

// syncSite names the two innermost functions of package store that led to a sync.
func syncSite(op vfs.Op) string {
	if op.Kind != vfs.OpSync && op.Kind != vfs.OpSyncDir {
		return ""
	}
	pcs := make([]uintptr, 32)
	var site []string
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs)])
	for frame, more := frames.Next(); more && len(site) < 2; frame, more = frames.Next() {
		if strings.Contains(frame.Function, "/internal/store.") {
			site = append(site, strings.TrimPrefix(path.Ext(frame.Function), "."))
		}
	}
	return strings.Join(site, " in ")
}

// The simulation finds the syncs by watching, so a new one is tried too.
func TestTakingOutAnySyncBreaksAPromise(t *testing.T) {
	const maxSeeds = 2000
	stories := []func(*world){life, troubledStart, troubledNames, troubledNames, damageToTheLastFrame}
	play := func(seed uint64, skip func(site string) bool) error {
		return inWorld(t, seed, func(w *world) {
			w.skip = func(op vfs.Op) bool { site := syncSite(op); return site != "" && skip(site) }
			stories[seed%uint64(len(stories))](w)
		})
	}
	sites := map[string]bool{}
	for seed := range uint64(20) {
		if err := play(seed, func(site string) bool { sites[site] = true; return false }); err != nil {
			t.Fatal(err)
		}
	}
	if len(sites) < 8 {
		t.Fatalf("only these syncs were seen: %v", sites)
	}
	for _, missing := range slices.Sorted(maps.Keys(sites)) {
		var broken error
		seed := uint64(0)
		for ; broken == nil && seed < maxSeeds; seed++ {
			broken = play(seed, func(site string) bool { return site == missing })
		}
		if t.Logf("without %s, run %d: %v", missing, seed, broken); broken == nil {
			t.Errorf("nothing notices the loss of %s", missing)
		}
	}
}
