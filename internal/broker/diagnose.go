package broker

import (
	"iter"

	"github.com/vowq/vowq/internal/diagnosis"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

// One turn at the lock gathers the signs of at most diagnoseStep queues, and
// ends early once it has looked at diagnoseWork queues and groups.
const (
	diagnoseStep = 64
	diagnoseWork = 1024
)

// Diagnose calls found with the index and the diagnosis of each of the queues or
// topics that still exists. Like [Broker.Settings] it waits for no commit, so it
// goes with an [Broker.Info] or a [Broker.List].
func (b *Broker) Diagnose(of []queue.Info, reader diagnosis.Reader, found func(int, wire.Diagnosis)) {
	signs := make([]queue.Signs, min(len(of), diagnoseStep))
	for first := 0; first < len(of); {
		n := b.gatherSigns(of[first:], signs)
		for i := range n {
			if signs[i].Name != "" {
				found(first+i, diagnosis.Of(&signs[i], reader))
			}
		}
		first += n
	}
}

// gatherSigns fills the first n signs. Those of a queue that is gone have no name.
func (b *Broker) gatherSigns(of []queue.Info, signs []queue.Signs) (n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.decider.Moment = b.now()
	for work := 0; n < min(len(of), len(signs)) && work < diagnoseWork; n++ {
		work += b.signsOf(&of[n], &signs[n])
	}
	return n
}

func (b *Broker) signsOf(of *queue.Info, s *queue.Signs) (work int) {
	s.Name = ""
	work = b.decider.Signs(of.Kind, of.Name, s)
	if s.DiskFull = b.diskFull(); s.Kind == queue.Queue && b.waitLists[s.Name] != nil {
		s.Receivers = b.waitLists[s.Name].waiters.Len()
	}
	return work
}

// Survey yields every queue or every topic with its diagnosis, in the order of
// their names. It is for metrics: it waits for no commit, and uses the same
// memory again for each step.
func (b *Broker) Survey(kind queue.Kind) iter.Seq2[*queue.Info, wire.Diagnosis] {
	return func(yield func(*queue.Info, wire.Diagnosis) bool) {
		infos, signs := make([]queue.Info, diagnoseStep), make([]queue.Signs, diagnoseStep)
		for n := b.surveyStep(kind, "", infos, signs); n > 0; n = b.surveyStep(kind, signs[n-1].Name, infos, signs) {
			for i := range n {
				if !yield(&infos[i], diagnosis.Of(&signs[i], diagnosis.Anyone{})) {
					return
				}
			}
		}
	}
}

func (b *Broker) surveyStep(kind queue.Kind, after string, infos []queue.Info, signs []queue.Signs) (n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.decider.Moment = b.now()
	for work := 0; b.refusing == nil && n < len(infos) && work < diagnoseWork && b.decider.Next(kind, after, &infos[n]); n++ {
		b.countReceivers(&infos[n])
		work, after = work+b.signsOf(&infos[n], &signs[n])+len(infos[n].Topics), infos[n].Name
	}
	return n
}

// Timings returns how long messages have waited and run; see [queue.Decider.Timings].
func (b *Broker) Timings() []queue.Timings {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.decider.Timings()
}
