package queue

import (
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"math"
	"strconv"
)

// An ID names a message in every queue that it ever reaches. It is the
// position of its record plus the store's id, so it costs no memory.
type ID uint64

// Append appends the id's 16 hexadecimal digits.
func (id ID) Append(to []byte) []byte {
	var raw [8]byte
	binary.BigEndian.PutUint64(raw[:], uint64(id))
	return hex.AppendEncode(to, raw[:])
}

func (id ID) String() string { return string(id.Append(make([]byte, 0, 16))) }

// ParseID undoes [ID.String].
func ParseID(text string) (ID, error) {
	id, err := strconv.ParseUint(text, 16, 64)
	if err != nil || len(text) != 16 {
		return 0, refuse(ErrInvalid, "a message id is 16 hexadecimal digits, not %.40q", text)
	}
	return ID(id), nil
}

// A Receipt names one delivery of one message. The term keeps a delivery that
// a crash forgot from being mistaken for the next one.
type Receipt struct {
	store, queue, seq uint64
	delivery
}

// A delivery is later than another if its term is, or else its count.
type delivery struct {
	term       uint64
	deliveries uint32 // of the message, up to this one
}

func (d delivery) before(o delivery) bool {
	return d.term < o.term || d.term == o.term && d.deliveries < o.deliveries
}

const maxReceiptLength = 2 * (8 + 4*binary.MaxVarintLen64 + checksumSize)

// String is hexadecimal, and so safe in a URL, a shell and XML. A checksum
// keeps a mistyped receipt from naming another message.
func (r Receipt) String() string {
	w := make(writer, 0, maxReceiptLength/2)
	w.fixed(r.store)
	for _, v := range [...]uint64{r.queue, r.seq, r.term, uint64(r.deliveries)} {
		w.number(v)
	}
	return hex.EncodeToString(binary.LittleEndian.AppendUint32(w, crc32.Checksum(w, castagnoli)))
}

// ParseReceipt undoes [Receipt.String].
func ParseReceipt(text string) (Receipt, error) {
	if len(text) <= maxReceiptLength {
		raw, err := hex.DecodeString(text)
		if n := len(raw) - checksumSize; err == nil && n > 0 &&
			binary.LittleEndian.Uint32(raw[n:]) == crc32.Checksum(raw[:n], castagnoli) {
			r := reader{rest: raw[:n]}
			receipt := Receipt{r.fixed(), r.number(), r.number(), r.delivery()}
			if r.err == nil && len(r.rest) == 0 {
				return receipt, nil
			}
		}
	}
	return Receipt{}, refuse(ErrInvalid, "%.100q is not a receipt", text)
}

func (w *writer) delivery(d delivery) {
	w.number(d.term)
	w.number(uint64(d.deliveries))
}

func (r *reader) delivery() delivery { return delivery{r.number(), uint32(r.upTo(math.MaxUint32))} }
