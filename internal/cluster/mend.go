package cluster

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/vowq/vowq/internal/cluster/transport"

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
	err = m.withStoreOpen(func() error {
		found, err = m.mendBody(p, position, sound)
		return err
	})
	return found, err
}

func (m *member) mendBody(p []byte, position uint64, sound func() bool) (found bool, err error) {
	var addresses []string
	running := m.locked(func() {
		for _, s := range m.roster.Seats {
			switch {
			case s.ID == 0 || s.ID == m.id:
			case m.log == nil || m.reachable(s.ID): // a follower hears only its leader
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
			m.overwriteBody(p, position, address)
			return true, nil
		case failure != nil && !errors.Is(failure, errNoCopy):
			err = fmt.Errorf("its copy here is damaged, and the node at %s cannot help: %s", address, failure.Error())
		}
	}
	return false, err
}

func (m *member) fetchBody(address string, p []byte, position uint64) error {
	req := request{Kind: callBody, Cluster: m.cluster, Position: position, Size: uint64(len(p))}
	conn, _, err := m.node.openCall(m.ctx, address, req, callTimeout)
	if err != nil {
		return err
	}
	defer transport.HangUp(conn)
	_, err = io.ReadFull(transport.WithStallTimeout(conn), p)
	return err
}

func (m *member) overwriteBody(p []byte, position uint64, source string) {
	file, offset := m.store.Locate(position)
	if err := m.history.OverwriteBody(p, position); err != nil {
		if isDamage(err) {
			m.needsReplacing.notify()
		}
		m.node.warnSometimes("a damaged message was read from another node, but cannot be mended here", err, "file", file, "offset", offset)
		return
	}
	m.node.warnSometimes("a damaged message was mended from another node", nil, "file", file, "offset", offset, "from", source)
}

// readBody reads a body for another node whose copy is damaged. That node verifies it.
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

// scrub reads every body that the checkpoint names, which a start does not, and mends the damaged
// ones. A follower would otherwise never notice such damage, and its snapshots would spread it to
// other nodes.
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
			if _, err := m.mendBody(body, position, isSound); err == nil {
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

// replaceWhenDamaged waits for damage that overwriting a body cannot mend, such as a missing file. It
// then has this node join again and fetch a snapshot. The node goes on voting until the leader agrees,
// which it does only while all other nodes are running.
func (m *member) replaceWhenDamaged() error {
	select {
	case <-m.needsReplacing:
	case <-m.ctx.Done():
	}
	for n := m.node; m.ctx.Err() == nil; pause(m.ctx, fetchRetry) {
		err := n.requestChange(m.ctx, request{Kind: callVacate, Name: n.config.Name, ID: m.id})
		if err == nil {
			return fmt.Errorf("%w: its files are beyond mending", errMustRejoin)
		}
		n.warnSometimes("this node's files are beyond mending, and it waits to have them replaced", err)
	}
	return nil
}
