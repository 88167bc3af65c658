package store

import "math/bits"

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

// mendBit makes a sealed record pass if flipping one bit does that. Two flipped bits are
// never taken for one, and heavier damage to a full block once in 8,000 times.
func mendBit(place uint64, record []byte) bool {
	end := len(record) - checksumSize
	difference := le.Uint32(record[end:]) ^ noSalt.checksum(place, record[:end])
	if bits.OnesCount32(difference) == 1 {
		le.PutUint32(record[end:], le.Uint32(record[end:])^difference)
		return true
	}
	for bit := 8*end - 1; bit >= 8*blockHeaderSize; bit-- {
		if difference = stepBack(difference); difference == 1 {
			record[bit/8] ^= 1 << (bit % 8)
			return true
		}
	}
	return false
}

// mendBlocks undoes single flipped bits in a checkpoint file, since everything after a
// bad block would be lost. It returns the offsets of the blocks that it mended.
func mendBlocks(file []byte) (mended []int64) {
	for at := 0; at+blockHeaderSize <= len(file); {
		rest, place := file[at:], uint64(at)
		if block := blockAt(rest); block == nil || !noSalt.sealed(place, block) {
			if !mendLength(place, rest) && (block == nil || allZero(block) || !mendBit(place, block)) {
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
	length := int(le.Uint32(p))
	if length > maxBlockSize || blockHeaderSize+length+checksumSize > len(p) {
		return nil
	}
	return p[:blockHeaderSize+length+checksumSize]
}

func mendLength(place uint64, p []byte) bool {
	length := le.Uint32(p)
	for bit := range 32 {
		if le.PutUint32(p, length^1<<bit); noSalt.sealed(place, blockAt(p)) {
			return true
		}
	}
	le.PutUint32(p, length)
	return false
}

// saltOf returns the one salt under which a record is sealed.
func saltOf(place uint64, record []byte) salt {
	end := len(record) - checksumSize
	difference := le.Uint32(record[end:]) ^ noSalt.checksum(place, record[:end])
	for range 8 * end {
		difference = stepBack(difference)
	}
	return salt(difference)
}

// deduceSalt is for when both files that hold the salt are lost. The header of each
// segment implies one, and a damaged header implies one that no other does.
func (r *Remains) deduceSalt() (best salt) {
	votes := map[salt]int{}
	vote := func(starts []uint64, suffix string, size int) {
		for _, start := range starts {
			header := make([]byte, size)
			if _, err := r.dir.readAt(positionName(start, suffix), header, 0); err != nil || allZero(header) {
				continue
			}
			s := saltOf(start, header)
			if votes[s]++; votes[s] > votes[best] {
				best = s
			}
		}
	}
	vote(r.found.logs, logSuffix, FrameHeaderSize)
	vote(r.found.packs, packSuffix, packHeaderSize)
	if len(votes) == 0 {
		return newMeta().salt
	}
	return best
}
