package layout

import (
	"errors"
	"io"
)

// The checkpoint file is a stream cut into blocks:
//
//	length 4 | that many bytes | checksum 4
//
// An empty block ends it, so a file cut short between blocks is noticed too.
const (
	MaxBlockSize    = 64 << 10
	BlockHeaderSize = 4
)

// A BlockWriter cuts a stream into blocks.
type BlockWriter struct {
	to     io.Writer
	size   int // of a full block's payload
	block  []byte
	Offset int64
	err    error
}

// NewBlockWriter writes blocks of size bytes, or of MaxBlockSize if that is less.
func NewBlockWriter(to io.Writer, size int) *BlockWriter {
	size = min(size, MaxBlockSize)
	return &BlockWriter{to: to, size: size, block: make([]byte, BlockHeaderSize, BlockHeaderSize+size+ChecksumSize)}
}

func (w *BlockWriter) Write(p []byte) (int, error) {
	done := 0
	for done < len(p) && w.err == nil {
		n := min(len(p)-done, BlockHeaderSize+w.size-len(w.block))
		w.block = append(w.block, p[done:done+n]...)
		if done += n; len(w.block) == BlockHeaderSize+w.size {
			w.flush()
		}
	}
	return done, w.err
}

func (w *BlockWriter) flush() {
	le.PutUint32(w.block, uint32(len(w.block)-BlockHeaderSize))
	if w.err == nil {
		var n int
		n, w.err = w.to.Write(NoSalt.Seal(uint64(w.Offset), w.block))
		w.Offset += int64(n)
	}
	w.block = w.block[:BlockHeaderSize]
}

// Finish ends the stream, and reports any earlier failure too.
func (w *BlockWriter) Finish() error {
	if len(w.block) > BlockHeaderSize {
		w.flush()
	}
	w.flush()
	return w.err
}

// BlockReader hands out only bytes whose checksum it has verified.
type BlockReader struct {
	dir    Dir
	file   io.ReaderAt
	offset int64
	buffer []byte
	unread []byte
	err    error
}

// NewBlockReader reads a checkpoint file. d is for naming it in errors.
func NewBlockReader(d Dir, file io.ReaderAt) *BlockReader {
	return &BlockReader{dir: d, file: file, buffer: make([]byte, BlockHeaderSize+MaxBlockSize+ChecksumSize)}
}

func (r *BlockReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 && r.err == nil {
		r.err = r.fill()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, r.err
}

func (r *BlockReader) fill() error {
	if err := r.load(r.buffer[:BlockHeaderSize]); err != nil {
		return err
	}
	length := le.Uint32(r.buffer)
	if length > MaxBlockSize {
		return r.damage("a block's length is impossible")
	}
	block := r.buffer[:BlockHeaderSize+length+ChecksumSize]
	if err := r.load(block); err != nil {
		return err
	}
	if !NoSalt.Sealed(uint64(r.offset), block) {
		return r.damage(reasonChecksum)
	}
	r.offset += int64(len(block))
	if r.unread = block[BlockHeaderSize:][:length]; length == 0 {
		return io.EOF
	}
	return nil
}

func (r *BlockReader) load(p []byte) error {
	_, err := r.file.ReadAt(p, r.offset)
	if errors.Is(err, io.EOF) {
		return r.damage(ReasonShort)
	}
	return err
}

// Failure returns what went wrong with the file, if anything has.
func (r *BlockReader) Failure() error {
	if errors.Is(r.err, io.EOF) {
		return nil
	}
	return r.err
}

func (r *BlockReader) damage(reason string) error {
	return r.dir.Damage(CheckpointName, r.offset, reason)
}
