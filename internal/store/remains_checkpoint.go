package store

import (
	"bytes"
	"cmp"
	"io"
	"math"
)

func (r *Remains) readManifest() (err error) {
	if r.checkpoint, err = r.readFile(checkpointName, nil); r.checkpoint == nil {
		return err
	}
	for _, offset := range mendBlocks(r.checkpoint) {
		r.note(checkpointName, offset, "one bit of this block is flipped, which its checksum can undo")
	}
	r.manifest, err = decodeManifest(newBlockReader(r.dir, bytes.NewReader(r.checkpoint)))
	r.hasManifest, r.Clustered = err == nil, len(r.manifest.membership) > 0
	return r.noteError(err)
}

// LoadState hands what can be read of the checkpoint's state to load, and reports
// whether that was all of it.
func (r *Remains) LoadState(load func(state io.Reader) error) (whole bool) {
	if !r.hasManifest {
		return false
	}
	blocks := newBlockReader(r.dir, bytes.NewReader(r.checkpoint))
	_, err := decodeManifest(blocks)
	if err == nil && r.manifest.hasState {
		err = load(blocks)
	}
	_, _ = io.Copy(io.Discard, blocks) // failure tells
	if r.noteError(cmp.Or(blocks.failure(), err)) != nil {
		r.note(checkpointName, 0, err.Error())
	}
	if err == nil {
		r.checkpoint = nil
	}
	return err == nil
}

// StatePieces returns the stretches of a state that is not whole, as they lie between
// the damaged blocks. Without the manifest there are none, since nothing says which
// frames they stand for.
func (r *Remains) StatePieces() [][]byte {
	if !r.hasManifest {
		return nil
	}
	pieces := [][]byte{nil}
	for at := 0; at+blockHeaderSize <= len(r.checkpoint); {
		last := &pieces[len(pieces)-1]
		if block := blockAt(r.checkpoint[at:]); noSalt.sealed(uint64(at), block) {
			*last = append(*last, block[blockHeaderSize:len(block)-checksumSize]...)
			at += len(block)
		} else if at++; *last != nil {
			pieces = append(pieces, nil)
		}
	}
	pieces[0] = pieces[0][len(r.manifest.encode()):]
	return pieces
}

// CheckpointEnd is the position up to which the checkpoint stands for the log. If not
// even that is known, it lies past every frame.
func (r *Remains) CheckpointEnd() uint64 {
	if !r.hasManifest {
		return math.MaxUint64
	}
	return r.manifest.at.End
}
