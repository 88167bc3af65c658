package store

import (
	"errors"
	"io"
	"sort"
	"sync"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// Pinned is the files that make up a store at one moment. They stay as they are until
// Close, while commits and checkpoints go on. Nothing is reclaimed meanwhile.
type Pinned struct {
	// At is the checkpoint's frame, and Tail the last frame in the files.
	At, Tail Mark
	// Files lists the checkpoint, the segments in log order, and the history.
	Files []vfs.Entry

	store         *Store
	checkpoint    vfs.File // kept open, since the next one takes its name
	segments      []*segment
	release       func()
	invalidations uint64
}

// Pin waits for a checkpoint in progress, and pins everything committed so far.
func (s *Store) Pin() (*Pinned, error) { return s.pin(true) }

// pin leaves out the frames after the checkpoint, unless withTail is set.
func (s *Store) pin(withTail bool) (*Pinned, error) {
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	s.pins.Add(1)
	p := &Pinned{invalidations: s.invalidations.Load(), Tail: s.Tail(), store: s, release: sync.OnceFunc(func() { s.pins.Add(-1) })}
	if err := p.gather(withTail); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Pinned) gather(withTail bool) (err error) {
	s := p.store
	if s.closed {
		return errClosed
	}
	if p.checkpoint, err = s.dir.FS.Open(s.dir.Path(layout.CheckpointName), vfs.Read); err != nil {
		return err
	}
	size, err := p.checkpoint.Size()
	if err != nil {
		return err
	}
	m, err := layout.DecodeManifest(layout.NewBlockReader(s.dir, p.checkpoint))
	if err != nil {
		return err
	}
	p.At, p.Files = m.At, []vfs.Entry{{Name: layout.CheckpointName, Size: size}}
	if !withTail {
		p.Tail = p.At
	}
	for _, g := range s.segments.all() {
		next := sort.Search(len(m.Needs), func(i int) bool { return m.Needs[i].Start >= g.start })
		needed := next < len(m.Needs) && m.Needs[next].Start < g.end.Load()
		if !needed && (g.start < m.Head || g.start > p.Tail.End) {
			continue
		}
		size := g.length()
		if !g.isPack() {
			size = min(size, int64(p.Tail.End-g.start))
		}
		p.segments, p.Files = append(p.segments, g), append(p.Files, vfs.Entry{Name: g.name, Size: size})
	}
	p.Files = append(p.Files, s.space.expendable.List()...)
	if s.wipe.pending() {
		p.Files = append(p.Files, vfs.Entry{Name: layout.WipingName})
	}
	return nil
}

// Copy writes the bytes of one of Files to w. It verifies no checksum.
func (p *Pinned) Copy(w io.Writer, file vfs.Entry) error {
	d := p.store.dir
	send := func(f vfs.File) error {
		n, err := io.CopyBuffer(w, io.NewSectionReader(f, 0, file.Size), make([]byte, p.store.limits.buffer()))
		if p.store.invalidations.Load() != p.invalidations {
			return errors.New("the store was closed, or the end of its log replaced, during the copy")
		}
		if err == nil && n < file.Size {
			return d.Damage(file.Name, n, layout.ReasonShort)
		}
		return err
	}
	if file.Name == layout.WipingName || layout.IsHistoryName(file.Name) {
		return p.store.space.expendable.copyOrZeros(w, file)
	}
	if file.Name == layout.CheckpointName {
		return send(p.checkpoint)
	}
	return d.WithFile(file.Name, send)
}

// Close lets reclaiming go on.
func (p *Pinned) Close() error {
	p.release()
	if p.checkpoint == nil {
		return nil
	}
	return p.checkpoint.Close()
}

// Meta returns a meta that fits the pinned files. It has nothing of this node's identity.
func (p *Pinned) Meta() layout.Meta {
	s, m := p.store, layout.NewMeta()
	m.Format, m.ID, m.Salt, m.Term = s.Format(), s.id, s.salt, s.Term()
	if n := len(p.segments); n > 0 {
		m.NewestSegment = p.segments[n-1].start
	}
	return m
}

// ConfirmTail reads the frames after the checkpoint again. Call it after the last Copy: in a
// cluster, a new leader may have replaced the last frames while they were being copied.
func (p *Pinned) ConfirmTail() error {
	s := p.store
	r := s.newFrameReader(p.At)
	for _, g := range p.segments {
		end := min(g.end.Load(), p.Tail.End)
		if end <= r.last.End || g.start > r.last.End {
			continue
		}
		err := s.dir.WithFile(g.name, func(f vfs.File) error {
			r.enter(f, g.start, end)
			return s.replaySegment(g, r, func([]byte, uint64) error { return nil })
		})
		if err != nil {
			return err
		}
	}
	if r.last != p.Tail {
		return errors.New("the end of the log was replaced during the backup")
	}
	return nil
}
