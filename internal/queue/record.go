package queue

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"time"
)

// An Attribute is a named value beside a body. Type is SQS's data type, such
// as "String" or "Binary.gif"; empty means "String".
type Attribute struct {
	Name  string
	Type  string
	Value []byte
}

// Content is the part of a message that never changes. It is stored once, as
// a record in the log, however many queues hold the message:
//
//	| CRC 4 | sent at 8 | parts 1 | key? | group? | attributes? | system? | body |
//
// The CRC-32C covers the rest and is salted with the record's position, so a
// sound record from the wrong place fails it too.
type Content struct {
	Body       []byte
	Attributes []Attribute
	System     []Attribute // the fronts' own, such as SQS's AWSTraceHeader
	Key        string
	Group      string
	SentAt     time.Time
}

const (
	checksumSize   = 4
	recordOverhead = checksumSize + 8 + 1
)

const (
	hasKey = 1 << iota
	hasGroup
	hasAttributes
	hasSystem
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// record appends m with a checksum that still lacks its salt.
func (w *writer) record(m *Message, sentAt time.Time) {
	start := len(*w)
	*w = append(*w, 0, 0, 0, 0)
	w.fixed(uint64(sentAt.UnixNano()))
	w.number(flag(m.Key != "", hasKey) | flag(m.Group != "", hasGroup) |
		flag(len(m.Attributes) > 0, hasAttributes) | flag(len(m.System) > 0, hasSystem))
	for _, text := range [...]string{m.Key, m.Group} {
		if text != "" {
			w.text(text)
		}
	}
	w.attributes(m.Attributes)
	w.attributes(m.System)
	*w = append(*w, m.Body...)
	record := (*w)[start:]
	binary.LittleEndian.PutUint32(record, crc32.Checksum(record[checksumSize:], castagnoli))
}

func (w *writer) attributes(list []Attribute) {
	if len(list) > 0 {
		w.count(len(list))
	}
	for _, a := range list {
		w.text(a.Name)
		w.text(a.Type)
		w.bytes(a.Value)
	}
}

func (r *reader) attributes() []Attribute {
	list := make([]Attribute, r.upTo(MaxAttributes))
	for i := range list {
		list[i] = Attribute{r.text(), r.text(), r.bytes()}
	}
	return list
}

// salted is a record's checksum field with the salt added, or taken off.
func salted(record []byte, position uint64) uint32 {
	return binary.LittleEndian.Uint32(record) ^ uint32(position) ^ uint32(position>>32)
}

// DecodeRecord verifies the record that was read from position. The result
// points into record.
func DecodeRecord(record []byte, position uint64) (Content, error) {
	if len(record) < recordOverhead || salted(record, position) != crc32.Checksum(record[checksumSize:], castagnoli) {
		return Content{}, fmt.Errorf("%w: a message fails its checksum", ErrCorrupt)
	}
	r := reader{rest: record[checksumSize:]}
	c := Content{SentAt: time.Unix(0, int64(r.fixed()))}
	parts := r.known("parts of a message", hasSystem<<1-1)
	if parts&hasKey != 0 {
		c.Key = r.text()
	}
	if parts&hasGroup != 0 {
		c.Group = r.text()
	}
	if parts&hasAttributes != 0 {
		c.Attributes = r.attributes()
	}
	if parts&hasSystem != 0 {
		c.System = r.attributes()
	}
	c.Body = r.rest
	return c, r.err
}
