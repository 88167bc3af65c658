package transport

import (
	"testing"

	"go.etcd.io/raft/v3/raftpb"
)

func appendOf(term uint64, data []byte) Packet {
	message := &raftpb.Message{Type: raftpb.MsgApp.Enum(), Term: &term}
	if data != nil {
		message.Entries = []*raftpb.Entry{{Data: data}}
	}
	return Packet{Message: message}
}

func (l *lane) drain() (packets, bytes int) {
	for p, found := l.first(); found; p, found = l.first() {
		packets, bytes = packets+1, bytes+p.size()
	}
	return packets, bytes
}

func TestALaneIsBoundedInBytes(t *testing.T) {
	for _, size := range []int{1, MaxMessageBytes, 2 * MaxInflightBytes} {
		entries, others, data := newLane(laneKey{entries: true}), newLane(laneKey{}), make([]byte, size)
		for range 2*(MaxInflightBytes+laneSlack)/(size+packetOverhead) + 2 {
			entries.add(appendOf(1, data))
			others.add(Packet{Status: data})
		}
		for l, limit := range map[*lane]int{entries: MaxInflightBytes + laneSlack, others: laneSlack} {
			if _, bytes := l.drain(); bytes < limit || bytes >= limit+size+packetOverhead || l.bytes != 0 {
				t.Errorf("with packets of %d bytes, a lane of %d held %d, and then counts %d", size, limit, bytes, l.bytes)
			}
		}
	}
}

func TestALaneDropsOutdatedAppends(t *testing.T) {
	l := newLane(laneKey{entries: true})
	l.add(appendOf(1, []byte("of a leadership that is over")))
	l.add(appendOf(2, []byte("facts")))
	for range 1000 {
		l.add(appendOf(2, nil))
	}
	if packets, bytes := l.drain(); packets != 2 || bytes != 2*packetOverhead+len("facts") || l.bytes != 0 {
		t.Errorf("%d packets waited, with %d bytes", packets, bytes)
	}
}
