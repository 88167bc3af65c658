package queue

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"testing"
)

func numbers(list ...uint64) (w writer) {
	for _, n := range list {
		w.number(n)
	}
	return w
}

func withText(w writer, text string) writer {
	w.text(text)
	return w
}

func TestWhatANewerReleaseWritesIsNotCalledDamage(t *testing.T) {
	apply := func(fact writer) error {
		r := newRig(t)
		must(r.Create(Queue, "q", DefaultSettings()))
		return r.state.Apply(fact, 0)
	}
	load := func(section writer) error { return NewState(testStore).Load(bytes.NewReader(section)) }
	record := append(make([]byte, recordOverhead-1), 0x40)
	binary.LittleEndian.PutUint32(record, crc32.Checksum(record[checksumSize:], castagnoli))
	_, recordErr := DecodeRecord(record, 0)

	for what, err := range map[string]error{
		"fact":          apply(numbers(99, 99)),
		"format":        apply(numbers(factFormat.number, Format+1)),
		"cause":         apply(numbers(factRemove.number, 1, uint64(causes), 0)),
		"flag":          apply(numbers(factSend.number, 1, 0, 1, 0, 1, 1<<20)),
		"setting":       apply(withText(numbers(factConfigure.number, 1, 0), `{"colour":1}`)),
		"section":       load(numbers(99, 0)),
		"stored format": load(withText(numbers(sectionTotals), string(withText(nil, `{"format":99}`)))),
		"part":          recordErr,
	} {
		if !errors.Is(err, ErrNewer) || errors.Is(err, ErrCorrupt) {
			t.Errorf("an unknown %s gives %v", what, err)
		}
	}
	if err := apply(withText(numbers(factConfigure.number, 1, 0), `{"delay":`)); !errors.Is(err, ErrCorrupt) {
		t.Errorf("broken settings give %v", err)
	}
}
