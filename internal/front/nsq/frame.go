package nsq

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/vowq/vowq/internal/queue"
)

// What the server sends is frames, with big-endian numbers:
//
//	| size of the rest 4 | type 4 | data |
//
// The data of a message is
//
//	| sent at, in Unix ns 8 | attempts 2 | id 16 | body |
const (
	responseFrame = iota
	errorFrame
	messageFrame

	numberSize        = 4
	idSize            = 16
	messageHeaderSize = 8 + 2 + idSize
)

func appendFrameHeader(out []byte, kind uint32, dataSize int) []byte {
	out = binary.BigEndian.AppendUint32(out, uint32(numberSize+dataSize))
	return binary.BigEndian.AppendUint32(out, kind)
}

func appendFrame(out []byte, kind uint32, data string) []byte {
	return append(appendFrameHeader(out, kind, len(data)), data...)
}

func appendMessage(out []byte, d *queue.Delivery) []byte {
	out = appendFrameHeader(out, messageFrame, messageHeaderSize+len(d.Body))
	out = binary.BigEndian.AppendUint64(out, uint64(d.SentAt.UnixNano()))
	// Some clients read the attempts as signed.
	out = binary.BigEndian.AppendUint16(out, uint16(min(d.Deliveries, math.MaxInt16)))
	return append(d.ID.Append(out), d.Body...)
}

// readNumber reads a length or a count, which the protocol declares signed.
func readNumber(from []byte) int { return int(int32(binary.BigEndian.Uint32(from))) }

// A refusal is sent as an error frame, after which the connection is closed.
type refusal struct{ code, detail string }

func refuse(code, format string, args ...any) error {
	return &refusal{code, fmt.Sprintf(format, args...)}
}

func (r *refusal) Error() string {
	if r.detail == "" {
		return r.code
	}
	return r.code + " " + r.detail
}
