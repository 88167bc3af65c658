package vfs

import (
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
)

// ErrCrashed is what every call of a process returns after a kill or a cut.
var ErrCrashed = errors.New("the process has crashed")

// OpKind is a kind of call on a Mem.
type OpKind string

// The kinds of call. An Appender's Append is an OpWrite followed by an OpSync.
const (
	OpMkdir    OpKind = "mkdir"
	OpLock     OpKind = "lock"
	OpList     OpKind = "list"
	OpOpen     OpKind = "open"
	OpCreate   OpKind = "create" // an open that may create or empty the file
	OpRead     OpKind = "read"
	OpSize     OpKind = "size"
	OpWrite    OpKind = "write"
	OpAllocate OpKind = "allocate"
	OpTruncate OpKind = "truncate"
	OpSync     OpKind = "sync"
	OpRename   OpKind = "rename" // Path is the new name
	OpRemove   OpKind = "remove"
	OpSyncDir  OpKind = "syncdir"
	OpSpace    OpKind = "space"
)

// Op is a call that is about to be made.
type Op struct {
	N    int // counts the calls on this Mem, from 1
	Kind OpKind
	Path string
}

// Changes reports whether the call can change the disk, so that a crash at it differs
// from a crash at the next call.
func (op Op) Changes() bool {
	return !slices.Contains([]OpKind{OpLock, OpList, OpOpen, OpRead, OpSize, OpSpace}, op.Kind)
}

// Fault is what befalls a call. A write that meets Fail, Kill or Cut is made in part.
type Fault int

const (
	// None lets the call proceed.
	None Fault = iota
	// Fail returns EIO. A failed Sync also loses some or all of the file's unsynced
	// bytes for good, while reads go on showing them until the next cut.
	Fail
	// Skip makes a Sync or SyncDir succeed without doing anything. Other calls proceed.
	Skip
	// Kill is Mem.Kill, instead of the call.
	Kill
	// Cut is Mem.Cut, instead of the call.
	Cut
)

// Mem is a machine with one disk, in memory. The same seed and the same calls give the
// same crashes. It is safe for concurrent use, and has no goroutine or timer.
//
//	disk := vfs.NewMem(seed)
//	disk.FaultAt(40, vfs.Cut)
//	run(disk.Process()) // fails with ErrCrashed from the 40th call on
//	verify(disk.Process())
type Mem struct {
	mu       sync.Mutex
	random   *rand.Rand
	hook     func(Op) Fault
	calls    int
	crashes  int
	capacity int64
	sparse   bool
	locks    map[string]bool
	names    map[string]*inode // as processes see them
	durable  map[string]*inode // as the disk holds them
	unsynced []link            // what leads from durable to names
}

// NewMem returns an empty disk of 1 TiB.
func NewMem(seed uint64) *Mem {
	return &Mem{
		random:   rand.New(rand.NewPCG(seed, 0)),
		capacity: 1 << 40,
		locks:    map[string]bool{},
		names:    map[string]*inode{},
		durable:  map[string]*inode{},
	}
}

// Process returns the file system as a newly started process sees it. That view and
// its files are dead after the next kill or cut, so stray goroutines can do no harm.
func (m *Mem) Process() FS {
	m.mu.Lock()
	defer m.mu.Unlock()
	return &process{mem: m, born: m.crashes}
}

// SetHook has hook choose the fate of each call of a live process; nil removes it. It
// runs on the caller's goroutine with no lock held, so it may block, to play a slow
// disk, and may run concurrently.
func (m *Mem) SetHook(hook func(Op) Fault) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.hook = hook
}

// FaultAt sets a hook under which the nth call from now meets the fault.
func (m *Mem) FaultAt(n int, fault Fault) {
	n += m.Calls()
	m.SetHook(func(op Op) Fault {
		if op.N == n {
			return fault
		}
		return None
	})
}

// Calls returns the number of calls made so far.
func (m *Mem) Calls() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.calls
}

// SetCapacity sets how many bytes the files may hold in all; growth past it fails with
// ENOSPC. SetCapacity(Used()) plays another program that fills the disk.
func (m *Mem) SetCapacity(bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.capacity = bytes
}

