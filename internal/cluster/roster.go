package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"go.etcd.io/raft/v3/raftpb"
)

// A roster is the membership. Each membership frame holds a whole one, as JSON.
type roster struct {
	// Cluster is drawn at the founding. The store's id would not do: a survivor
	// that goes on alone keeps that.
	Cluster uint64 `json:"cluster"`
	// Version counts the changes since the founding.
	Version uint64 `json:"version"`
	// Forming keeps clients out until every founder votes. Before that, an OK
	// would rest on fewer disks than the operator asked for.
	Forming bool   `json:"forming,omitzero"`
	Seats   []seat `json:"seats"`
	// Format is the one that a node has to know to be a member. Absent means 1.
	Format  int     `json:"format,omitzero"`
	Lineage lineage `json:"lineage,omitzero"`
}

// A seat belongs to a name. The nodes that take it in turn each have their own id.
type seat struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	ID      uint64 `json:"id,omitzero"` // 0 while it is vacant
	Voter   bool   `json:"voter,omitzero"`
	// Former are addresses that it has left, which some node's --peers may still give.
	Former []string `json:"former,omitzero"`
}

const maxFormerAddresses = 8

// movedTo returns the seat at address. configured is where --peers has it, if anywhere.
func (s seat) movedTo(address, configured string) seat {
	if address == s.Address {
		return s
	}
	var former []string
	for _, old := range append([]string{configured, s.Address}, s.Former...) {
		if old != "" && old != address && !slices.Contains(former, old) && len(former) < maxFormerAddresses {
			former = append(former, old)
		}
	}
	s.Address, s.Former = address, former
	return s
}

// configuredIn returns the seat's address in c, unless it has left that.
func (s seat) configuredIn(c Config) string {
	if address := c.addressOf(s.Name); !slices.Contains(s.Former, address) {
		return address
	}
	return ""
}

func decodeRoster(payload []byte) (r roster, err error) {
	if err = json.Unmarshal(payload, &r); err == nil && len(r.confState().Voters) == 0 {
		err = errors.New("it has no voter")
	}
	if err != nil {
		return r, fmt.Errorf("the cluster's membership is impossible: %w", err)
	}
	return r, nil
}

func (r roster) encode() []byte {
	payload, _ := json.Marshal(r) // only numbers and strings
	return payload
}

func (r roster) find(matches func(seat) bool) (seat, bool) {
	if i := slices.IndexFunc(r.Seats, matches); i >= 0 {
		return r.Seats[i], true
	}
	return seat{}, false
}

func (r roster) named(name string) (seat, bool) {
	return r.find(func(s seat) bool { return s.Name == name })
}

func (r roster) seatOf(id uint64) (seat, bool) {
	return r.find(func(s seat) bool { return s.ID == id && id != 0 })
}

// with returns the next roster, in which s takes the place of its namesake or is added.
func (r roster) with(s seat) roster {
	seats := slices.Clone(r.Seats)
	if i := slices.IndexFunc(seats, func(old seat) bool { return old.Name == s.Name }); i >= 0 {
		seats[i] = s
		return r.next(seats)
	}
	return r.next(append(seats, s))
}

func (r roster) without(name string) roster {
	return r.next(slices.DeleteFunc(slices.Clone(r.Seats), func(s seat) bool { return s.Name == name }))
}

func (r roster) next(seats []seat) roster {
	waiting := slices.ContainsFunc(seats, func(s seat) bool { return !s.Voter })
	r.Version, r.Forming, r.Seats = r.Version+1, r.Forming && waiting, seats
	return r
}

// hasMajority reports whether holds is true of more than half of the voters.
func (r roster) hasMajority(holds func(id uint64) bool) bool {
	lead := 0
	for _, s := range r.Seats {
		if s.Voter && holds(s.ID) {
			lead++
		} else if s.Voter {
			lead--
		}
	}
	return lead > 0
}

func (r roster) confState() *raftpb.ConfState {
	state := new(raftpb.ConfState)
	for _, s := range r.Seats {
		if s.Voter {
			state.Voters = append(state.Voters, s.ID)
		} else if s.ID != 0 {
			state.Learners = append(state.Learners, s.ID)
		}
	}
	return state
}

// changeTo returns the step to the next roster in Raft's terms. They differ in one id at most.
func (r roster) changeTo(next roster) *raftpb.ConfChange {
	for _, s := range r.Seats {
		if _, stays := next.seatOf(s.ID); s.ID != 0 && !stays {
			return &raftpb.ConfChange{Type: raftpb.ConfChangeRemoveNode.Enum(), NodeId: new(s.ID)}
		}
	}
	for _, s := range next.Seats {
		switch old, known := r.seatOf(s.ID); {
		case s.ID != 0 && !known:
			return &raftpb.ConfChange{Type: raftpb.ConfChangeAddLearnerNode.Enum(), NodeId: new(s.ID)}
		case s.Voter && !old.Voter:
			return &raftpb.ConfChange{Type: raftpb.ConfChangeAddNode.Enum(), NodeId: new(s.ID)}
		}
	}
	return new(raftpb.ConfChange) // Raft passes over node 0
}
