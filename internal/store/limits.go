package store

import (
	"time"

	"github.com/vowq/vowq/internal/store/layout"
)

const (
	// defaultSegmentSize applies on a disk of 512 MiB or more; a smaller disk gets
	// smaller segments, so that the reserve stays an eighth of it.
	defaultSegmentSize    = 16 << 20
	minDefaultSegmentSize = 64 << 10
	segmentsPerDisk       = 32
	maxSegmentSize        = 1 << 30

	// maxSpares is how many dead segments are kept to be overwritten.
	maxSpares = 6
	// syncedDelay is how long after a commit the synced file records it.
	syncedDelay = 100 * time.Millisecond
)

// limits holds the sizes that follow from the segment size. The comments give the defaults.
type limits struct{ segment int64 }

func defaultLimits(diskSize int64) limits {
	return limits{segment: min(max(diskSize/segmentsPerDisk, minDefaultSegmentSize), defaultSegmentSize)}
}

// step is the unit in which the log claims space: 1 MiB.
func (l limits) step() int64 { return min(max(l.segment/16, 2*FrameHeaderSize), 1<<20) }

// zeroRun is how many zeros a commit writes ahead: 128 KiB. More would be no faster
// on the whole, and would stall that commit for many syncs.
func (l limits) zeroRun() int64 { return max(l.step()/8, 2*FrameHeaderSize) }

// smallBatch is the largest batch for which writing zeros ahead pays: 32 KiB.
func (l limits) smallBatch() int64 { return max(l.zeroRun()/4, FrameHeaderSize) }

// ring is the size of the ring of fresh bytes: 8 MiB.
func (l limits) ring() int { return int(min(l.segment/2+1, 8<<20)) }

// readAhead is the size of one block of the read cache: 64 KiB.
func (l limits) readAhead() int64 { return min(l.segment/4+1, 64<<10) }

// buffer is the size of the buffers through which whole files stream: 256 KiB.
func (l limits) buffer() int { return int(min(max(l.segment, 256), 256<<10)) }

// metaShare is the last part of the reserve, which only meta may use: 1 MiB.
func (l limits) metaShare() int64 { return max(l.step(), 2*layout.MetaSize) }

// checkpointGap is how much log makes a small checkpoint due: 64 MiB. While a
// backlog only grows, one would free nothing and merely shorten a restart: 256 MiB.
func (l limits) checkpointGap(released int64) int64 {
	if released < l.segment {
		return 16 * l.segment
	}
	return 4 * l.segment
}

// surveyBodies is how many bodies reclaiming holds in memory at once: a million.
func (l limits) surveyBodies() int { return int(min(l.segment/16+1, 1<<20)) }
