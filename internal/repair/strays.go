package repair

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/vowq/vowq/internal/queue"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// findStrays appends the sound records among bytes whose facts are lost, in order.
// at is the position of p[0].
func findStrays(strays []queue.Stray, p []byte, at uint64) []queue.Stray {
	unclaimed := 0
	for i := 0; i < len(p); i++ {
		size, n := binary.Uvarint(p[i:])
		if n <= 0 || size > uint64(len(p)-i-n) || !queue.MayStartRecord(p[i+n:][:size]) {
			continue
		}
		if stray, sound := strayAt(p[i+n:][:size], at+uint64(i+n)); sound {
			strays = append(findUnframed(strays, p[unclaimed:i], at+uint64(unclaimed)), stray)
			unclaimed = i + n + int(size)
			i = unclaimed - 1
		}
	}
	return findUnframed(strays, p[unclaimed:], at+uint64(unclaimed))
}

// maxUnframedTries keeps findUnframed linear, since each try may read all of its bytes.
const maxUnframedTries = 8

// findUnframed finds a record that has no length before it, or a damaged one. It
// ends where its checksum first comes right.
func findUnframed(strays []queue.Stray, p []byte, at uint64) []queue.Stray {
	for start, tries := 0, 0; start < len(p) && tries < maxUnframedTries; start++ {
		record, position := p[start:], at+uint64(start)
		if !queue.MayStartRecord(record) {
			continue
		}
		tries++
		want, sum := queue.ClaimedChecksum(record, position), uint32(0)
		for end := crc32.Size + 1; end <= len(record); end++ {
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

func strayAt(record []byte, position uint64) (queue.Stray, bool) {
	message, err := queue.DecodeRecord(record, position)
	return queue.Stray{Position: position, Size: uint32(len(record)), Group: message.Group}, err == nil
}

// cancelBodyDamage returns a copy of a damaged batch that has the CRC-32C of the original
// if, and only if, nothing but the insides of its records is damaged.
//
// The batch's checksum and a record's are the same linear function, so damage
// inside a record leaves both off by the same amount where the record ends.
// Adding that amount to the next four bytes cancels it.
func cancelBodyDamage(batch []byte, at uint64) []byte {
	scratch := queue.NewState(0)
	_ = scratch.Salvage(batch, at) // whatever it misses keeps the checksum wrong
	amended, done := slices.Clone(batch), map[uint64]bool{}
	for position, size := range scratch.Snapshot().Records {
		start := int(position - at)
		end := start + int(size)
		if done[position] || position-at > uint64(len(batch)) || end+crc32.Size > len(batch) {
			continue
		}
		done[position] = true
		off := queue.ClaimedChecksum(batch[start:], position) ^ crc32.Checksum(batch[start+crc32.Size:end], castagnoli)
		binary.LittleEndian.PutUint32(amended[end:], binary.LittleEndian.Uint32(amended[end:])^off)
	}
	return amended
}
