package history

import (
	"encoding/binary"

	"github.com/vowq/vowq/internal/queue"
)

func appendText[T string | []byte](p []byte, text T) []byte {
	return append(binary.AppendUvarint(p, uint64(len(text))), text...)
}

func appendNumbers(p []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		p = binary.AppendUvarint(p, n)
	}
	return p
}

// A decoder returns only zeros after its first error.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) fail() { d.rest, d.err = nil, errMalformed }

func (d *decoder) number() uint64 {
	v, n := binary.Uvarint(d.rest)
	if n <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[n:]
	return v
}

func (d *decoder) signed() int64 {
	v := d.number()
	return int64(v>>1) ^ -int64(v&1)
}

func (d *decoder) fixed() uint64 {
	if len(d.rest) < 8 {
		d.fail()
		return 0
	}
	v := le.Uint64(d.rest)
	d.rest = d.rest[8:]
	return v
}

// count reads how many things follow; each takes at least a byte.
func (d *decoder) count() int {
	n := d.number()
	if n > uint64(len(d.rest)) {
		d.fail()
		return 0
	}
	return int(n)
}

func (d *decoder) bytes() []byte {
	n := d.count()
	p := d.rest[:n:n]
	d.rest = d.rest[n:]
	return p
}

func (d *decoder) text() string { return string(d.bytes()) }

func (d *decoder) attributes() (list []queue.Attribute) {
	for range d.count() {
		list = append(list, queue.Attribute{Name: d.text(), Type: d.text(), Value: d.bytes()})
	}
	return list
}
