package history

import (
	"io"
	"slices"
	"sync/atomic"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store/layout"
)

// A file has a section for each queue, and then a directory of them. docs/format.md has the bytes.
const (
	blockSize      = 32 << 10 // past which a block of rows ends
	slotSize       = 8        // in an index: a term, and the block that has it
	slotsPerBucket = 512      // on average
	trailerSize    = 8 + layout.ChecksumSize
)

// A fileID sorts files by age. Its upper half is the serial number of the first
// save that the file covers, and its lower half counts rewrites, so that other
// contents always have another name.
type fileID uint64

func firstID(serial uint64) fileID { return fileID(serial << 32) }
func (id fileID) serial() uint64   { return uint64(id >> 32) }
func (id fileID) name() string     { return layout.PositionName(uint64(id), layout.HistorySuffix) }

// A file never changes once it is written.
type file struct {
	id       fileID
	through  uint64 // the serial number of the last save that it covers
	size     int64
	sections []*section // by queue
}

// A section is one queue's rows in a file, or with no file in memory.
type section struct {
	file    *file
	queue   uint64
	weight  int64
	blocks  []block // never empty
	buckets []extent
}

func (s *section) last() uint64 { return s.blocks[len(s.blocks)-1].last }

// An extent is a part of a file that ends with its checksum.
type extent struct{ offset, size int64 }

// A block is rows in ascending order.
type block struct {
	first, last    uint64
	oldest, newest int64      // finishing times, which need not ascend
	clock          queue.Time // the latest of its rows
	weight         int64
	extent
	memory *memoryBlock // in place of the extent
}

type memoryBlock struct {
	rows []byte
	// terms stands in for an index. The first look-up works it out, since that takes the records.
	terms atomic.Pointer[[]uint32]
}

func (b *block) include(r *row) {
	if b.weight == 0 {
		b.first, b.oldest, b.newest = r.number, r.finishedAt, r.finishedAt
	}
	b.last, b.oldest, b.newest = r.number, min(b.oldest, r.finishedAt), max(b.newest, r.finishedAt)
	b.clock, b.weight = max(b.clock, r.clock()), b.weight+r.weight()
}

func bucketOf(term uint32, buckets int) int { return int(uint64(term) * uint64(buckets) >> 32) }

// A folder reads the files of one data directory.
type folder struct {
	dir  layout.Dir
	salt layout.Salt
}

// read returns the extent's bytes without their checksum.
func (d folder) read(f *file, e extent) ([]byte, error) {
	p := make([]byte, e.size)
	if _, err := d.dir.ReadAt(f.id.name(), p, e.offset); err != nil {
		return nil, err
	}
	if !d.salt.Sealed(uint64(f.id)+uint64(e.offset), p) {
		return nil, d.dir.Damage(f.id.name(), e.offset, "the checksum does not match")
	}
	return p[:len(p)-layout.ChecksumSize], nil
}

// rows reuses into, and returns none with an error.
func (d folder) rows(into []row, s *section, b *block) ([]row, error) {
	if b.memory != nil {
		return appendRows(into[:0], b.memory.rows)
	}
	p, err := d.read(s.file, b.extent)
	if err != nil {
		return nil, err
	}
	if into, err = appendRows(into[:0], p); err != nil {
		return nil, d.dir.Damage(s.file.id.name(), b.offset, err.Error())
	}
	return into, nil
}

// blocksWith returns the blocks that may hold one of the terms, ascending.
func (d folder) blocksWith(s *section, terms []uint32) (blocks []int, err error) {
	for _, term := range terms {
		slots, err := d.read(s.file, s.buckets[bucketOf(term, len(s.buckets))])
		if err != nil {
			return nil, err
		}
		for ; len(slots) >= slotSize; slots = slots[slotSize:] {
			if le.Uint32(slots) == term {
				blocks = append(blocks, int(le.Uint32(slots[4:])))
			}
		}
	}
	slices.Sort(blocks)
	return blocks, nil
}

// load reads a file's directory.
func (d folder) load(id fileID, size int64) (*file, error) {
	f := &file{id: id, size: size}
	end := size - trailerSize
	if end < 0 {
		return nil, d.dir.Damage(id.name(), size, layout.ReasonShort)
	}
	p, err := d.read(f, extent{end, trailerSize})
	if err != nil {
		return nil, err
	}
	start := int64(le.Uint64(p))
	if start < 0 || start > end {
		return nil, d.dir.Damage(id.name(), end, errMalformed.Error())
	}
	if p, err = d.read(f, extent{start, end - start}); err != nil {
		return nil, err
	}
	if err := f.decodeDirectory(p, start); err != nil {
		return nil, d.dir.Damage(id.name(), start, err.Error())
	}
	return f, nil
}

