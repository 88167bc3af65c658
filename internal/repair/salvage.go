package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	finished "github.com/vowq/vowq/internal/history"
	"github.com/vowq/vowq/internal/queue"
)

// A salvage is the state of the queues that a directory's surviving files add up to. It is the
// logVisitor of their scanner.
type salvage struct {
	files   *scanner
	state   *queue.State
	report  *Report
	history *finished.Keeper

	// If the checkpoint is damaged, replayed is the state that the log before it still adds up to.
	replayed      *queue.State
	replayHasGaps bool

	strays []queue.Stray
	unseen map[uint64]uint64 // for each queue, as of the checkpoint

	// newer is the first sign of a newer release. That is no damage, and nothing may be salvaged around it.
	newer error
}

func examine(ctx context.Context, files *scanner) (*salvage, error) {
	id, err := files.identify()
	if err != nil {
		return nil, err
	}
	s := &salvage{files: files, state: queue.NewState(id), report: &Report{}}
	s.openHistory()
	for _, damage := range s.history.Check() {
		s.report.HistoryDamage = append(s.report.HistoryDamage, Damage(*damage))
	}
	from := files.checkpointEnd()
	if files.loadState(func(state io.Reader) error { return s.checkNewer(s.state.Load(state)) }) {
		s.countUnseen()
	} else {
		s.state, s.replayed, from = queue.NewState(id), queue.NewState(id), 0
	}
	cmp.Or(s.replayed, s.state).SetHistorian(s)
	if err := files.walkLog(ctx, from, s); err != nil {
		return nil, err
	}
	s.joinAtCheckpoint(files.checkpointEnd())

	missing := s.missingSinceCheckpoint()
	s.state.SkipNumbers(leapTo(time.Now().UnixMicro()))
	if len(s.strays) > 0 {
		s.report.RecoveredQueue = s.state.AdoptStrays(s.strays, time.Now())
	}
	lost, err := files.verifyBodies(ctx, s.state.Snapshot().Records, bodyTests{isSound: s.isSound, mayStart: queue.MayStartRecord})
	if err = cmp.Or(err, s.newer); err != nil {
		return nil, err
	}
	s.report.fill(files.damage, s.state.SetAsideAll(lost), s.state.Summaries(), missing)
	return s, nil
}

// checkNewer remembers err if it shows a newer release's data, and returns it unchanged.
func (s *salvage) checkNewer(err error) error {
	if s.newer == nil && errors.Is(err, queue.ErrNewer) {
		s.newer = fmt.Errorf("%w; upgrade vowq, since this one cannot tell what is sound", err)
	}
	return err
}

func (s *salvage) isSound(record []byte, position uint64) bool {
	_, err := queue.DecodeRecord(record, position)
	return s.checkNewer(err) == nil
}

func (s *salvage) batch(p []byte, at uint64) error {
	switch s.joinAtCheckpoint(at); {
	case s.replayed != nil:
		return s.checkNewer(s.replayed.Salvage(p, at))
	case s.report.FactsLost:
		return s.checkNewer(s.state.Salvage(p, at))
	}
	return s.checkNewer(s.state.Apply(p, at)) // as strict as the broker, so that what stops it is found
}

func (s *salvage) cancelBodyDamage(p []byte, at uint64) []byte { return cancelBodyDamage(p, at) }

func (s *salvage) gap(p []byte, at uint64) {
	if s.joinAtCheckpoint(at); s.replayed != nil {
		s.replayHasGaps = true
	}
	s.report.FactsLost = true
	s.strays = findStrays(s.strays, p, at)
}

// joinAtCheckpoint merges the replayed state with the readable parts of a damaged checkpoint, once the
// walk has reached the checkpoint's position.
func (s *salvage) joinAtCheckpoint(position uint64) {
	if s.replayed == nil || position < s.files.checkpointEnd() {
		return
	}
	if s.replayHasGaps {
		s.state.Reassemble(s.files.statePieces(), s.replayed)
		s.dropHeldStrays()
		s.report.CheckpointLost = true
	} else {
		s.state = s.replayed // the whole log is still there, and says the same
	}
	s.replayed = nil
	s.state.SetHistorian(s)
	s.countUnseen()
}

// dropHeldStrays forgets the strays that turn out to be in a queue after all. It relies on their being
// in log order.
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
	for _, q := range s.state.Summaries() {
		s.unseen[q.Number] = q.Unseen
	}
}

// missingSinceCheckpoint counts, for each queue, the arrivals that later ones show to be lost.
func (s *salvage) missingSinceCheckpoint() map[uint64]uint64 {
	missing := map[uint64]uint64{}
	for _, q := range s.state.Summaries() {
		if !q.Placeholder {
			missing[q.Number] = q.Unseen - s.unseen[q.Number]
		}
	}
	return missing
}
