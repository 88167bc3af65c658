package cluster

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/tracker"

	"github.com/vowq/vowq/internal/store"
)

// How much of the log, in segments, is kept for a follower that lacks it.
const (
	keptForAbsent  = 16
	keptForPresent = 256
)

// A note is what a leader and a follower tell each other beside Raft, with
// every heartbeat. Losing one does no harm.
type note struct {
	// Room is the follower's [store.Store.Room], for each class.
	Room [2]uint64 `json:"room,omitzero"`
	// Knows is the follower's highest format. Absent means 1.
	Knows        int    `json:"knows,omitzero"`
	Version      string `json:"version,omitzero"`
	WantsLineage bool   `json:"wants_lineage,omitzero"`

	// Lineage is the leader's, in a note of its own.
	Lineage lineage `json:"lineage,omitzero"`

	// The rest is the leader's.
	Term    uint64         `json:"term,omitzero"`
	Serving bool           `json:"serving,omitzero"` // and it hears the receiver
	Clock   int64          `json:"clock,omitzero"`
	Keep    uint64         `json:"keep,omitzero"` // the position from which some node may need the log
	Members []MemberStatus `json:"members,omitzero"`
}

// news is a leader's note, as it arrived.
type news struct {
	note
	from uint64
	at   time.Time
}

// A contact is what is known of another node, member or not: a new leader may
// be one that this node has yet to read about.
type contact struct {
	address string // by its own word
	heard   time.Time
	noted   time.Time // when its last note as a follower came, which gave the next three
	room    *[2]uint64
	knows   int
	version string
	offered time.Time // when it was offered a snapshot, until Raft hears the outcome
}

func (m *member) contact(id uint64) *contact {
	if m.contacts[id] == nil {
		m.contacts[id] = new(contact)
	}
	return m.contacts[id]
}

func (m *member) hears(id uint64) bool {
	c := m.contacts[id]
	return id == m.id || c != nil && time.Since(c.heard) < silence
}

func (m *member) addressOf(id uint64) string {
	s, _ := m.roster.seatOf(id)
	return cmp.Or(s.configuredIn(m.node.config), m.contact(id).address, s.Address)
}

func (m *member) ownNote() *note {
	room := [2]uint64{m.store.Room(store.ForSends), m.store.Room(store.ForDeliveries)}
	return &note{Room: room, Knows: m.node.config.knows(), Version: m.node.config.Version}
}

func (m *member) sendNotes() {
	l := m.log
	if l == nil {
		if leader := m.raft.BasicStatus().Lead; leader != raft.None && leader != m.id {
			m.post(leader, packet{note: m.ownNote()})
		}
		return
	}
	common := m.survey()
	common.Term = l.Term()
	if l.leader != nil {
		common.Clock = l.leader.Clock()
	}
	m.takeNote(m.id, &common)
	m.measureRoom()
	serving := l.serving && m.roster.hasMajority(m.hears)
	for _, s := range m.roster.Seats {
		if s.ID != 0 && s.ID != m.id {
			n := common
			n.Serving = serving && m.hears(s.ID)
			m.post(s.ID, packet{note: &n})
		}
	}
}

// survey says how far each member is, and how much of the log they need.
func (m *member) survey() note {
	match := map[uint64]uint64{m.id: m.committed.Index}
	m.raft.WithProgress(func(id uint64, _ raft.ProgressType, p tracker.Progress) { match[id] = max(match[id], p.Match) })
	n := note{Keep: m.committed.End, Members: m.listMembers(m.id)}
	for i, s := range m.roster.Seats {
		lag := m.committed.Index - min(match[s.ID], m.committed.Index)
		n.Members[i].Lag = lag
		if s.ID == 0 || lag == 0 {
			continue
		}
		at, kept := m.history.Before(match[s.ID])
		allowance := keptForAbsent * m.history.SegmentSize()
		if kept && m.hears(s.ID) {
			allowance = keptForPresent * m.history.SegmentSize()
		}
		n.Keep = min(n.Keep, max(at.End, m.committed.End-min(allowance, m.committed.End)))
	}
	return n
}

func (m *member) takeNote(from uint64, n *note) {
	if len(n.Lineage) > 0 {
		m.takeLineage(from, n.Lineage)
		return
	}
	if n.Term == 0 {
		c := m.contact(from)
		c.noted, c.room, c.knows, c.version = time.Now(), &n.Room, max(1, n.Knows), n.Version
		if n.WantsLineage {
			m.sendLineage(from)
		}
		return
	}
	// How much of the log to keep is not for a leader to say that may lack some of it.
	if n.Term < m.raft.BasicStatus().GetTerm() || from != m.id && m.trusted != (ruler{from, n.Term}) {
		return
	}
	m.news = news{*n, from, time.Now()}
	m.history.Keep(n.Keep)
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
			switch c := m.contacts[s.ID]; {
			case !s.Voter:
			case !m.hears(s.ID):
				rooms = append(rooms, 0)
			case s.ID == m.id || c.room == nil:
				rooms = append(rooms, math.MaxUint64)
			default:
				rooms = append(rooms, c.room[class])
			}
		}
		slices.Sort(rooms)
		if m.roster.hasMajority(m.hears) {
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
