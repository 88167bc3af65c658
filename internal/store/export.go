package store

import (
	"io"
	"time"

	"github.com/vowq/vowq/internal/store/layout"
)

// A snapshot is a checkpoint and the segments that it needs, as one stream:
//
//	total size 8 | files 8 | for each file: kind 8 | start 8 | size 8 | its bytes
const (
	snapshotHeaderSize = 16
	fileHeaderSize     = 24
)

const (
	fileCheckpoint uint64 = iota
	fileLog
	filePack
	fileHistory
	fileWiping
)

// exportLinger is how long the log is still kept after a snapshot has been sent: its
// receiver has to load it before it can ask for what came since.
const exportLinger = 30 * time.Second

// Export writes a snapshot for [Receive].
func (h *History) Export(w io.Writer) error {
	return h.export(w, func(int64) (io.Writer, error) { return w, nil })
}

// ExportRest sends what [ReceiveRest], at the other end, lacks of a snapshot.
func (h *History) ExportRest(receiver io.ReadWriter) error {
	return h.export(receiver, func(size int64) (io.Writer, error) { return newSkipper(receiver, size) })
}

// export writes the headers to w, and each file's bytes to what contents returns.
func (h *History) export(w io.Writer, contents func(size int64) (io.Writer, error)) error {
	p, err := h.store.pin(false)
	if err != nil {
		return err
	}
	defer func() { _ = p.Close() }() // it has only read
	// The receiver would find this damage too, but only this node can do something about it.
	if _, err := layout.ReadCheckpoint(h.store.dir, nil); err != nil {
		return err
	}
	for _, g := range p.segments {
		if err := h.store.checkTable(g); err != nil {
			return err
		}
	}
	var total int64
	for _, file := range p.Files {
		total += file.Size
	}
	if _, err := w.Write(layout.AppendUint64s(nil, uint64(total), uint64(len(p.Files)))); err != nil {
		return err
	}
	for _, file := range p.Files {
		start, suffix, _ := layout.ParsePositionName(file.Name)
		kind := map[string]uint64{layout.LogSuffix: fileLog, layout.PackSuffix: filePack, layout.HistorySuffix: fileHistory}[suffix]
		if file.Name == layout.WipingName {
			kind = fileWiping
		}
		if _, err := w.Write(layout.AppendUint64s(nil, kind, start, uint64(file.Size))); err != nil {
			return err
		}
		to, err := contents(file.Size)
		if err == nil {
			err = p.Copy(to, file)
		}
		if err != nil {
			return err
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pinnedUntil = time.Now().Add(exportLinger)
	return nil
}

// checkTable verifies a pack's table. A receiver can mend bodies, but not that.
func (s *Store) checkTable(g *segment) error {
	entry := make([]byte, layout.PackEntrySize)
	for i := range g.runs {
		at := layout.PackHeaderSize + i*layout.PackEntrySize
		if err := s.cache.read(g, entry, at); err != nil {
			return err
		}
		if !s.salt.Sealed(g.start+uint64(at), entry) {
			return s.dir.Damage(g.name, at, "an entry of its table is bad")
		}
	}
	return nil
}
