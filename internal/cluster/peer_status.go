package cluster

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/cluster/membership"
	"github.com/vowq/vowq/internal/cluster/transport"

	"go.etcd.io/raft/v3"

	"github.com/vowq/vowq/internal/store"
)

// How much of the log, in segments, is kept for a follower that lacks it.
const (
	keptForAbsent  = 16
	keptForPresent = 256
)

// A peerStatus is what a leader and a follower tell each other beside Raft, with every heartbeat.
// Losing one does no harm. It has three forms: a leader's history alone; a follower's status, which
// has no Term; and a leader's status.
type peerStatus struct {
	// Room is the follower's [store.Store.Room], for each class.
	Room [2]uint64 `json:"room,omitzero"`
	// MaxFormat is the follower's highest format. Absent means 1.
	MaxFormat    int    `json:"knows,omitzero"`
	Version      string `json:"version,omitzero"`
	WantsLeaders bool   `json:"wants_lineage,omitzero"`
	// Unapplied is how many committed frames the follower has stored, but not applied.
	Unapplied uint64 `json:"unapplied,omitzero"`
	// Received changes while a large entry or a snapshot is reaching the follower; see [intake].
	Received uint64 `json:"received,omitzero"`

	// Leaders is the leader's history, which is sent with nothing else.
	Leaders membership.LeaderHistory `json:"lineage,omitzero"`

	// The rest is the leader's.
	Term     uint64         `json:"term,omitzero"`
	Serving  bool           `json:"serving,omitzero"` // the leader serves clients, and hears from the receiver
	Stalled  bool           `json:"stalled,omitzero"` // its commit stands still
	Clock    int64          `json:"clock,omitzero"`
	KeepFrom uint64         `json:"keep,omitzero"` // the position from which some node may need the log
	Members  []MemberStatus `json:"members,omitzero"`
}

func statusPacket(status *peerStatus) transport.Packet {
	text, _ := json.Marshal(status) // only numbers and strings
	return transport.Packet{Status: text}
}

// leaderStatus is the last peerStatus from a leader, with its sender and time of arrival.
type leaderStatus struct {
	peerStatus
	from uint64
	at   time.Time
}

// A peerState is what is known of another node, member or not: a new leader may
// be one that this node has yet to read about.
type peerState struct {
	address           string // as it gives it itself
	heardAt           time.Time
	statusAt          time.Time // when its last status as a follower came, with the next five fields
	room              *[2]uint64
	maxFormat         int
	version           string
	unapplied         uint64
	received          uint64
	progress          progress  // when votersMoved last looked
	snapshotOfferedAt time.Time // when it was offered a snapshot, until Raft hears the outcome
}

func (m *member) peer(id uint64) *peerState {
	if m.peers[id] == nil {
		m.peers[id] = new(peerState)
	}
	return m.peers[id]
}

func (m *member) reachable(id uint64) bool {
	c := m.peers[id]
	return id == m.id || c != nil && time.Since(c.heardAt) < peerTimeout
}

func (m *member) addressOf(id uint64) string {
	s, _ := m.roster.ByID(id)
	return cmp.Or(m.node.config.addressOfSeat(s), m.peer(id).address, s.Address)
}

func (m *member) followerStatus() *peerStatus {
	room := [2]uint64{m.store.Room(store.ForSends), m.store.Room(store.ForDeliveries)}
	return &peerStatus{
		Room: room, MaxFormat: m.node.config.maxFormat(), Version: m.node.config.Version,
		Unapplied: m.unapplied(), Received: m.node.intake.steps.Load(),
	}
}

