package queue

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"time"
)

// A record is the part of a message that never changes. It is stored once, in
// the log, however many queues hold the message:
//
//	| CRC 4 | sent at 8 | parts 1 | key? | group? | attributes? | system? | unique? | body |
//
// The CRC-32C covers the rest and is salted with the record's position, so a
// sound record from the wrong place fails it too.
const (
	checksumSize   = 4
	recordOverhead = checksumSize + 8 + 1
)

const (
	hasKey = 1 << iota
	hasGroup
	hasAttributes
	hasSystem
	hasUnique // format 2
	allParts  = 1<<iota - 1
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// record appends m with a checksum that still lacks its salt.
func (w *writer) record(m *Message, sentAt time.Time) {
	start := len(*w)
	*w = append(*w, 0, 0, 0, 0)
	w.fixed(uint64(sentAt.UnixNano()))
	w.number(flag(m.Key != "", hasKey) | flag(m.Group != "", hasGroup) |
		flag(len(m.Attributes) > 0, hasAttributes) | flag(len(m.System) > 0, hasSystem) | flag(m.Unique != "", hasUnique))
	for _, text := range [...]string{m.Key, m.Group} {
		if text != "" {
			w.text(text)
		}
	}
	w.attributes(m.Attributes)
	w.attributes(m.System)
	if m.Unique != "" {
		w.text(m.Unique)
	}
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

// saltLast completes the checksum of the record that has just been appended to
// the open batch, and returns its position.
func (d *Decider) saltLast(size int) (position uint64) {
	record, position := d.facts[len(d.facts)-size:], d.End()-uint64(size)
	binary.LittleEndian.PutUint32(record, salted(record, position))
	return position
}

// DecodeRecord verifies the record that was read from position. The result
// points into record.
func DecodeRecord(record []byte, position uint64) (Message, error) {
	if len(record) < recordOverhead || salted(record, position) != crc32.Checksum(record[checksumSize:], castagnoli) {
		return Message{}, fmt.Errorf("%w: a message fails its checksum", ErrCorrupt)
	}
	r := reader{rest: record[checksumSize:]}
	c := Message{SentAt: time.Unix(0, int64(r.fixed()))}
	parts := r.known("parts of a message", allParts)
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
	if parts&hasUnique != 0 {
		c.Unique = r.text()
	}
	c.Body = r.rest
	return c, r.err
}

// groupInRecord returns the name that has the hash, or nothing if damage has altered it.
func groupInRecord(record []byte, hash uint64) string {
	r := reader{rest: record[recordOverhead-1:]}
	if r.number()&hasKey != 0 {
		r.bytes()
	}
	if name := r.text(); groupHash(name) == hash {
		return name
	}
	return ""
}