func (f *file) encodeDirectory() []byte {
	p := appendNumbers(nil, f.through, uint64(len(f.sections)))
	for _, s := range f.sections {
		p = appendNumbers(p, s.queue, uint64(len(s.blocks)))
		for _, b := range s.blocks {
			p = appendNumbers(p, b.first, b.last-b.first, uint64(b.oldest), uint64(b.newest-b.oldest), uint64(b.clock), uint64(b.weight), uint64(b.size))
		}
		p = appendNumbers(p, uint64(len(s.buckets)))
		for _, b := range s.buckets {
			p = appendNumbers(p, uint64(b.size))
		}
	}
	return p
}

// decodeDirectory works the offsets out from the sizes, which have to add up to end.
func (f *file) decodeDirectory(p []byte, end int64) error {
	d, offset := decoder{rest: p}, int64(0)
	next := func() extent {
		size := d.number()
		if size > uint64(end-offset) {
			d.fail()
			return extent{}
		}
		offset += int64(size)
		return extent{offset - int64(size), int64(size)}
	}
	f.through = d.number()
	for range d.count() {
		s := &section{file: f, queue: d.number(), blocks: make([]block, d.count())}
		for i := range s.blocks {
			b := &s.blocks[i]
			b.first = d.number()
			b.last, b.oldest = b.first+d.number(), int64(d.number())
			b.newest, b.clock, b.weight, b.extent = b.oldest+int64(d.number()), queue.Time(d.number()), int64(d.number()), next()
			s.weight += b.weight
		}
		s.buckets = make([]extent, d.count())
		for i := range s.buckets {
			s.buckets[i] = next()
		}
		if len(s.blocks) == 0 || len(s.buckets) == 0 {
			return errMalformed
		}
		f.sections = append(f.sections, s)
	}
	if offset != end {
		return errMalformed
	}
	return d.err
}

// A fileWriter takes rows queue by queue, each queue's in ascending order.
type fileWriter struct {
	to   io.Writer
	salt layout.Salt
	file *file
	err  error

	section section
	block   block
	rows    []byte
	slots   []uint64 // the block's number above the term
	terms   []uint32
}

func (w *fileWriter) write(p []byte) extent {
	e := extent{w.file.size, int64(len(p)) + layout.ChecksumSize}
	if w.err == nil {
		_, w.err = w.to.Write(w.salt.Seal(uint64(w.file.id)+uint64(e.offset), p))
	}
	w.file.size += e.size
	return e
}

func (w *fileWriter) add(r *row) {
	before := len(w.rows)
	w.rows = r.appendTo(w.rows)
	r.size = len(w.rows) - before
	w.block.include(r)
	w.terms = r.appendTerms(w.terms[:0])
	for _, term := range w.terms {
		w.slots = append(w.slots, uint64(len(w.section.blocks))<<32|uint64(term))
	}
	if len(w.rows) >= blockSize {
		w.endBlock()
	}
}

func (w *fileWriter) endBlock() {
	if len(w.rows) > 0 {
		w.block.extent = w.write(w.rows)
		w.section.blocks, w.section.weight = append(w.section.blocks, w.block), w.section.weight+w.block.weight
		w.block, w.rows = block{}, w.rows[:0]
	}
}

// endSection writes the index of the rows since the last call, if there were any.
func (w *fileWriter) endSection(queueNumber uint64) {
	if w.endBlock(); len(w.section.blocks) == 0 {
		return
	}
	s := w.section
	s.file, s.queue, s.blocks = w.file, queueNumber, slices.Clone(s.blocks)
	buckets := make([][]byte, len(w.slots)/slotsPerBucket+1)
	for _, slot := range w.slots {
		b := &buckets[bucketOf(uint32(slot), len(buckets))]
		if *b == nil {
			*b = make([]byte, 0, min(len(w.slots), slotsPerBucket)*slotSize*9/8+layout.ChecksumSize)
		}
		if n := len(*b); n == 0 || le.Uint64((*b)[n-slotSize:]) != slot { // a value that recurs must not swell its bucket
			*b = le.AppendUint64(*b, slot)
		}
	}
	for _, slots := range buckets {
		s.buckets = append(s.buckets, w.write(append(slots, 0))) // the pad keeps an empty one from being all zeros
	}
	w.file.sections = append(w.file.sections, &s)
	w.section, w.slots = section{}, w.slots[:0]
}

func (w *fileWriter) finish() error {
	directory := w.write(w.file.encodeDirectory())
	w.write(le.AppendUint64(nil, uint64(directory.offset)))
	return w.err
}
