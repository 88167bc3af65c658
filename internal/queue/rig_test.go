package queue

import (
	"bytes"
	"reflect"
	"slices"
	"testing"
	"time"
)

const (
	testStore = 0x5000
	frameGap  = 40
)

// A rig is a broker with no goroutines: a Decider, a log in memory and a clock.
type rig struct {
	*Decider
	t testing.TB

	log        []byte // indexed by position
	batches    [][2]int
	checkpoint []byte
	covered    int // batches that the checkpoint holds
}

func newRig(t testing.TB) *rig {
	r := newRigOfFormatOne(t)
	r.RaiseFormat(Format)
	return r
}

func newRigOfFormatOne(t testing.TB) *rig {
	r := &rig{t: t, log: make([]byte, frameGap)}
	r.Decider = NewDecider(NewState(testStore), 1, frameGap)
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano()
	r.Moment = Moment{Time(start), start}
	return r
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// catchUp does what the broker does between calls.
func (r *rig) catchUp() {
	for {
		if r.noteChanges(); r.NextDue() > r.Now {
			return
		}
		r.RunTimers()
	}
}

func (r *rig) noteChanges() {
	for _, more := r.NextChanged(); more; _, more = r.NextChanged() {
		continue
	}
}

// wait passes time, stopping at each timer.
func (r *rig) wait(d time.Duration) {
	for end := r.Now.Add(d); r.Now < end; {
		r.catchUp()
		next := min(end, r.NextDue())
		r.Moment = Moment{next, r.Wall + int64(next-r.Now)}
	}
	r.catchUp()
}

func (r *rig) commit() {
	start := len(r.log)
	r.log = append(r.log, r.Seal(nil, frameGap)...)
	r.batches = append(r.batches, [2]int{start, len(r.log)})
	r.log = append(r.log, make([]byte, frameGap)...)
}

func (r *rig) takeCheckpoint() {
	r.commit()
	r.checkpoint, r.covered = encoded(r.state), len(r.batches)
}

func encoded(s *State) []byte {
	var out bytes.Buffer
	must(0, s.Snapshot().Encode(&out))
	return out.Bytes()
}

func (r *rig) recovered(checkpoint []byte, from int) *State {
	s := NewState(testStore)
	if checkpoint != nil {
		must(0, s.Load(bytes.NewReader(checkpoint)))
	}
	for _, b := range r.batches[from:] {
		must(0, s.Apply(r.log[b[0]:b[1]], uint64(b[0])))
	}
	return s
}

// crash forgets the open batch and starts a new term.
func (r *rig) crash() {
	now, stepSize := r.Moment, r.StepSize
	r.Decider = NewDecider(r.recovered(r.checkpoint, r.covered), r.term+1, uint64(len(r.log)))
	r.Moment, r.StepSize = now, stepSize
	r.catchUp()
}

func (r *rig) send(kind Kind, name string, messages ...Message) ([]Sent, error) {
	var prepared Prepared
	if err := prepared.Prepare(messages, time.Unix(0, r.Wall)); err != nil {
		return nil, err
	}
	return r.Send(kind, name, &prepared, nil)
}

func (r *rig) content(d *Delivery) Message {
	log := slices.Concat(r.log, r.facts)
	return must(DecodeRecord(log[d.Position:d.Position+uint64(d.Size)], d.Position))
}

// verify holds the live state against a replay, a checkpoint with the log
// after it, and its own indexes.
func (r *rig) verify() {
	r.t.Helper()
	r.commit()
	live := encoded(r.state)
	for how, s := range map[string]*State{
		"a full replay":              r.recovered(nil, 0),
		"the checkpoint and the log": r.recovered(r.checkpoint, r.covered),
		"a fresh checkpoint":         r.recovered(live, len(r.batches)),
	} {
		if !bytes.Equal(encoded(s), live) || !reflect.DeepEqual(messagesOf(s), messagesOf(r.state)) {
			r.t.Fatalf("%s differs from the live state", how)
		}
		verifyIndexes(r.t, s)
	}
	verifyIndexes(r.t, r.state)
	if fresh := r.recovered(live, len(r.batches)); fresh.Size() != r.state.Size() {
		r.t.Fatalf("the live state is put at %d bytes, and the same when loaded at %d", r.state.Size(), fresh.Size())
	}
	for next := r.state.PrepareSnapshot(0); next != 0; next = r.state.PrepareSnapshot(next) {
		continue // the next verify then finds a change that does not touch its queue
	}
}

type labelled struct {
	tracked
	group groupLabel
}

// messagesOf does not go through the encoding, which would hide a field that it leaves out.
func messagesOf(s *State) map[uint64][]labelled {
	all := map[uint64][]labelled{}
	for id, q := range s.byID {
		q.eachMessage(func(m *tracked) {
			label := q.labelOf(m.group)
			m.ticket, m.group = ticket{}, 0
			all[id] = append(all[id], labelled{*m, label})
		})
	}
	return all
}
