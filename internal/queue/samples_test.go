package queue

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/settings"
	"github.com/vowq/vowq/internal/store"
)

// The samples are written by package formatsample; see ../repair/testdata/README.md.
var (
	loneSample    = fmt.Sprintf("../repair/testdata/format-%d/data", Format)
	raisedSample  = fmt.Sprintf("../repair/testdata/format-%d-raised/data", Format-1)
	clusterSample = fmt.Sprintf("../cluster/testdata/format-%d/b", Format) // the others' checkpoints come after the half-done work
)

// A usage is the names of the parts of the format that something has.
type usage map[string]bool

func (u usage) add(what string, n uint64) { u[fmt.Sprint(what, " ", n)] = true }

func (u usage) addRange(what string, first, last uint64) {
	for n := first; n <= last; n++ {
		u.add(what, n)
	}
}

// addBits adds those from the bit first on.
func (u usage) addBits(what string, first, bits uint64) {
	for bit := first; bit <= bits; bit <<= 1 {
		if bits&bit != 0 {
			u.add(what, bit)
		}
	}
}

func (u usage) expect(t *testing.T, where string, want usage) {
	t.Helper()
	if missing := slices.DeleteFunc(slices.Sorted(maps.Keys(want)), func(name string) bool { return u[name] }); len(missing) > 0 {
		t.Errorf("%s lacks: %s", where, strings.Join(missing, ", "))
	}
}

func TestTheSamplesUseAllOfTheFormat(t *testing.T) {
	inState, inCheckpoint, inLog := usage{}, usage{}, usage{}
	inState.addBits("state", queueDelayedBit, stateBits)
	for _, v := range []any{header{}, override{}, Schedule{}} {
		inState.addKeys(reflect.ValueOf(v), true)
	}
	maps.DeleteFunc(inState, func(name string, _ bool) bool { return needsNoSample(name) })

	maps.Copy(inCheckpoint, inState)
	inCheckpoint.addRange("section", 1, lastSection)
	inCheckpoint.addKeys(reflect.ValueOf(totals{}), true)
	delete(inCheckpoint, "totals.SigningKey")

	maps.Copy(inLog, inState)
	for _, kind := range factKinds {
		if kind != nil && kind.format == Format && kind != factSigningKey && kind != factNameGroups {
			inLog.add("fact", kind.number)
		}
	}
	inLog.addRange("cause", uint64(bySnooze), uint64(causes-1))
	inLog.addRange("if_pending", 0, uint64(ifPendingChoices-1))
	inLog.addBits("target", targetNeedless, targetFlags)
	inLog.addBits("field", sendsPriority, sendFields)
	inLog.addBits("part", 1, allParts)

	// A directory gets its signing key once, so one sample has it in its checkpoint and the other in its log.
	for dir, keyInLog := range map[string]bool{loneSample: false, clusterSample: true} {
		state, checkpoint, log := readSample(t, dir)
		checkpoint.expect(t, "the checkpoint of "+dir, inCheckpoint)
		log.expect(t, "the log of "+dir, inLog)
		if state.SigningKey != "not a key: the sample's stand-in" || log[fmt.Sprint("fact ", factSigningKey.number)] != keyInLog {
			t.Errorf("%s has the signing key %q, or has it in the wrong place", dir, state.SigningKey)
		}
	}

	ofAnUpgrade := usage{}
	ofAnUpgrade.add("fact", factFormat.number)
	ofAnUpgrade.add("fact", factNameGroups.number)
	_, _, log := readSample(t, raisedSample)
	log.expect(t, "the log of "+raisedSample, ofAnUpgrade)
}

// needsNoSample names the keys that an earlier format has, of those that the samples leave out,
// and the fields of a Message that no schedule has.
func needsNoSample(key string) bool {
	owner, field, _ := strings.Cut(key, ".")
	switch owner {
	case "Counts":
		return slices.Contains([]string{"TimedOut", "Expired", "Damaged"}, field)
	case "Message":
		return slices.Contains([]string{"System", "Key", "SentAt", "Attempts", "At", "KeyPerGroup", "KeyOfRequest", "Copy", "Skip"}, field)
	case "Values":
		return slices.ContainsFunc(settings.All, func(s settings.Setting) bool {
			return s.Format < Format && strings.EqualFold(strings.ReplaceAll(s.Name, "_", ""), field)
		})
	}
	return key == "header.PacedAt"
}

