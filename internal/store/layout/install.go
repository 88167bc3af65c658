package layout

import (
	"slices"
	"strings"
)

// A snapshot arrives beside the directory's own files, under names that end in ".in".
// Once all of it is durable, its meta takes the name of the first step below. From then
// on every Open goes on with the steps, and the last one renames that file to meta.
const (
	IncomingSuffix = ".in"
	ClearingName   = "install.clear" // the old segments are being removed
	movingName     = "install.move"  // the new files are taking their names
)

var segmentSuffixes = []string{LogSuffix, PackSuffix, SpareSuffix}

// RenameDurably renames a file once everything before is durable, and durably.
func (d Dir) RenameDurably(from, to string) error {
	if err := d.Sync(); err != nil {
		return err
	}
	if err := d.Rename(from, to); err != nil {
		return err
	}
	return d.Sync()
}

func (l Listing) Installing() bool { return l.Has(ClearingName) || l.Has(movingName) }

// FinishInstall completes an Install, or else removes a snapshot that was not installed.
func (d Dir) FinishInstall() error {
	found, err := d.List()
	if err != nil {
		return err
	}
	if !found.Installing() {
		return d.DiscardIncoming()
	}
	if err := d.Sync(); err != nil { // after a kill, the step's name may not be durable
		return err
	}
	if found.Has(ClearingName) {
		err := d.RemoveAll(func(name string) bool {
			_, suffix, numbered := ParsePositionName(name)
			return name == SyncedName || numbered && slices.Contains(segmentSuffixes, suffix)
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

func (d Dir) DiscardIncoming() error {
	return d.RemoveAll(func(name string) bool {
		_, incoming := cutIncoming(name)
		return incoming
	})
}

// cutIncoming knows only names that Receive and Install give.
func cutIncoming(name string) (final string, incoming bool) {
	final, incoming = strings.CutSuffix(name, IncomingSuffix)
	_, _, numbered := ParsePositionName(final)
	return final, incoming && (numbered || final == CheckpointName || final == ClearingName)
}
