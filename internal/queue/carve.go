package queue

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// A Stray is a sound record that no surviving fact puts in a queue.
type Stray struct {
	Position uint64
	Size     uint32
	group    groupLabel
}

// MayStartRecord is a quick guess, which spares a search most checksums. It is
// right for every message sent between 2000 and 2116.
func MayStartRecord(p []byte) bool {
	const earliest, latest = 0x0d, 0x3f // the top byte of Unix nanoseconds
	if len(p) < recordOverhead {
		return false
	}
	era, parts := p[recordOverhead-2], p[recordOverhead-1]
	return earliest <= era && era <= latest && parts <= allParts
}

// Carve appends the sound records among bytes whose facts are lost, in order.
// at is the position of p[0].
func Carve(strays []Stray, p []byte, at uint64) []Stray {
	unclaimed := 0
	for i := 0; i < len(p); i++ {
		size, n := binary.Uvarint(p[i:])
		if n <= 0 || size > uint64(len(p)-i-n) || !MayStartRecord(p[i+n:][:size]) {
			continue
		}
		if stray, sound := strayAt(p[i+n:][:size], at+uint64(i+n)); sound {
			strays = append(carveBare(strays, p[unclaimed:i], at+uint64(unclaimed)), stray)
			unclaimed = i + n + int(size)
			i = unclaimed - 1
		}
	}
	return carveBare(strays, p[unclaimed:], at+uint64(unclaimed))
}

// maxBareTries keeps carveBare linear, since each try may read all of its bytes.
const maxBareTries = 8

// carveBare finds a record that has no length before it, or a damaged one. It
// ends where its checksum first comes right.
func carveBare(strays []Stray, p []byte, at uint64) []Stray {
	for start, tries := 0, 0; start < len(p) && tries < maxBareTries; start++ {
		record, position := p[start:], at+uint64(start)
		if !MayStartRecord(record) {
			continue
		}
		tries++
		want, sum := salted(record, position), uint32(0)
		for end := checksumSize + 1; end <= len(record); end++ {
			if sum = crc32.Update(sum, castagnoli, record[end-1:end]); sum != want {
				continue
			}
			if stray, sound := strayAt(record[:end], position); sound {
				return append(strays, stray)
			}
		}
	}
	return strays
}

func strayAt(record []byte, position uint64) (Stray, bool) {
	content, err := DecodeRecord(record, position)
	stray := Stray{Position: position, Size: uint32(len(record))}
	if content.Group != "" {
		stray.group = groupLabel{groupHash(content.Group), content.Group}
	}
	return stray, err == nil
}

// Amend returns a copy of a damaged batch that has the CRC-32C of the original
// if, and only if, nothing but the insides of its records is damaged.
//
// The batch's checksum and a record's are the same linear function, so damage
// inside a record leaves both off by the same amount where the record ends.
// Adding that amount to the next four bytes cancels it.
func Amend(batch []byte, at uint64) []byte {
	scratch := NewState(0)
	_ = scratch.Salvage(batch, at) // whatever it misses keeps the checksum wrong
	amended, done := slices.Clone(batch), map[uint64]bool{}
	for position, size := range scratch.Snapshot().Records {
		start := int(position - at)
		end := start + int(size)
		if done[position] || end+checksumSize > len(batch) {
			continue
		}
		done[position] = true
		off := salted(batch[start:], position) ^ crc32.Checksum(batch[start+checksumSize:end], castagnoli)
		binary.LittleEndian.PutUint32(amended[end:], binary.LittleEndian.Uint32(amended[end:])^off)
	}
	return amended
}