// addKeys adds the fields that v has as JSON, at any depth, or with all those that its type has.
func (u usage) addKeys(v reflect.Value, all bool) {
	switch {
	case v.Kind() == reflect.Slice && all:
		u.addKeys(reflect.Zero(v.Type().Elem()), all)
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			u.addKeys(v.Index(i), all)
		}
	case v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
		for i := range v.NumField() {
			if field := v.Type().Field(i); (field.IsExported() || field.Anonymous) && (all || !v.Field(i).IsZero()) {
				u[v.Type().Name()+"."+field.Name] = true
				u.addKeys(v.Field(i), all)
			}
		}
	}
}

// addState adds what the state holds under the names that start with era.
func (u usage) addState(s *State, era string) {
	for _, schedule := range s.schedules {
		if strings.HasPrefix(schedule.Name, era) {
			u.addKeys(reflect.ValueOf(*schedule), false)
		}
	}
	for _, q := range s.Snapshot().queues {
		if !strings.HasPrefix(q.Name, era) {
			continue
		}
		u.addKeys(reflect.ValueOf(q.header), false)
		for o := range q.overrides.all().values {
			u.addKeys(reflect.ValueOf(**o), false)
		}
		q.eachTracked(func(m *tracked) bool {
			var w writer
			w.tracked(m, 0)
			r := reader{rest: w}
			r.entry(new(entry))
			u.addBits("state", queueDelayedBit, r.number())
			return true
		})
	}
}

// addFact adds the first of the facts, which s is about to apply.
func (u usage) addFact(s *State, facts []byte) {
	r := &reader{rest: facts}
	kind := factKinds[r.number()]
	if u.add("fact", kind.number); !kind.global {
		r.number()
	}
	switch kind {
	case factReturn, factReturnWithRecord, factRemove, factRemoveWithText, factMove:
		u.add("cause", r.number())
	case factSend:
		r.time()
		r.number()
		for _, t := range s.readTargets(r) {
			u.addBits("target", 1, flag(t.wrapped, targetWrapped)|flag(t.dropped, targetDropped)|flag(t.needless, targetNeedless))
		}
		for range r.count() {
			var m tracked
			ahead := *r
			u.addBits("field", 1, ahead.number())
			if r.fields(&m, 0); m.hasUnique() {
				u.add("if_pending", uint64(m.unique.ifPending))
			}
			u.addBits("part", 1, uint64(r.bytes()[recordOverhead-1]))
		}
	}
}

func readSample(t *testing.T, dir string) (state *State, checkpoint, log usage) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%s: %v", dir, err)
		}
	}
	data := t.TempDir()
	check(os.CopyFS(data, os.DirFS(dir)))
	s, err := store.Open(data, store.Options{SegmentSize: 32 << 10})
	check(err)
	defer s.Close()
	state, checkpoint, log = NewState(s.ID()), usage{}, usage{}
	load := func(encoded io.Reader) error {
		var seen, section bytes.Buffer
		check(state.Load(io.TeeReader(encoded, &seen)))
		for in := bufio.NewReader(&seen); !checkpoint[fmt.Sprint("section ", sectionEnd)]; {
			kind, err := readSection(in, &section)
			check(err)
			checkpoint.add("section", uint64(kind))
		}
		checkpoint.addKeys(reflect.ValueOf(state.totals), false)
		checkpoint.addState(state, "checkpoint.")
		return nil
	}
	check(s.Replay(load, func(batch []byte, at uint64) error {
		for end := at + uint64(len(batch)); len(batch) > 0; {
			log.addFact(state, batch)
			r := state.applyFact(batch, end)
			check(r.err)
			batch = r.rest
		}
		return nil
	}))
	log.addState(state, "log.")
	return state, checkpoint, log
}
