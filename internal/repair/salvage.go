package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
)

// salvage is the state that a directory's remains add up to. It is their [store.Salvager].
type salvage struct {
	remains *store.Remains
	state   *queue.State
	report  *Report

	// While the checkpoint is not whole, past gathers what the log before it still says.
	past     *queue.State
	pastGaps bool

	strays []queue.Stray
	unseen map[uint64]uint64 // for each queue, as of the checkpoint

	// newer is the first sign of a newer release. That is no damage, and nothing may be salvaged around it.
	newer error
}

func examine(ctx context.Context, remains *store.Remains, o Options) (*salvage, error) {
	remains.Progress = o.Progress
	id, err := remains.Identify()
	if err != nil {
		return nil, err
	}
	s := &salvage{remains: remains, state: queue.NewState(id), report: &Report{}}
	from := remains.CheckpointEnd()
	if remains.LoadState(func(state io.Reader) error { return s.watch(s.state.Load(state)) }) {
		s.countUnseen()
	} else {
		s.state, s.past, from = queue.NewState(id), queue.NewState(id), 0
	}
	if err := remains.Walk(ctx, from, s); err != nil {
		return nil, err
	}
	s.reach(remains.CheckpointEnd())

	missing := s.missingSinceCheckpoint()
	s.state.Leap(leapTo(time.Now().UnixMicro()))
	if len(s.strays) > 0 {
		s.report.Shelter = s.state.Shelter(s.strays, time.Now())
	}
	lost, err := remains.Verify(ctx, s.state.Snapshot().Records, store.Bodies{Sound: s.isSound, MayStart: queue.MayStartRecord})
	if err = cmp.Or(err, s.newer); err != nil {
		return nil, err
	}
	s.report.fill(remains.Damage, s.state.SetAsideAll(lost), s.state.Census(), missing)
	return s, nil
}

// watch passes err on.
func (s *salvage) watch(err error) error {
	if s.newer == nil && errors.Is(err, queue.ErrNewer) {
		s.newer = fmt.Errorf("%w; upgrade vowq, since this one cannot tell what is sound", err)
	}
	return err
}

func (s *salvage) isSound(record []byte, position uint64) bool {
	_, err := queue.DecodeRecord(record, position)
	return s.watch(err) == nil
}

func (s *salvage) Batch(p []byte, at uint64) error {
	switch s.reach(at); {
	case s.past != nil:
		return s.watch(s.past.Salvage(p, at))
	case s.report.FactsLost:
		return s.watch(s.state.Salvage(p, at))
	}
	return s.watch(s.state.Apply(p, at)) // as strict as the broker, so that what stops it is found
}

func (s *salvage) Amend(p []byte, at uint64) []byte { return queue.Amend(p, at) }

func (s *salvage) Gap(p []byte, at uint64) {
	if s.reach(at); s.past != nil {
		s.pastGaps = true
	}
	s.report.FactsLost = true
	s.strays = queue.Carve(s.strays, p, at)
}

// reach joins the past with what was read of the checkpoint, once the walk has come that far.
func (s *salvage) reach(position uint64) {
	if s.past == nil || position < s.remains.CheckpointEnd() {
		return
	}
	if s.pastGaps {
		s.state.Complete(s.remains.StatePieces(), s.past)
		s.dropHeldStrays()
		s.report.CheckpointLost = true
	} else {
		s.state = s.past // the whole log is still there, and says the same
	}
	s.past = nil
	s.countUnseen()
}

// dropHeldStrays relies on the strays being in log order.
func (s *salvage) dropHeldStrays() {
	for position := range s.state.Snapshot().Records {
		i, found := slices.BinarySearchFunc(s.strays, position, compareStray)
		if found {
			s.strays[i].Size = 0
		}
	}
	s.strays = slices.DeleteFunc(s.strays, func(stray queue.Stray) bool { return stray.Size == 0 })
}

func compareStray(stray queue.Stray, position uint64) int {
	return cmp.Compare(stray.Position, position)
}

func (s *salvage) countUnseen() {
	s.unseen = map[uint64]uint64{}
	for _, q := range s.state.Census() {
		s.unseen[q.Number] = q.Unseen
	}
}

// missingSinceCheckpoint counts, for each queue, the arrivals that later ones show to be lost.
func (s *salvage) missingSinceCheckpoint() map[uint64]uint64 {
	missing := map[uint64]uint64{}
	for _, q := range s.state.Census() {
		if !q.MadeUp {
			missing[q.Number] = q.Unseen - s.unseen[q.Number]
		}
	}
	return missing
}
