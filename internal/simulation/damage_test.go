package simulation

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
)

// harm damages one file, and says how.
func (w *world) harm() (file, how string) {
	if w.disk.Used() == 0 {
		violate("the directory is gone")
	}
	var contents []byte
	for len(contents) == 0 {
		file = pick(w, w.disk.Files()...)
		contents = w.disk.Contents(file)
	}
	// The end of a segment is mostly zeros, where harm proves little.
	used := max(1, len(strings.TrimRight(string(contents), "\x00")))
	at := pick(w, w.random.IntN(used), used-1)
	switch how = pick(w, "flipped", "zeroed", "cut short", "missing"); how {
	case "flipped":
		contents[at] ^= 1 << w.random.IntN(8)
	case "zeroed":
		clear(contents[at&^511 : min(len(contents), at&^511+512)])
	case "cut short":
		contents = contents[:at]
	default:
		contents = nil
	}
	w.disk.Damage(file, contents)
	return file, fmt.Sprint(how, " at ", at)
}

// damageAtRest harms a directory whose broker had been idle. Then either every
// promise holds, or the file is named and what is lost is counted.
func damageAtRest(w *world) {
	w.start()
	w.work(20 + w.random.IntN(100))
	if w.pass(time.Minute); w.random.IntN(3) == 0 {
		w.stop()
	} else {
		w.end(true)
	}
	w.startDamaged(w.harm())
}

// damageToTheLastFrame must not pass for a torn write.
func damageToTheLastFrame(w *world) {
	w.start()
	if w.send(); w.random.IntN(2) == 0 {
		w.pass(time.Second)
	} else {
		_, _ = w.broker.Abandon(), w.store.Close() // a clean close, but with no checkpoint
		w.store = nil
	}
	w.end(true)
	logs := slices.DeleteFunc(w.disk.Files(), func(file string) bool { return path.Ext(file) != ".log" })
	if len(logs) == 0 {
		violate("the log is gone")
	}
	newest := logs[len(logs)-1]
	contents := bytes.TrimRight(w.disk.Contents(newest), "\x00")
	w.disk.Damage(newest, contents[:max(0, len(contents)-1)])
	w.startDamaged(newest, "cut short")
}

func (w *world) startDamaged(file, how string) {
	w.excuse = func(found map[copyKey]queue.Delivery) {
		var counted uint64
		for _, kind := range []queue.Kind{queue.Queue, queue.Topic} {
			list, _ := w.broker.List(kind, "", "", 100)
			for _, info := range list {
				counted += info.Damaged
			}
		}
		for k, p := range w.promises {
			if _, there := found[k]; !there && !p.mayHaveExpired() && counted > 0 && strings.Contains(w.log.String(), "file="+file) {
				counted--
				delete(w.promises, k)
			}
		}
	}
	var damage *store.DamageError
	if err := w.open(); err != nil && (!errors.As(err, &damage) || !strings.Contains(err.Error(), path.Base(file))) {
		violate("%s is %s, but the broker says: %v", file, how, err)
	}
}

func TestDamageIsHarmlessOrNamed(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+uint64(max(1, *crashes/5)); seed++ {
		if err := inWorld(t, seed, func(w *world) { pick(w, damageAtRest, damageAtRest, damageAtRest, damageToTheLastFrame)(w) }); err != nil {
			t.Fatalf("%v\nrepeat: go test ./internal/simulation -run %s -seed %d -crashes 1", err, t.Name(), seed)
		}
	}
}
