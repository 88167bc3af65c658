package store

import (
	"sync"

	"github.com/vowq/vowq/internal/store/layout"
)

// cacheBlocks is how many places in the log can be read ahead at once.
const cacheBlocks = 64

// cache reads segments in blocks, so that draining a backlog costs one file read for
// hundreds of bodies. The oldest block makes way for a new one.
type cache struct {
	dir       layout.Dir
	blockSize int64

	mu     sync.Mutex // guards the next three
	places map[blockKey]*cachedBlock
	owners [cacheBlocks]blockKey
	oldest int

	blocks [cacheBlocks]cachedBlock
}

type blockKey struct {
	segment *segment
	offset  int64
}

type cachedBlock struct {
	mu    sync.Mutex
	key   blockKey // whose bytes these are, which lags behind the owner
	bytes []byte
}

func newCache(d layout.Dir, blockSize int64) *cache {
	return &cache{dir: d, blockSize: blockSize, places: map[blockKey]*cachedBlock{}}
}

// read fills p from the segment's file, within the segment's length.
func (c *cache) read(g *segment, p []byte, offset int64) error {
	if int64(len(p)) >= c.blockSize {
		_, err := g.readAt(c.dir, p, offset)
		return err
	}
	for len(p) > 0 {
		within := offset % c.blockSize
		n := min(int64(len(p)), c.blockSize-within)
		if !c.readBlock(blockKey{g, offset - within}, p[:n], within) {
			// Trouble elsewhere in the block must not cost this body.
			_, err := g.readAt(c.dir, p, offset)
			return err
		}
		p, offset = p[n:], offset+n
	}
	return nil
}

func (c *cache) readBlock(key blockKey, p []byte, within int64) bool {
	b := c.place(key)
	b.mu.Lock()
	defer b.mu.Unlock()
	need := int(within) + len(p)
	if b.key != key || len(b.bytes) < need {
		if b.bytes == nil {
			b.bytes = make([]byte, c.blockSize)
		}
		// Bytes past the length are not committed yet, and will change.
		size := min(c.blockSize, key.segment.length()-key.offset)
		n, _ := key.segment.readAt(c.dir, b.bytes[:size], key.offset)
		b.key, b.bytes = key, b.bytes[:n]
	}
	if len(b.bytes) < need {
		return false
	}
	copy(p, b.bytes[within:])
	return true
}

func (c *cache) place(key blockKey) *cachedBlock {
	c.mu.Lock()
	defer c.mu.Unlock()
	b := c.places[key]
	if b == nil {
		delete(c.places, c.owners[c.oldest])
		b = &c.blocks[c.oldest]
		c.places[key], c.owners[c.oldest] = b, key
		c.oldest = (c.oldest + 1) % cacheBlocks
	}
	return b
}
