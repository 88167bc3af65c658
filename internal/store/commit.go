package store

import (
	"fmt"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// logWriter is the newest segment, open for appending.
type logWriter struct {
	segment *segment // nil in a new store
	file    vfs.Appender
	written int64 // blocks up to this offset have been written and synced before
}

func (w *logWriter) close() error {
	file := w.file
	if w.file = nil; file == nil {
		return nil
	}
	return file.Close()
}

// Commit appends batch, which may be empty, as one frame of facts, and returns once it
// is durable. to must be Tail().Next(Term(), len(batch)). The batch is not retained.
//
// After a failed write the frame may or may not be on disk, and every later Commit fails.
func (s *Store) Commit(to Mark, batch []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.failure != nil {
		return s.failure
	}
	if len(batch) > MaxBatchSize {
		return fmt.Errorf("a batch of %d bytes is over the limit of %d", len(batch), MaxBatchSize)
	}
	tail := s.Tail()
	if next := tail.Next(s.meta.Term, len(batch)); to != next {
		return fmt.Errorf("the batch was made for frame %+v, but the next frame is %+v", to, next)
	}
	if err := s.writeFrame(tail, to, batch); err != nil {
		return s.fail(err)
	}
	s.writer.segment.end.Store(to.End)
	s.fresh.add(batch, tail.End+FrameHeaderSize)
	s.mu.Lock()
	s.tail = to
	s.mu.Unlock()
	s.synced.recordSoon(to)
	return nil
}

// RaiseTerm durably starts the next term. A lone broker calls it at every start.
func (s *Store) RaiseTerm() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.failure != nil {
		return s.failure
	}
	next := s.meta
	next.Term, next.Vote = next.Term+1, next.Node
	if err := s.writeMeta(next); err != nil {
		return s.fail(err)
	}
	return nil
}

// fail ends all writing. The kernel may have dropped the pages of the failed write, so
// a second attempt could succeed and prove nothing.
func (s *Store) fail(err error) error {
	s.failure = fmt.Errorf("writing to %s: %w", s.dir.Root, err)
	return s.failure
}

func (s *Store) writeFrame(tail, to Mark, batch []byte) error {
	return s.extendLog(tail, to, s.encodeHeader(layout.KindFacts, to, batch, tail.Index), batch)
}

// encodeHeader's result is good until the next call.
func (s *Store) encodeHeader(kind layout.FrameKind, to Mark, payload []byte, synced uint64) []byte {
	start := to.End - uint64(len(payload)) - FrameHeaderSize
	header := layout.FrameHeader{
		Kind: kind, Length: uint32(len(payload)), Index: to.Index, Term: to.Term,
		Synced: synced, Checksum: s.salt.Checksum(start, payload),
	}
	return header.Encode(&s.header, s.salt, start)
}

// extendLog durably appends head and body, which are the frames after tail up to to.
func (s *Store) extendLog(tail, to Mark, head, body []byte) error {
	w := &s.writer
	if w.segment == nil || w.segment.length() >= s.limits.segment {
		if err := s.roll(tail.End); err != nil {
			return err
		}
	}
	end := int64(to.End - w.segment.start)
	if err := s.allocate(end); err != nil {
		return err
	}
	zeros := s.zerosAhead(end, int64(to.End-tail.End)-FrameHeaderSize)
	w.written = max(w.written, end+zeros)
	// Where allocating sets nothing aside, the write itself finds the disk full.
	return s.space.claim(int64(len(head)+len(body))+zeros, false, func() error { return w.file.Append(head, body, int(zeros)) })
}

// allocate claims the newest segment's space up to end before it is written, so that
// a full disk shows there and not in a sync, which cannot be tried again.
func (s *Store) allocate(end int64) error {
	g := s.writer.segment
	have := g.size.Load()
	if end <= have {
		return nil
	}
	step := s.limits.step()
	size := max(end, min((end/step+1)*step, s.limits.segment))
	return s.space.claim(size-have, false, func() error {
		err := s.writer.file.Allocate(size)
		if err == nil {
			s.space.logEnd.Store(g.start + uint64(size))
			g.size.Store(size)
		}
		return err
	})
}

// zerosAhead says how many zeros to write after a frame that ends at end. The first
// write to a block costs a journal commit, so one small frame pays it for those that
// follow. Large frames would only be written twice.
func (s *Store) zerosAhead(end, batchSize int64) int64 {
	if end <= s.writer.written || batchSize > s.limits.smallBatch() {
		return 0
	}
	return min(s.writer.segment.size.Load()-end, s.limits.zeroRun())
}

// roll starts a segment at start. Its name is durable before meta mentions it, and meta
// mentions it before it holds a frame, so that its loss is always noticed and never imagined.
func (s *Store) roll(start uint64) error {
	if err := s.writer.close(); err != nil {
		return err
	}
	name := layout.PositionName(start, layout.LogSuffix)
	size, err := s.space.makeSegment(name)
	if err != nil {
		return err
	}
	if err := s.dir.Sync(); err != nil {
		return err
	}
	g := newSegment(layout.LogSuffix, start, start, size)
	s.segments.swap(nil, g)
	return s.startWriting(g)
}

// startWriting makes g, whose name is durable, the newest segment.
func (s *Store) startWriting(g *segment) error {
	if next := s.meta; next.NewestSegment != g.start {
		next.NewestSegment = g.start
		if err := s.writeMeta(next); err != nil {
			return err
		}
	}
	file, err := s.dir.FS.OpenAppender(s.dir.Path(g.name), g.length())
	if err != nil {
		return err
	}
	s.writer = logWriter{segment: g, file: file, written: g.size.Load()}
	s.space.logEnd.Store(g.start + uint64(g.size.Load()))
	return nil
}
