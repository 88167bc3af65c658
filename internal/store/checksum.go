package store

import (
	"encoding/binary"
	"hash/crc32"
)

const checksumSize = 4

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// salt is a store's secret. Salted bytes pass their checksum only in that store and at
// one place, so neither a recycled file nor a crafted body can pass for a frame.
type salt uint32

// noSalt is for the files that say what the salt is.
const noSalt salt = 0

func (s salt) checksum(place uint64, p []byte) uint32 {
	return crc32.Update(uint32(s)^uint32(place)^uint32(place>>32), castagnoli, p)
}

// seal appends the record's checksum to it.
func (s salt) seal(place uint64, record []byte) []byte {
	return le.AppendUint32(record, s.checksum(place, record))
}

// sealed reports whether the record ends with its checksum. Zeros never pass.
func (s salt) sealed(place uint64, record []byte) bool {
	end := len(record) - checksumSize
	return end >= 0 && le.Uint32(record[end:]) == s.checksum(place, record[:end]) && !allZero(record)
}

func allZero(p []byte) bool {
	for _, b := range p {
		if b != 0 {
			return false
		}
	}
	return true
}

func appendUint64s(p []byte, values ...uint64) []byte {
	for _, v := range values {
		p = le.AppendUint64(p, v)
	}
	return p
}

func decodeUint64s(p []byte, into ...*uint64) {
	for i, v := range into {
		*v = le.Uint64(p[8*i:])
	}
}
