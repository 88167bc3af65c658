package cluster

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/store"
)

// A cluster raises its format in two steps. First the roster gets the number,
// and every node puts it into meta before it writes that frame. Then the machine
// does, and from there on may write what is new. So no directory ever holds
// something that an older release would open and misread.

// knows returns the highest format that this node reads.
func (c Config) knows() int { return cmp.Or(c.format, store.Format) }

func (r roster) format() int { return max(1, r.Format) }

// followFormat makes the directory fit to hold a roster.
func (m *member) followFormat(payload []byte) error {
	r, err := decodeRoster(payload)
	if err != nil {
		return err
	}
	if err := checkFormat(m.node.config.knows(), r.format()); err != nil {
		return err
	}
	return m.history.RaiseFormat(r.format())
}

// checkFormat refuses a node that could not read the cluster's data. A release
// that names no format knows the first.
func checkFormat(knows, format int) error {
	if knows = max(1, knows); knows >= format {
		return nil
	}
	return fmt.Errorf("%w: the cluster's data was written by a newer release: it has format %d, and this node knows up to %d; upgrade vowq",
		ErrRefused, format, knows)
}

// commonFormat returns the highest format that every seat's node has just said
// it knows. One that is silent, or has not come yet, may be any release.
func (m *member) commonFormat() int {
	common := m.node.config.knows()
	for _, s := range m.roster.Seats {
		switch c := m.contacts[s.ID]; {
		case s.ID == m.id:
		case c == nil || time.Since(c.noted) >= silence:
			return 1
		default:
			common = min(common, c.knows)
		}
	}
	return common
}

// updateRecord raises the format as far as all members can follow, and records
// this reign. It fails only when the leadership is over.
func (s *steward) updateRecord() error {
	var r roster
	var common int
	var own lineage
	if !s.locked(func() { r, common, own = s.roster, s.commonFormat(), s.lineage }) || own.last().Term != s.log.Term() {
		return ErrUnavailable
	}
	format := max(r.format(), common)
	if format > r.format() || format >= lineageFormat && r.Lineage.last() != own.last() {
		next := r.next(r.Seats)
		next.Format, next.Lineage = format, own
		if err := s.change(next); err != nil {
			return err
		}
	}
	if common <= int(s.format.Load()) {
		return nil
	}
	if err := s.leader.RaiseFormat(common); err != nil {
		return err
	}
	s.format.Store(int64(common))
	s.logger.Info("every node knows a newer format, so the cluster uses it", "format", common)
	return nil
}

// FormatAdvice says what keeps the cluster from this release's format. It takes no lock.
func (l *Log) FormatAdvice() string {
	var old, away []string
	for _, s := range l.member.node.Status().Members {
		switch {
		case s.Format != 0 && s.Format < l.member.node.config.knows():
			old = append(old, s.Name)
		case !s.Reachable:
			away = append(away, s.Name)
		}
	}
	var advice []string
	if len(old) > 0 {
		advice = append(advice, "upgrade vowq on node "+strings.Join(old, " and on node "))
	}
	if len(away) > 0 {
		advice = append(advice, "start this release on node "+strings.Join(away, " and on node "))
	}
	return cmp.Or(strings.Join(advice, ", and "), "the cluster is about to raise it, so try again")
}
