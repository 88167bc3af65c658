package repair

import (
	"bytes"
	"cmp"
	"io"
	"math"

	"github.com/vowq/vowq/internal/store/layout"
)

func (r *scanner) readManifest() (err error) {
	if r.checkpoint, err = r.readFile(layout.CheckpointName, nil); r.checkpoint == nil {
		return err
	}
	for _, offset := range fixBlocks(r.checkpoint) {
		r.addDamage(layout.CheckpointName, offset, "one bit of this block is flipped, which its checksum can undo")
	}
	r.manifest, err = layout.DecodeManifest(layout.NewBlockReader(r.dir, bytes.NewReader(r.checkpoint)))
	r.hasManifest, r.clustered = err == nil, len(r.manifest.Membership) > 0
	return r.collectDamage(err)
}

// loadState hands what can be read of the checkpoint's state to load, and reports
// whether that was all of it.
func (r *scanner) loadState(load func(state io.Reader) error) (whole bool) {
	if !r.hasManifest {
		return false
	}
	blocks := layout.NewBlockReader(r.dir, bytes.NewReader(r.checkpoint))
	_, err := layout.DecodeManifest(blocks)
	if err == nil && r.manifest.HasState {
		err = load(blocks)
	}
	_, _ = io.Copy(io.Discard, blocks) // Failure reports what goes wrong here
	if r.collectDamage(cmp.Or(blocks.Failure(), err)) != nil {
		r.addDamage(layout.CheckpointName, 0, err.Error())
	}
	if err == nil {
		r.checkpoint = nil
	}
	return err == nil
}

// statePieces returns the stretches of a state that is not whole, as they lie between
// the damaged blocks. Without the manifest there are none, since nothing says which
// frames they stand for.
func (r *scanner) statePieces() [][]byte {
	if !r.hasManifest {
		return nil
	}
	pieces := [][]byte{nil}
	for at := 0; at+layout.BlockHeaderSize <= len(r.checkpoint); {
		last := &pieces[len(pieces)-1]
		if block := blockAt(r.checkpoint[at:]); layout.NoSalt.Sealed(uint64(at), block) {
			*last = append(*last, block[layout.BlockHeaderSize:len(block)-layout.ChecksumSize]...)
			at += len(block)
		} else if at++; *last != nil {
			pieces = append(pieces, nil)
		}
	}
	pieces[0] = pieces[0][len(r.manifest.Encode()):]
	return pieces
}

// checkpointEnd is the position up to which the checkpoint stands for the log. If not
// even that is known, it lies past every frame.
func (r *scanner) checkpointEnd() uint64 {
	if !r.hasManifest {
		return math.MaxUint64
	}
	return r.manifest.At.End
}
