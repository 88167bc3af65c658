package store

import (
	"io"

	"github.com/vowq/vowq/internal/store/layout"
)

// writeMeta needs s.writing, or a store that is still being opened.
func (s *Store) writeMeta(m layout.Meta) error {
	err := s.replace(layout.MetaName, func(w io.Writer) error {
		_, err := w.Write(m.Encode())
		return err
	})
	if err == nil {
		s.meta = m
		s.term.Store(m.Term)
		s.format.Store(int64(m.Format))
	}
	return err
}

// Format returns the format that a release has to know to open the directory.
func (s *Store) Format() int { return int(s.format.Load()) }

// RaiseFormat durably shuts out the releases that do not know format. It has to come
// before anything of that format is written. It never lowers the number.
func (s *Store) RaiseFormat(format int) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.raiseFormat(format)
}

// RaiseFormat is that of the [Store].
func (h *History) RaiseFormat(format int) error {
	defer h.beginWrite()()
	return h.store.raiseFormat(format)
}

func (s *Store) raiseFormat(format int) error {
	next := s.meta
	if next.Format = format; s.failure != nil || format <= s.meta.Format {
		return s.failure
	}
	if err := s.writeMeta(next); err != nil {
		return s.fail(err)
	}
	return nil
}