func (m *member) sendStatus() {
	l := m.log
	if l == nil {
		if leader := m.raft.BasicStatus().Lead; leader != raft.None && leader != m.id {
			m.sendPacket(leader, statusPacket(m.followerStatus()))
		}
		return
	}
	common := m.replicationStatus()
	common.Term, common.Stalled = l.Term(), l.stalledFor() > stallNotice
	if l.leader != nil {
		common.Clock = l.leader.Clock()
	}
	m.receiveStatus(m.id, &common)
	m.measureRoom()
	serving := l.serving && m.canCommit()
	for _, s := range m.roster.Seats {
		if s.ID != 0 && s.ID != m.id {
			n := common
			n.Serving = serving && m.reachable(s.ID)
			m.sendPacket(s.ID, statusPacket(&n))
		}
	}
}

// replicationStatus says how far each member is, and how much of the log they need.
func (m *member) replicationStatus() peerStatus {
	match := m.matches()
	n := peerStatus{KeepFrom: m.committed.End, Members: m.listMembers(m.id)}
	for i, s := range m.roster.Seats {
		lag := m.committed.Index - min(match[s.ID], m.committed.Index)
		n.Members[i].Lag = lag
		if s.ID == m.id {
			n.Members[i].Lag = m.unapplied()
		} else if c := m.peers[s.ID]; c != nil {
			n.Members[i].Lag = min(lag+c.unapplied, m.committed.Index)
		}
		if s.ID == 0 || lag == 0 {
			continue
		}
		at, kept := m.history.Before(match[s.ID])
		allowance := keptForAbsent * m.history.SegmentSize()
		if kept && m.reachable(s.ID) {
			allowance = keptForPresent * m.history.SegmentSize()
		}
		n.KeepFrom = min(n.KeepFrom, max(at.End, m.committed.End-min(allowance, m.committed.End)))
	}
	return n
}

func (m *member) receiveStatus(from uint64, n *peerStatus) {
	if len(n.Leaders) > 0 {
		m.receiveLeaderHistory(from, n.Leaders)
		return
	}
	if n.Term == 0 {
		c := m.peer(from)
		c.statusAt, c.room, c.maxFormat, c.version = time.Now(), &n.Room, max(1, n.MaxFormat), n.Version
		c.unapplied, c.received = n.Unapplied, n.Received
		if n.WantsLeaders {
			m.sendLeaderHistory(from)
		}
		return
	}
	// Ignore a leader whose log is not verified: its KeepFrom could reclaim frames that only this node
	// has.
	if n.Term < m.raft.BasicStatus().GetTerm() || from != m.id && m.verifiedLeader != (leaderTerm{from, n.Term}) {
		return
	}
	m.leaderStatus = leaderStatus{*n, from, time.Now()}
	m.history.Keep(n.KeepFrom)
	if n.Clock != 0 {
		m.node.clock.set(n.Clock)
	}
	m.publish()
}

// measureRoom finds how far the log may grow with a majority still taking it.
// A voter that is away counts as full, since it will acknowledge nothing.
func (m *member) measureRoom() {
	for class := range m.log.room {
		var rooms []uint64
		for _, s := range m.roster.Seats {
			switch c := m.peers[s.ID]; {
			case !s.Voter:
			case !m.reachable(s.ID):
				rooms = append(rooms, 0)
			case s.ID == m.id || c.room == nil:
				rooms = append(rooms, math.MaxUint64)
			default:
				rooms = append(rooms, c.room[class])
			}
		}
		slices.Sort(rooms)
		if m.roster.HasMajority(m.reachable) {
			m.log.room[class].Store(rooms[(len(rooms)-1)/2])
		} else { // the trouble is not space
			m.log.room[class].Store(math.MaxUint64)
		}
	}
}

// leaderClock follows the leader's clock by monotonic time, so that the next
// leader goes on from there whatever its wall clock says.
type leaderClock struct {
	mu      sync.Mutex
	reading int64
	at      time.Time
}

func (c *leaderClock) set(reading int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reading, c.at = reading, time.Now()
}

// read returns 0 if no leader has been heard since the process started.
func (c *leaderClock) read() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reading == 0 {
		return 0
	}
	return c.reading + int64(time.Since(c.at))
}
