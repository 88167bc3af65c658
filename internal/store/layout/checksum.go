package layout

import (
	"encoding/binary"
	"hash/crc32"
)

// ChecksumSize is the size of a CRC-32C.
const ChecksumSize = 4

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Salt is a store's secret. Salted bytes pass their checksum only in that store and at
// one place, so neither a recycled file nor a crafted body can pass for a frame.
type Salt uint32

// NoSalt is for the files that say what the salt is.
const NoSalt Salt = 0

// Checksum returns the CRC-32C of p as it lies at place. docs/format.md says what place is for each
// file.
func (s Salt) Checksum(place uint64, p []byte) uint32 {
	return crc32.Update(uint32(s)^uint32(place)^uint32(place>>32), castagnoli, p)
}

// Seal appends the record's checksum to it.
func (s Salt) Seal(place uint64, record []byte) []byte {
	return le.AppendUint32(record, s.Checksum(place, record))
}

// Sealed reports whether the record ends with its checksum. Zeros never pass.
func (s Salt) Sealed(place uint64, record []byte) bool {
	end := len(record) - ChecksumSize
	return end >= 0 && le.Uint32(record[end:]) == s.Checksum(place, record[:end]) && !AllZero(record)
}

// AllZero reports whether p holds only zeros.
func AllZero(p []byte) bool {
	for _, b := range p {
		if b != 0 {
			return false
		}
	}
	return true
}

// AppendUint64s appends the values in little-endian order.
func AppendUint64s(p []byte, values ...uint64) []byte {
	for _, v := range values {
		p = le.AppendUint64(p, v)
	}
	return p
}

// DecodeUint64s is the inverse of AppendUint64s.
func DecodeUint64s(p []byte, into ...*uint64) {
	for i, v := range into {
		*v = le.Uint64(p[8*i:])
	}
}
