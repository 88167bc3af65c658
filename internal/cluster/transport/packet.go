package transport

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/vowq/vowq/internal/store"
)

// A Packet holds either a message of Raft's or a node's status. On the wire it is one record:
//
//	length 4 | cluster 8 | from 8 | to 8 | kind 1 | protocol buffer, or JSON
type Packet struct {
	Cluster, From, To uint64
	Address           string // the sender's, which the receiving end fills in
	Message           *raftpb.Message
	Status            []byte // JSON, if Message is nil
}

const (
	// LengthSize is the size of the length that begins a record.
	LengthSize       = 4
	packetHeaderSize = 25
	maxPacketSize    = store.MaxBatchSize + 2*MaxMessageBytes
	maxJSONSize      = 64 << 10

	kindMessage = 1
	kindStatus  = 2
)

var le = binary.LittleEndian

// Encode builds the record in buffer.
func (p Packet) Encode(buffer []byte) (record []byte, err error) {
	record = le.AppendUint32(buffer[:0], 0) // the length, once it is known
	record = le.AppendUint64(le.AppendUint64(le.AppendUint64(record, p.Cluster), p.From), p.To)
	if p.Message != nil {
		record, err = proto.MarshalOptions{}.MarshalAppend(append(record, kindMessage), p.Message)
	} else {
		record = append(append(record, kindStatus), p.Status...)
	}
	le.PutUint32(record, uint32(len(record)-LengthSize))
	return record, err
}

// DecodePacket takes a record without its length, and keeps none of it.
func DecodePacket(record []byte) (p Packet, err error) {
	if len(record) < packetHeaderSize {
		return p, errors.New("a packet is cut short")
	}
	p = Packet{Cluster: le.Uint64(record), From: le.Uint64(record[8:]), To: le.Uint64(record[16:])}
	switch kind, payload := record[24], record[packetHeaderSize:]; kind {
	case kindMessage:
		p.Message = new(raftpb.Message)
		return p, proto.Unmarshal(payload, p.Message)
	case kindStatus:
		p.Status = bytes.Clone(payload)
		return p, nil
	default:
		return p, fmt.Errorf("a packet is of the unknown kind %d", kind)
	}
}

// readRecord grows into as bytes arrive, and reads none past the record.
func readRecord(from io.Reader, into *bytes.Buffer, limit uint32) error {
	var length [LengthSize]byte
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

// WriteJSON writes v as one record. A call begins with one in each direction.
func WriteJSON(to io.Writer, v any) error {
	text, err := json.Marshal(v)
	if err == nil {
		_, err = to.Write(append(le.AppendUint32(nil, uint32(len(text))), text...))
	}
	return err
}

// ReadJSON reads what WriteJSON wrote, and no byte more.
func ReadJSON(from io.Reader, v any) error {
	var record bytes.Buffer
	if err := readRecord(from, &record, maxJSONSize); err != nil {
		return err
	}
	return json.Unmarshal(record.Bytes(), v)
}

// StallTimeout ends a transfer in which nothing moves.
const StallTimeout = 10 * time.Second

// WithStallTimeout gives each read and write of a long transfer its own deadline.
func WithStallTimeout(conn net.Conn) io.ReadWriter { return stallLimited{conn} }

type stallLimited struct{ net.Conn }

func (c stallLimited) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(StallTimeout)) // the read reports a closed connection
	return c.Conn.Read(p)
}

func (c stallLimited) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(StallTimeout))
	return c.Conn.Write(p)
}
