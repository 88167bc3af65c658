package membership

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"go.etcd.io/raft/v3/raftpb"
)

// A Roster is the membership at one time. Each membership frame holds a whole one, as JSON.
type Roster struct {
	// Cluster is a random number, chosen when the cluster is founded. The store's id would not do, since a
	// survivor that founds a new cluster keeps that.
	Cluster uint64 `json:"cluster"`
	// Version counts the changes since the founding.
	Version uint64 `json:"version"`
	// Forming keeps clients out until every founder votes. Before that, an OK
	// would rest on fewer disks than the operator asked for.
	Forming bool   `json:"forming,omitzero"`
	Seats   []Seat `json:"seats"`
	// Format is the one that a node has to know to be a member. Absent means 1.
	Format  int           `json:"format,omitzero"`
	Leaders LeaderHistory `json:"lineage,omitzero"`
}

// A Seat is the place of one name in the cluster. It outlasts the node in it: one that has lost its
// disk takes the same seat again, under a new id.
type Seat struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	ID      uint64 `json:"id,omitzero"` // 0 while it is vacant
	Voter   bool   `json:"voter,omitzero"`
	// Former are addresses that it has left, which some node's --peers may still give.
	Former []string `json:"former,omitzero"`
}

const maxFormerAddresses = 8

// MovedTo returns the seat at address. configured is where --peers has it, if anywhere.
func (s Seat) MovedTo(address, configured string) Seat {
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

// Decode reads a membership frame's payload.
func Decode(payload []byte) (r Roster, err error) {
	if err = json.Unmarshal(payload, &r); err == nil && len(r.ConfState().Voters) == 0 {
		err = errors.New("it has no voter")
	}
	if err != nil {
		return r, fmt.Errorf("the cluster's membership is impossible: %w", err)
	}
	return r, nil
}

// Encode returns a membership frame's payload.
func (r Roster) Encode() []byte {
	payload, _ := json.Marshal(r) // only numbers and strings
	return payload
}

// Find returns the first seat that matches.
func (r Roster) Find(matches func(Seat) bool) (Seat, bool) {
	if i := slices.IndexFunc(r.Seats, matches); i >= 0 {
		return r.Seats[i], true
	}
	return Seat{}, false
}

// ByName returns the seat with that name.
func (r Roster) ByName(name string) (Seat, bool) {
	return r.Find(func(s Seat) bool { return s.Name == name })
}

// ByID returns the seat that the node with that id is in.
func (r Roster) ByID(id uint64) (Seat, bool) {
	return r.Find(func(s Seat) bool { return s.ID == id && id != 0 })
}

// With returns the next roster, in which s takes the place of its namesake or is added.
func (r Roster) With(s Seat) Roster {
	seats := slices.Clone(r.Seats)
	if i := slices.IndexFunc(seats, func(old Seat) bool { return old.Name == s.Name }); i >= 0 {
		seats[i] = s
		return r.Next(seats)
	}
	return r.Next(append(seats, s))
}

// Without returns the next roster, which lacks the named seat.
func (r Roster) Without(name string) Roster {
	return r.Next(slices.DeleteFunc(slices.Clone(r.Seats), func(s Seat) bool { return s.Name == name }))
}

// Next returns the next version of the roster, with those seats.
func (r Roster) Next(seats []Seat) Roster {
	waiting := slices.ContainsFunc(seats, func(s Seat) bool { return !s.Voter })
	r.Version, r.Forming, r.Seats = r.Version+1, r.Forming && waiting, seats
	return r
}

// HasMajority reports whether holds is true of more than half of the voters.
func (r Roster) HasMajority(holds func(id uint64) bool) bool {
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

// ConfState returns the roster in Raft's terms.
func (r Roster) ConfState() *raftpb.ConfState {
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

// ConfChangeTo returns the step to the next roster in Raft's terms. They differ in one id at most.
func (r Roster) ConfChangeTo(next Roster) *raftpb.ConfChange {
	for _, s := range r.Seats {
		if _, stays := next.ByID(s.ID); s.ID != 0 && !stays {
			return &raftpb.ConfChange{Type: raftpb.ConfChangeRemoveNode.Enum(), NodeId: new(s.ID)}
		}
	}
	for _, s := range next.Seats {
		switch old, known := r.ByID(s.ID); {
		case s.ID != 0 && !known:
			return &raftpb.ConfChange{Type: raftpb.ConfChangeAddLearnerNode.Enum(), NodeId: new(s.ID)}
		case s.Voter && !old.Voter:
			return &raftpb.ConfChange{Type: raftpb.ConfChangeAddNode.Enum(), NodeId: new(s.ID)}
		}
	}
	return new(raftpb.ConfChange) // Raft passes over node 0
}

// RequiredFormat is Format, or 1 if that is absent.
func (r Roster) RequiredFormat() int { return max(1, r.Format) }
