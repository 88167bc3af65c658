package layout

// A pack is what is left of one or more segments: their live bytes, in runs.
//
//	header: magic 8 | start 8 | end 8 | runs 8 | file size 8 | checksum 4
//	table:  for each run, ascending: position 8 | length 4 | file offset 4 | checksum 4
//	the runs' bytes
//
// The table is searched on disk, so a pack costs no memory. Each entry has its own
// checksum, so a damaged one costs only its run.
const (
	packMagic      = "vowqpack"
	PackHeaderSize = 44
	PackEntrySize  = 20
)

// Span is the positions from start up to end.
type Span struct{ Start, End uint64 }

// Length is the number of positions.
func (r Span) Length() int64 { return int64(r.End - r.Start) }

// PackedSize is how many bytes of a pack the runs take.
func PackedSize(runs []Span) (size int64) {
	for _, run := range runs {
		size += PackEntrySize + run.Length()
	}
	return size
}

// PackHeader is the start of a pack.
type PackHeader struct {
	Span       // the positions that the pack replaces
	Runs int64 // entries in its table
	Size int64 // of the file
}

// Encode returns the header's bytes.
func (h PackHeader) Encode(s Salt) []byte {
	return s.Seal(h.Start, AppendUint64s([]byte(packMagic), h.Start, h.End, uint64(h.Runs), uint64(h.Size)))
}

// ReadPackHeader verifies the header of the pack that begins at the position start.
func ReadPackHeader(d Dir, s Salt, start uint64, fileSize int64) (PackHeader, error) {
	name := PositionName(start, PackSuffix)
	header := make([]byte, PackHeaderSize)
	if _, err := d.ReadAt(name, header, 0); err != nil {
		return PackHeader{}, err
	}
	if string(header[:8]) != packMagic || !s.Sealed(start, header) {
		return PackHeader{}, d.Damage(name, 0, reasonChecksum)
	}
	var first, end, runs, size uint64
	DecodeUint64s(header[8:], &first, &end, &runs, &size)
	if size > uint64(fileSize) {
		return PackHeader{}, d.Damage(name, fileSize, ReasonShort)
	}
	if first != start || end <= start || size < PackHeaderSize || runs == 0 || runs > (size-PackHeaderSize)/PackEntrySize {
		return PackHeader{}, d.Damage(name, 0, "its header is impossible")
	}
	return PackHeader{Span{start, end}, int64(runs), int64(size)}, nil
}

// An Extent is a stretch of the log, and the offset at which a file holds it. Each entry of
// a pack's table is one.
type Extent struct {
	Span
	Offset int64
}

// In returns as much of the extent as the file holds.
func (e Extent) In(file []byte) []byte {
	size := int64(len(file))
	return file[min(e.Offset, size):min(e.Offset+e.Length(), size)]
}

// EncodePackEntry builds a table entry in buffer. place is the pack's start plus the
// entry's offset in the file.
func EncodePackEntry(buffer []byte, s Salt, place uint64, e Extent) []byte {
	entry := le.AppendUint32(le.AppendUint64(buffer[:0], e.Start), uint32(e.Length()))
	return s.Seal(place, le.AppendUint32(entry, uint32(e.Offset)))
}

// DecodePackEntry is the inverse of EncodePackEntry, and reports whether the checksum holds.
func DecodePackEntry(entry []byte, s Salt, place uint64) (e Extent, sound bool) {
	start := le.Uint64(entry)
	return Extent{Span{start, start + uint64(le.Uint32(entry[8:]))}, int64(le.Uint32(entry[12:]))}, s.Sealed(place, entry)
}
