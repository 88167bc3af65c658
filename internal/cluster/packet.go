package cluster

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"

	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/vowq/vowq/internal/store"
)

// A network carries packets and calls between nodes that hold the secret. It
// hands those that arrive to Node.receive and Node.answer.
type network interface {
	// send never blocks. The packet may be lost, or overtake another.
	send(address string, p packet)
	dial(ctx context.Context, address string) (net.Conn, error)
	// close returns when nothing is handed over any more. The node's context has ended.
	close()
}

// A packet holds a message or a note. On the wire it is one record:
//
//	length 4 | cluster 8 | from 8 | to 8 | kind 1 | protocol buffer, or JSON
type packet struct {
	cluster, from, to uint64
	address           string // the sender's, which the network fills in
	message           *raftpb.Message
	note              *note
}

const (
	lengthSize       = 4
	packetHeaderSize = 25
	maxPacketSize    = store.MaxBatchSize + 2*maxMessageBytes
	maxJSONSize      = 64 << 10

	kindMessage = 1
	kindNote    = 2
)

var le = binary.LittleEndian

// encode builds the record in buffer.
func (p packet) encode(buffer []byte) (record []byte, err error) {
	record = le.AppendUint32(buffer[:0], 0) // the length, once it is known
	record = le.AppendUint64(le.AppendUint64(le.AppendUint64(record, p.cluster), p.from), p.to)
	if p.message != nil {
		record, err = proto.MarshalOptions{}.MarshalAppend(append(record, kindMessage), p.message)
	} else {
		var text []byte
		text, err = json.Marshal(p.note)
		record = append(append(record, kindNote), text...)
	}
	le.PutUint32(record, uint32(len(record)-lengthSize))
	return record, err
}

// decodePacket takes a record without its length, and keeps none of it.
func decodePacket(record []byte) (p packet, err error) {
	if len(record) < packetHeaderSize {
		return p, errors.New("a packet is cut short")
	}
	p = packet{cluster: le.Uint64(record), from: le.Uint64(record[8:]), to: le.Uint64(record[16:])}
	switch kind, payload := record[24], record[packetHeaderSize:]; kind {
	case kindMessage:
		p.message = new(raftpb.Message)
		return p, proto.Unmarshal(payload, p.message)
	case kindNote:
		p.note = new(note)
		return p, json.Unmarshal(payload, p.note)
	default:
		return p, fmt.Errorf("a packet is of the unknown kind %d", kind)
	}
}

// readRecord grows into as bytes arrive, and reads none past the record.
func readRecord(from io.Reader, into *bytes.Buffer, limit uint32) error {
	var length [lengthSize]byte
	if _, err := io.ReadFull(from, length[:]); err != nil {
		return err
	}
	size := le.Uint32(length[:])
	if size > limit {
		return fmt.Errorf("a record of %d bytes is over the limit of %d", size, limit)
	}
	into.Reset()
	_, err := io.CopyN(into, from, int64(size))
	return err
}

func writeJSON(to io.Writer, v any) error {
	text, err := json.Marshal(v)
	if err == nil {
		_, err = to.Write(append(le.AppendUint32(nil, uint32(len(text))), text...))
	}
	return err
}

func readJSON(from io.Reader, v any) error {
	var record bytes.Buffer
	if err := readRecord(from, &record, maxJSONSize); err != nil {
		return err
	}
	return json.Unmarshal(record.Bytes(), v)
}
