package cluster

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/vowq/vowq/internal/cluster/membership"
	"github.com/vowq/vowq/internal/cluster/transport"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"github.com/vowq/vowq/internal/store"
)

func (m *member) tickLoop() error {
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for m.locked(m.tick) {
		select {
		case <-ticker.C:
		case <-m.ctx.Done():
		}
	}
	return nil
}

func (m *member) tick() {
	m.raft.Tick()
	if m.ticks++; m.ticks%heartbeatTicks == 0 {
		m.sendStatus()
	}
	for id, c := range m.peers {
		if !c.snapshotOfferedAt.IsZero() && time.Since(c.snapshotOfferedAt) >= offerInterval {
			c.snapshotOfferedAt = time.Time{}
			m.raft.ReportSnapshot(id, raft.SnapshotFinish) // Raft then asks where the follower stands
		}
	}
	m.watchFirstCommit()
	m.watchCommit()
	m.dropUnusedExcerpts()
	m.publish()
}

// receive takes a packet from another node.
func (m *member) receive(p transport.Packet) {
	if p.Cluster != m.cluster || p.To != m.id {
		return
	}
	var status *peerStatus
	if p.Message == nil {
		status = new(peerStatus)
		if err := json.Unmarshal(p.Status, status); err != nil {
			m.node.warnSometimes("cannot read what another node sent", err, "from", p.Address)
			return
		}
	}
	m.locked(func() {
		c := m.peer(p.From)
		c.address, c.heardAt = p.Address, time.Now()
		if status != nil {
			m.receiveStatus(p.From, status)
		} else if m.shouldStep(p.Message) {
			_ = m.raft.Step(p.Message) // it refuses answers from nodes that have left
		}
	})
}

// shouldStep reports whether Raft should see the message.
func (m *member) shouldStep(message *raftpb.Message) bool {
	kind := message.GetType()
	if (kind == raftpb.MsgSnap || kind == raftpb.MsgHeartbeat || kind == raftpb.MsgApp) && !m.verifyLeader(message) {
		return false
	}
	switch kind {
	case raftpb.MsgSnap:
		m.considerSnapshot(message)
		return false
	case raftpb.MsgHeartbeat:
		// A heartbeat commits only what this node has acknowledged. Raft would panic
		// if that were missing, and would commit the wrong entry if it differed.
		commit, term := message.GetCommit(), message.GetLogTerm()
		lost := commit > m.store.Tail().Index || term != 0 && !m.holds(commit, term)
		if lost && message.GetTerm() >= m.raft.BasicStatus().GetTerm() {
			m.end(fmt.Errorf("%w: its log lacks frame %d, which it had acknowledged", errMustRejoin, commit))
			return false
		}
	case raftpb.MsgApp:
		return m.hasRoomFor(message)
	}
	return true
}

// processReady does what Raft asks for.
func (m *member) processReady() {
	changed := false
	for m.ctx.Err() == nil && m.raft.HasReady() {
		ready := m.raft.Ready()
		changed = changed || ready.SoftState != nil
		if ready.SoftState != nil && ready.RaftState == raft.StateLeader {
			if err := m.beginLeadership(); err != nil {
				m.end(err)
				return
			}
		}
		m.receiveReadIndexes(ready.ReadStates)
		var voteRequests []*raftpb.Message
		for _, message := range ready.Messages {
			switch {
			case message.GetType() == raftpb.MsgVote:
				voteRequests = append(voteRequests, message)
			case message.GetTo() == raft.LocalAppendThread:
				m.queueWrite(message)
			case message.GetTo() == raft.LocalApplyThread:
				if err := m.commit(message); err != nil {
					m.end(err)
					return
				}
			default:
				m.send(message)
			}
		}
		// Requests for votes wait in the queue for the disk. If they went at once, the others' votes would be
		// enough to win, and the node would lead with a term and a log that its disk does not have.
		if len(voteRequests) > 0 {
			m.queueWrite(&raftpb.Message{Responses: voteRequests})
		}
	}
	if m.updateLeadership() || changed {
		m.publish()
	}
}

