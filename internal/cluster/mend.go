package cluster

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/vowq/vowq/internal/store"
)

// A scrub reads scrubStep bytes and then rests: at most 32 MiB a second.
const (
	scrubStep = 1 << 20
	scrubRest = 32 * time.Millisecond
)

var errNoCopy = errors.New("it has no copy")

// Mend fills p with another node's copy of the bytes at position, if sound
// accepts one, and repairs this node's. If none is found, an error means that
// some node could not be asked, and may yet have one.
func (l *Log) Mend(p []byte, position uint64, sound func() bool) (found bool, err error) {
	m := l.member
	err = m.within(func() error {
		found, err = m.mend(p, position, sound)
		return err
	})
	return found, err
}

func (m *member) mend(p []byte, position uint64, sound func() bool) (found bool, err error) {
	var addresses []string
	running := m.locked(func() {
		for _, s := range m.roster.Seats {
			switch {
			case s.ID == 0 || s.ID == m.id:
			case m.log == nil || m.hears(s.ID): // a follower hears only its leader
				addresses = append(addresses, m.addressOf(s.ID))
			default:
				err = fmt.Errorf("its copy here is damaged, and node %s is away", s.Name)
			}
		}
	})
	if !running {
		return false, errStopped
	}
	for _, address := range addresses {
		switch failure := m.fetchBody(address, p, position); {
		case failure == nil && sound():
			m.repair(p, position, address)
			return true, nil
		case failure != nil && !errors.Is(failure, errNoCopy):
			err = fmt.Errorf("its copy here is damaged, and the node at %s cannot help: %s", address, failure.Error())
		}
	}
	return false, err
}

func (m *member) fetchBody(address string, p []byte, position uint64) error {
	ask := request{Kind: askBody, Cluster: m.cluster, Position: position, Size: uint64(len(p))}
	conn, _, err := m.node.open(m.ctx, address, ask, callTimeout)
	if err != nil {
		return err
	}
	defer hangUp(conn)
	_, err = io.ReadFull(impatient{conn}, p)
	return err
}

func (m *member) repair(p []byte, position uint64, source string) {
	file, offset := m.store.Locate(position)
	if err := m.history.OverwriteBody(p, position); err != nil {
		if isDamage(err) {
			m.beyondMending.raise()
		}
		m.node.report("a damaged message was read from another node, but cannot be mended here", err, "file", file, "offset", offset)
		return
	}
	m.node.report("a damaged message was mended from another node", nil, "file", file, "offset", offset, "from", source)
}

// readBody is for another node's mend, which verifies it.
func (m *member) readBody(position, size uint64) ([]byte, error) {
	var committed uint64
	m.locked(func() { committed = m.committed.End })
	if size > store.MaxBatchSize || position > committed || size > committed-position {
		return nil, errors.New("its log does not reach that far yet")
	}
	p := make([]byte, size)
	err := m.store.ReadAt(p, position)
	if isDamage(err) || errors.Is(err, store.ErrReclaimed) {
		return nil, errNoCopy
	}
	return p, err
}

// scrub mends the damaged ones among the checkpoint's bodies, which no start
// reads. A follower would otherwise never notice, and a snapshot would spread
// one disk's damage to every node that it restores.
func (m *member) scrub(live iter.Seq2[uint64, uint32], sound func(body []byte, position uint64) bool) {
	var body []byte
	var read uint32
	for position, size := range live {
		body = slices.Grow(body[:0], int(size))[:size]
		isSound := func() bool { return sound(body, position) }
		for m.ctx.Err() == nil {
			err := m.store.ReadAt(body, position)
			if errors.Is(err, store.ErrReclaimed) || err == nil && isSound() {
				break
			}
			// With no sound copy anywhere, its delivery reports it.
			if _, err := m.mend(body, position, isSound); err == nil {
				break
			}
			pause(m.ctx, fetchRetry)
		}
		if read += size; read >= scrubStep {
			pause(m.ctx, time.Duration(read/scrubStep)*scrubRest)
			read %= scrubStep
		}
		if m.ctx.Err() != nil {
			return
		}
	}
}

// keepWhole has this node replaced when it has damage that no write in place can
// mend. It asks the leader, which lets one node go at a time and only from a
// cluster that is whole, and it votes until then.
func (m *member) keepWhole() error {
	select {
	case <-m.beyondMending:
	case <-m.ctx.Done():
	}
	for n := m.node; m.ctx.Err() == nil; pause(m.ctx, fetchRetry) {
		err := n.order(m.ctx, request{Kind: askVacate, Name: n.config.Name, ID: m.id})
		if err == nil {
			return fmt.Errorf("%w: its files are beyond mending", errOusted)
		}
		n.report("this node's files are beyond mending, and it waits to have them replaced", err)
	}
	return nil
}

// vacate takes a node out of its seat, so that it can come for it anew.
func (s *steward) vacate(r roster, own seat, id uint64) error {
	const spareVoters = 2
	whole := false
	s.locked(func() {
		_, missing := r.find(func(o seat) bool { return !o.Voter || !s.hears(o.ID) })
		whole = !missing && len(r.Seats) > spareVoters
	})
	switch {
	case own.ID != id || !whole:
		return fmt.Errorf("%w: the cluster cannot spare a node just now", ErrRefused)
	case id == s.id:
		return errors.Join(s.handOver(""), ErrUnavailable)
	}
	own.ID, own.Voter = 0, false
	return s.change(r.with(own))
}
