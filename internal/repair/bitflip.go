package repair

import (
	"encoding/binary"
	"math/bits"

	"github.com/vowq/vowq/internal/store/layout"
)

// A CRC is linear: the difference between the checksum that bytes have and the one that
// they should have depends only on what changed, and can be traced back to it.

// stepBack undoes one bit's step of the checksum's register.
func stepBack(register uint32) uint32 {
	const polynomial = 0x82f63b78 // Castagnoli, reflected
	if register>>31 == 1 {
		return (register^polynomial)<<1 | 1
	}
	return register << 1
}

// fixBit makes a sealed record pass if flipping one bit does that. Two flipped bits are
// never taken for one, and heavier damage to a full block once in 8,000 times.
func fixBit(place uint64, record []byte) bool {
	end := len(record) - layout.ChecksumSize
	difference := binary.LittleEndian.Uint32(record[end:]) ^ layout.NoSalt.Checksum(place, record[:end])
	if bits.OnesCount32(difference) == 1 {
		binary.LittleEndian.PutUint32(record[end:], binary.LittleEndian.Uint32(record[end:])^difference)
		return true
	}
	for bit := 8*end - 1; bit >= 8*layout.BlockHeaderSize; bit-- {
		if difference = stepBack(difference); difference == 1 {
			record[bit/8] ^= 1 << (bit % 8)
			return true
		}
	}
	return false
}

// fixBlocks undoes single flipped bits in a checkpoint file, since everything after a
// bad block would be lost. It returns the offsets of the blocks that it mended.
func fixBlocks(file []byte) (mended []int64) {
	for at := 0; at+layout.BlockHeaderSize <= len(file); {
		rest, place := file[at:], uint64(at)
		if block := blockAt(rest); block == nil || !layout.NoSalt.Sealed(place, block) {
			if !fixLength(place, rest) && (block == nil || layout.AllZero(block) || !fixBit(place, block)) {
				break
			}
			mended = append(mended, int64(at))
		}
		at += len(blockAt(rest))
	}
	return mended
}

// blockAt returns the block that p starts with, or nil if its length is impossible.
func blockAt(p []byte) []byte {
	length := int(binary.LittleEndian.Uint32(p))
	if length > layout.MaxBlockSize || layout.BlockHeaderSize+length+layout.ChecksumSize > len(p) {
		return nil
	}
	return p[:layout.BlockHeaderSize+length+layout.ChecksumSize]
}

func fixLength(place uint64, p []byte) bool {
	length := binary.LittleEndian.Uint32(p)
	for bit := range 32 {
		if binary.LittleEndian.PutUint32(p, length^1<<bit); layout.NoSalt.Sealed(place, blockAt(p)) {
			return true
		}
	}
	binary.LittleEndian.PutUint32(p, length)
	return false
}

// saltOf returns the one salt under which a record is sealed.
func saltOf(place uint64, record []byte) layout.Salt {
	end := len(record) - layout.ChecksumSize
	difference := binary.LittleEndian.Uint32(record[end:]) ^ layout.NoSalt.Checksum(place, record[:end])
	for range 8 * end {
		difference = stepBack(difference)
	}
	return layout.Salt(difference)
}

// deduceSalt recovers the salt when both files that hold it are lost. Each segment's first header
// passes its checksum under exactly one salt. Sound headers agree on it and damaged ones do not, so
// the most frequent one is right.
func (r *scanner) deduceSalt() (best layout.Salt) {
	votes := map[layout.Salt]int{}
	vote := func(starts []uint64, suffix string, size int) {
		for _, start := range starts {
			header := make([]byte, size)
			if _, err := r.dir.ReadAt(layout.PositionName(start, suffix), header, 0); err != nil || layout.AllZero(header) {
				continue
			}
			s := saltOf(start, header)
			if votes[s]++; votes[s] > votes[best] {
				best = s
			}
		}
	}
	vote(r.found.Logs, layout.LogSuffix, layout.FrameHeaderSize)
	vote(r.found.Packs, layout.PackSuffix, layout.PackHeaderSize)
	if len(votes) == 0 {
		return layout.NewMeta().Salt
	}
	return best
}