func (m *member) queueWrite(w *raftpb.Message) {
	m.writes = append(m.writes, w)
	m.writesWaiting.notify()
}

func (m *member) send(message *raftpb.Message) {
	switch message.GetType() {
	case raftpb.MsgHeartbeat:
		term, _ := m.Term(message.GetCommit()) // 0 if that is not known
		message.LogTerm = &term                // for the receiver's shouldStep; Raft leaves it unused
	case raftpb.MsgApp:
		m.lightenProbe(message)
	case raftpb.MsgPreVote:
		if m.givesWay() {
			return
		}
	case raftpb.MsgSnap:
		m.peer(message.GetTo()).snapshotOfferedAt = time.Now()
	}
	m.sendPacket(message.GetTo(), transport.Packet{Message: message})
}

func (m *member) sendPacket(to uint64, p transport.Packet) {
	p.Cluster, p.From, p.To = m.cluster, m.id, to
	if address := m.addressOf(to); address != "" {
		m.node.network.Send(address, p)
	}
}

func (m *member) deliver(responses []*raftpb.Message) {
	for _, response := range responses {
		if response.GetTo() == m.id {
			_ = m.raft.Step(response) // it fails only after this node's removal
		} else {
			m.send(response)
		}
	}
}

// commit takes note of entries that are committed, and durable here. Their
// facts are applied on another goroutine, at its own pace.
func (m *member) commit(message *raftpb.Message) error {
	for _, e := range message.GetEntries() {
		f, err := frameOf(e)
		if err == nil && f.Membership {
			err = m.changeRoster(f.Payload)
		}
		if err != nil {
			return err
		}
		m.committed = m.committed.Next(f.Term, len(f.Payload))
		m.updateKnownCommit()
		if l := m.log; l != nil && l.pending != nil && f.Term == l.tail.Term {
			l.pending <- m.knownCommit
			l.pending, l.movedAt = nil, time.Now()
		}
	}
	m.deliver(message.GetResponses())
	m.trimCache(m.committed.Index)
	if m.log == nil || m.log.leader == nil {
		m.applyWaiting.notify()
	}
	return nil
}

func (m *member) changeRoster(payload []byte) error {
	next, err := membership.Decode(payload)
	if err != nil {
		return err
	}
	if _, seated := next.ByID(m.id); !seated {
		return fmt.Errorf("%w: it is no longer a member", errMustRejoin)
	}
	m.raft.ApplyConfChange(m.roster.ConfChangeTo(next))
	m.roster = next
	return nil
}

// writeLoop makes Raft's votes and entries durable, and only then sends the
// answers that rest on them. What has gathered meanwhile shares one sync.
func (m *member) writeLoop() error {
	vote := m.history.Vote()
	var written []*raftpb.Message
	for {
		var writes []*raftpb.Message
		running := m.locked(func() {
			for _, w := range written {
				m.deliver(w.GetResponses())
			}
			writes, m.writes = m.writes, nil
		})
		if !running {
			return nil
		}
		if err := m.write(writes, &vote); err != nil {
			return err
		}
		if written = writes; len(writes) == 0 {
			select {
			case <-m.writesWaiting:
			case <-m.ctx.Done():
			}
		}
	}
}

func (m *member) write(writes []*raftpb.Message, vote *store.Vote) error {
	before := *vote
	for _, w := range writes {
		if w.Term != nil {
			vote.Term, vote.For = w.GetTerm(), w.GetVote()
		}
	}
	if *vote != before {
		if err := m.history.SetVote(*vote); err != nil {
			return err
		}
	}
	var frames []store.Frame
	for _, w := range writes {
		for _, e := range w.GetEntries() {
			f, err := frameOf(e)
			if err == nil && f.Membership {
				err = m.raiseFormatFor(f.Payload)
			}
			if err == nil && len(frames) > 0 && f.Index != frames[len(frames)-1].Index+1 {
				err, frames = m.append(frames), nil // f replaces some of them
			}
			if err != nil {
				return err
			}
			frames = append(frames, f)
		}
	}
	return m.append(frames)
}
