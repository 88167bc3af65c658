package store

import (
	"bufio"
	"errors"
	"io"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// paceBytes is how much of a big file is written between syncs. One sync of the whole
// file would keep the disk from commits for as long as it took.
const paceBytes = 1 << 20

// draft is a file being written under a temporary name.
type draft struct {
	space        *space
	file         vfs.File
	name         string
	size, synced int64
}

func (d *draft) Write(p []byte) (int, error) {
	for done := 0; done < len(p); {
		part := p[done:min(done+paceBytes, len(p))]
		err := d.space.claimFor(d.name, int64(len(part)), func() error {
			_, err := d.file.WriteAt(part, d.size)
			return err
		})
		d.size += int64(len(part))
		if err == nil && d.size-d.synced >= paceBytes {
			d.synced = d.size
			err = d.file.Sync()
		}
		if err != nil {
			return done, err
		}
		done += len(part)
	}
	return len(p), nil
}

// writeDraft writes and syncs the temporary file of name, and leaves none if it fails.
func (s *Store) writeDraft(name string, write func(io.Writer) error) error {
	d := &draft{space: s.space, name: name}
	err := s.space.claimFor(name, 0, func() (err error) {
		d.file, err = s.dir.FS.Open(s.dir.Path(name+layout.TemporarySuffix), vfs.Overwrite)
		return err
	})
	if err != nil {
		return err
	}
	size := s.limits.buffer()
	if name == layout.MetaName {
		size = layout.MetaSize
	}
	buffered := bufio.NewWriterSize(d, size)
	if err = write(buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil {
		err = d.file.Sync()
	}
	if err = errors.Join(err, d.file.Close()); err != nil {
		s.discardDraft(name)
	}
	return err
}

// publishDraft gives a draft its name, which is durable after the next directory sync.
func (s *Store) publishDraft(name string) error {
	err := s.space.claimFor(name, 0, func() error { return s.dir.Rename(name+layout.TemporarySuffix, name) })
	if err != nil {
		s.discardDraft(name)
	}
	return err
}

// discardDraft may fail: the next start removes what is left.
func (s *Store) discardDraft(name string) { _ = s.dir.Remove(name + layout.TemporarySuffix) }

// replace gives a file new contents, atomically and durably.
func (s *Store) replace(name string, write func(io.Writer) error) error {
	if err := s.writeDraft(name, write); err != nil {
		return err
	}
	if err := s.publishDraft(name); err != nil {
		return err
	}
	return s.dir.Sync()
}
