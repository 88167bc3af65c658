package vfs

import (
	"cmp"
	"math/rand/v2"
	"path/filepath"
	"slices"
)

// sectorSize is the unit in which a Mem tears writes. It is far below a real sector,
// so that the small frames of tests tear too.
const sectorSize = 32

// image is a file's contents. The bytes between len(data) and size are zeros.
type image struct {
	data []byte
	size int64
}

func (i *image) write(p []byte, offset int64) {
	end := offset + int64(len(p))
	if grow := int(end) - len(i.data); grow > 0 {
		i.data = append(i.data, make([]byte, grow)...)
	}
	copy(i.data[offset:], p)
	i.size = max(i.size, end)
}

func (i *image) resize(size int64) {
	i.data = i.data[:min(size, int64(len(i.data)))]
	i.size = size
}

type byteRange struct{ start, end int64 }

// inode is a file or directory of a Mem, as the page cache and as the disk hold it.
type inode struct {
	isDir          bool
	cached, stored image
	dirty          []byteRange
	truncated      int64 // how many bytes an unsynced truncation takes from stored
}

func (n *inode) clone() *inode {
	c := *n
	c.cached.data = slices.Clone(n.cached.data)
	c.stored.data = slices.Clone(n.stored.data)
	c.dirty = slices.Clone(n.dirty)
	return &c
}

func (n *inode) write(p []byte, offset int64) {
	if len(p) > 0 {
		n.cached.write(p, offset)
		n.dirty = append(n.dirty, byteRange{offset, offset + int64(len(p))})
	}
}

func (n *inode) truncate(size int64) {
	n.cached.resize(size)
	n.truncated = max(n.truncated, n.stored.size-size)
}

func (n *inode) storeTruncation() {
	n.stored.resize(n.stored.size - n.truncated)
	n.truncated = 0
}

// storeDirty writes back the dirty sectors that survive, and forgets the others.
func (n *inode) storeDirty(survives func() bool) {
	for _, r := range n.dirty {
		end := min(r.end, int64(len(n.cached.data)))
		for at := r.start; at < end; {
			next := min(at-at%sectorSize+sectorSize, end)
			if survives() {
				n.stored.write(n.cached.data[at:next], at)
			}
			at = next
		}
	}
	n.dirty = nil
}

func (n *inode) sync() {
	n.storeTruncation()
	n.storeDirty(func() bool { return true })
	n.stored.resize(n.cached.size)
}

func (n *inode) failSync(random *rand.Rand) {
	n.storeTruncation()
	n.storeDirty(survival(random))
}

func (n *inode) cut(random *rand.Rand) {
	survives := survival(random)
	if survives() {
		n.storeTruncation()
	}
	oldSize := n.stored.size
	n.storeDirty(survives)
	if survives() {
		n.stored.resize(n.cached.size)
	} else if random.IntN(2) == 0 {
		n.stored.resize(oldSize)
	}
	n.truncated = 0
	n.cached = image{data: slices.Clone(n.stored.data), size: n.stored.size}
}

// link is a change to a directory: a creation (no from), a removal (no to) or a rename.
type link struct {
	from, to string
	inode    *inode
}

func (l link) dir() string { return filepath.Dir(cmp.Or(l.to, l.from)) }

// apply does nothing if the change that gave the file its old name was lost.
func (l link) apply(names map[string]*inode) {
	if l.from != "" {
		if names[l.from] != l.inode {
			return
		}
		delete(names, l.from)
	}
	if l.to != "" {
		names[l.to] = l.inode
	}
}
