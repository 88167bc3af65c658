package store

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
	maxBlockSize    = 64 << 10
	blockHeaderSize = 4
)

type blockWriter struct {
	to     io.Writer
	size   int // of a full block's payload
	block  []byte
	offset int64
	err    error
}

func newBlockWriter(to io.Writer, size int) *blockWriter {
	size = min(size, maxBlockSize)
	return &blockWriter{to: to, size: size, block: make([]byte, blockHeaderSize, blockHeaderSize+size+checksumSize)}
}

func (w *blockWriter) Write(p []byte) (int, error) {
	done := 0
	for done < len(p) && w.err == nil {
		n := min(len(p)-done, blockHeaderSize+w.size-len(w.block))
		w.block = append(w.block, p[done:done+n]...)
		if done += n; len(w.block) == blockHeaderSize+w.size {
			w.flush()
		}
	}
	return done, w.err
}

func (w *blockWriter) flush() {
	le.PutUint32(w.block, uint32(len(w.block)-blockHeaderSize))
	if w.err == nil {
		var n int
		n, w.err = w.to.Write(noSalt.seal(uint64(w.offset), w.block))
		w.offset += int64(n)
	}
	w.block = w.block[:blockHeaderSize]
}

// finish ends the stream, and reports any earlier failure too.
func (w *blockWriter) finish() error {
	if len(w.block) > blockHeaderSize {
		w.flush()
	}
	w.flush()
	return w.err
}

// blockReader hands out only bytes whose checksum it has verified.
type blockReader struct {
	dir    directory
	file   io.ReaderAt
	offset int64
	buffer []byte
	unread []byte
	err    error
}

func newBlockReader(d directory, file io.ReaderAt) *blockReader {
	return &blockReader{dir: d, file: file, buffer: make([]byte, blockHeaderSize+maxBlockSize+checksumSize)}
}

func (r *blockReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 && r.err == nil {
		r.err = r.fill()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, r.err
}

func (r *blockReader) fill() error {
	if err := r.load(r.buffer[:blockHeaderSize]); err != nil {
		return err
	}
	length := le.Uint32(r.buffer)
	if length > maxBlockSize {
		return r.damage("a block's length is impossible")
	}
	block := r.buffer[:blockHeaderSize+length+checksumSize]
	if err := r.load(block); err != nil {
		return err
	}
	if !noSalt.sealed(uint64(r.offset), block) {
		return r.damage(reasonChecksum)
	}
	r.offset += int64(len(block))
	if r.unread = block[blockHeaderSize:][:length]; length == 0 {
		return io.EOF
	}
	return nil
}

func (r *blockReader) load(p []byte) error {
	_, err := r.file.ReadAt(p, r.offset)
	if errors.Is(err, io.EOF) {
		return r.damage(reasonShort)
	}
	return err
}

// failure returns what went wrong with the file, if anything has.
func (r *blockReader) failure() error {
	if errors.Is(r.err, io.EOF) {
		return nil
	}
	return r.err
}

func (r *blockReader) damage(reason string) error {
	return r.dir.damage(checkpointName, r.offset, reason)
}