// SetSparse makes the disk like ZFS: growing a file sets no space aside, and every
// write needs free space, even one that overwrites.
func (m *Mem) SetSparse(sparse bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sparse = sparse
}

// Used returns how much of the disk the files occupy.
func (m *Mem) Used() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.used()
}

// Kill ends every process. What they wrote stays visible, and stays unsynced.
func (m *Mem) Kill() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.kill()
}

// Cut is a power cut. It ends every process, and keeps a random part of the unsynced
// sectors, sizes and directory entries.
func (m *Mem) Cut() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cut()
}

// Clone returns an independent copy with a new seed, no hook and no process. What is
// unsynced here is unsynced there.
func (m *Mem) Clone(seed uint64) *Mem {
	m.mu.Lock()
	defer m.mu.Unlock()
	clone := NewMem(seed)
	clone.capacity, clone.sparse = m.capacity, m.sparse
	copies := map[*inode]*inode{}
	copyOf := func(n *inode) *inode {
		if copies[n] == nil {
			copies[n] = n.clone()
		}
		return copies[n]
	}
	for name, n := range m.names {
		clone.names[name] = copyOf(n)
	}
	for name, n := range m.durable {
		clone.durable[name] = copyOf(n)
	}
	for _, l := range m.unsynced {
		clone.unsynced = append(clone.unsynced, link{from: l.from, to: l.to, inode: copyOf(l.inode)})
	}
	return clone
}

// Files returns the path of every file, sorted.
func (m *Mem) Files() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.names)), func(name string) bool { return m.names[name].isDir })
}

// Contents returns a copy of the named file, or nil if there is none.
func (m *Mem) Contents(name string) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := m.names[filepath.Clean(name)]
	if n == nil {
		return nil
	}
	contents := make([]byte, n.cached.size)
	copy(contents, n.cached.data)
	return contents
}

// Damage durably replaces the contents of a file, which must exist, behind the back
// of any process. Nil contents remove the file.
func (m *Mem) Damage(name string, contents []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	name = filepath.Clean(name)
	n := m.names[name]
	if contents == nil {
		delete(m.names, name)
		maps.DeleteFunc(m.durable, func(_ string, other *inode) bool { return other == n })
		m.unsynced = slices.DeleteFunc(m.unsynced, func(l link) bool { return l.inode == n })
		return
	}
	n.truncate(0)
	n.write(contents, 0)
	n.sync()
}

func (m *Mem) used() int64 {
	var sum int64
	for _, n := range m.names {
		sum += m.occupied(n)
	}
	return sum
}

func (m *Mem) occupied(n *inode) int64 {
	if m.sparse {
		return int64(len(n.cached.data))
	}
	return n.cached.size
}

func (m *Mem) free() int64 { return max(m.capacity-m.used(), 0) }

// checkRoom is for a call that writes that many bytes, and makes the file reach up to end.
func (m *Mem) checkRoom(n *inode, written, end int64) error {
	needed := end - n.cached.size
	if m.sparse {
		needed = written
	}
	if needed > 0 && needed > m.free() {
		return syscall.ENOSPC
	}
	return nil
}

func (m *Mem) kill() {
	m.crashes++
	clear(m.locks)
}

func (m *Mem) cut() {
	m.kill()
	survives := survival(m.random)
	for _, l := range m.unsynced {
		if survives() {
			l.apply(m.durable)
		}
	}
	m.unsynced = nil
	clear(m.names)
	// Sorted, so that parents come first and the seed decides alone.
	for _, name := range slices.Sorted(maps.Keys(m.durable)) {
		if m.checkDir(filepath.Dir(name)) == nil {
			m.names[name] = m.durable[name]
			m.names[name].cut(m.random)
		}
	}
	m.durable = maps.Clone(m.names)
}

func (m *Mem) checkDir(dir string) error {
	n := m.names[dir]
	switch {
	case dir == filepath.Dir(dir):
		return nil
	case n == nil:
		return fs.ErrNotExist
	case !n.isDir:
		return syscall.ENOTDIR
	}
	return nil
}

// survival returns a coin for unsynced things. Losing all and keeping all find bugs
// that a fair coin would seldom reach.
func survival(random *rand.Rand) func() bool {
	chance := []float64{0, 0.5, 0.9, 1}[random.IntN(4)]
	return func() bool { return random.Float64() < chance }
}
