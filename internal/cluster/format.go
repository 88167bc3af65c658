package cluster

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/cluster/membership"
	"github.com/vowq/vowq/internal/store"
)

// A cluster raises its format in two steps. First the leader commits a roster with the new number,
// which every node puts into its meta before it writes that frame. Then the leader commits the format
// fact, after which batches may use what is new. So no directory ever holds something that an older
// release would open and misread.

// maxFormat returns the highest format that this node reads.
func (c Config) maxFormat() int { return cmp.Or(c.format, store.Format) }

// raiseFormatFor raises the directory's format to the one that a roster requires. Call it before the
// roster is written.
func (m *member) raiseFormatFor(payload []byte) error {
	r, err := membership.Decode(payload)
	if err != nil {
		return err
	}
	if err := checkFormat(m.node.config.maxFormat(), r.RequiredFormat()); err != nil {
		return err
	}
	return m.history.RaiseFormat(r.RequiredFormat())
}

// checkFormat refuses a node that could not read the cluster's data. A release
// that names no format knows the first.
func checkFormat(maxFormat, format int) error {
	if maxFormat = max(1, maxFormat); maxFormat >= format {
		return nil
	}
	return fmt.Errorf("%w: the cluster's data was written by a newer release: it has format %d, and this node knows up to %d; upgrade vowq",
		ErrRefused, format, maxFormat)
}

// commonFormat returns the highest format that every member has recently said it knows. A node that is
// silent, or has yet to join, may run any release, and counts as format 1.
func (m *member) commonFormat() int {
	common := m.node.config.maxFormat()
	for _, s := range m.roster.Seats {
		switch c := m.peers[s.ID]; {
		case s.ID == m.id:
		case c == nil || time.Since(c.statusAt) >= peerTimeout:
			return 1
		default:
			common = min(common, c.maxFormat)
		}
	}
	return common
}

// updateFormatAndHistory raises the format as far as all members can follow, and adds this leadership
// to the roster's history. It fails only when the leadership is over.
func (s *leaderLoop) updateFormatAndHistory() error {
	var r membership.Roster
	var common int
	var own membership.LeaderHistory
	if !s.locked(func() { r, common, own = s.roster, s.commonFormat(), s.leaderHistory }) || own.Last().Term != s.log.Term() {
		return ErrUnavailable
	}
	format := max(r.RequiredFormat(), common)
	if format > r.RequiredFormat() || format >= leaderHistoryFormat && r.Leaders.Last() != own.Last() {
		next := r.Next(r.Seats)
		next.Format, next.Leaders = format, own
		if err := s.commitRoster(next); err != nil {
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
		case s.Format != 0 && s.Format < l.member.node.config.maxFormat():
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
