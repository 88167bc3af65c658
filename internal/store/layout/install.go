package layout

import (
	"slices"
	"strings"
)

// A snapshot arrives beside the directory's own files, under names that end in ".in". Once all of it
// is durable, its meta is written as install.clear, which commits the installation. That file's name
// then records the step that is under way, so that any later start can go on from there. The last step
// renames it to meta.
const (
	IncomingSuffix = ".in"
	ClearingName   = "install.clear" // the old segments are being removed
	movingName     = "install.move"  // the new files are taking their names
)

var replacedSuffixes = []string{LogSuffix, PackSuffix, SpareSuffix, HistorySuffix}

// RenameDurably makes all earlier changes of names durable, and then this one.
func (d Dir) RenameDurably(from, to string) error {
	if err := d.Sync(); err != nil {
		return err
	}
	if err := d.Rename(from, to); err != nil {
		return err
	}
	return d.Sync()
}

// Installing reports whether a snapshot's installation has begun and is not complete.
func (l Listing) Installing() bool { return l.Has(ClearingName) || l.Has(movingName) }

// FinishInstall completes an interrupted installation of a snapshot, or else removes a snapshot whose
// installation never began.
func (d Dir) FinishInstall() error {
	if err := d.FinishBegunInstall(); err != nil {
		return err
	}
	return d.DiscardIncoming()
}

// FinishBegunInstall is FinishInstall, but leaves a snapshot whose installation never began.
func (d Dir) FinishBegunInstall() error {
	found, err := d.List()
	if err != nil || !found.Installing() {
		return err
	}
	if err := d.Sync(); err != nil { // after a kill, the step's name may not be durable
		return err
	}
	if found.Has(ClearingName) {
		err := d.RemoveAll(func(name string) bool {
			_, suffix, numbered := ParsePositionName(name)
			return name == SyncedName || numbered && slices.Contains(replacedSuffixes, suffix)
		})
		if err != nil {
			return err
		}
		if err := d.RenameDurably(ClearingName, movingName); err != nil {
			return err
		}
	}
	err = d.forEach(func(name string) error {
		if final, incoming := cutIncoming(name); incoming {
			return d.Rename(name, final)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return d.RenameDurably(movingName, MetaName)
}

// Incoming returns the sizes of the files of a snapshot that was not installed, by their final names.
func (d Dir) Incoming() (map[string]int64, error) {
	entries, err := d.FS.List(d.Root)
	sizes := map[string]int64{}
	for _, entry := range entries {
		if final, incoming := cutIncoming(entry.Name); incoming {
			sizes[final] = entry.Size
		}
	}
	return sizes, err
}

// DiscardIncoming removes the files of a snapshot that was not installed.
func (d Dir) DiscardIncoming() error {
	return d.RemoveAll(func(name string) bool {
		_, incoming := cutIncoming(name)
		return incoming
	})
}

// cutIncoming recognises only the names that a snapshot's files can have.
func cutIncoming(name string) (final string, incoming bool) {
	final, incoming = strings.CutSuffix(name, IncomingSuffix)
	_, _, numbered := ParsePositionName(final)
	return final, incoming && (numbered || final == CheckpointName || final == WipingName || final == ClearingName)
}
