// Package backup copies a running store to a tar file, and makes a data directory of one.
//
// The archive holds the checkpoint, the segments, the history, synced and, last of all, meta under the
// name [layout.BackupMetaName]. It needs no checksum of its own: every byte that matters is
// under one of the store's.
package backup

import (
	"archive/tar"
	"io"
	"time"

	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/store/layout"
)

const tarBlockSize = 512

// An Archive is a store as it was at one moment. The store goes on serving, but reclaims
// no space until Close.
type Archive struct{ pinned *store.Pinned }

// Begin fixes the moment: the archive holds everything that s has committed so far.
func Begin(s *store.Store) (*Archive, error) {
	pinned, err := s.Pin()
	if err != nil {
		return nil, err
	}
	return &Archive{pinned}, nil
}

// Close lets the store reclaim space again.
func (a *Archive) Close() error { return a.pinned.Close() }

// Size is how many bytes Stream writes.
func (a *Archive) Size() int64 {
	size := int64(6 * tarBlockSize) // two blocks each for synced, meta and tar's end marker
	for _, file := range a.pinned.Files {
		size += tarBlockSize + (file.Size+tarBlockSize-1)/tarBlockSize*tarBlockSize
	}
	return size
}

// Stream writes the tar file. After an error it lacks its last entry, so Restore refuses it.
func (a *Archive) Stream(to io.Writer) error {
	w, now := tar.NewWriter(to), time.Now()
	begin := func(name string, size int64) error {
		return w.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: now, Format: tar.FormatGNU})
	}
	add := func(name string, contents []byte) error {
		if err := begin(name, int64(len(contents))); err != nil {
			return err
		}
		_, err := w.Write(contents)
		return err
	}
	for _, file := range a.pinned.Files {
		if err := begin(file.Name, file.Size); err != nil {
			return err
		}
		if err := a.pinned.Copy(w, file); err != nil {
			return err
		}
	}
	if err := a.pinned.ConfirmTail(); err != nil {
		return err
	}
	meta := a.pinned.Meta()
	if err := add(layout.SyncedName, layout.EncodeSynced(meta.Salt, a.pinned.Tail)); err != nil {
		return err
	}
	if err := add(layout.BackupMetaName, meta.Encode()); err != nil {
		return err
	}
	return w.Close()
}
