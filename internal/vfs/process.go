package vfs

import (
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"syscall"
)

// process is one process's view of a Mem.
type process struct {
	mem  *Mem
	born int // the Mem's count of crashes when it started
}

// call makes one call: it asks the hook, then runs do under the Mem's lock. If the call
// meets a fault, it runs spoil instead, where there is one.
func (p *process) call(kind OpKind, path string, do func() error, spoil func(Fault)) error {
	m := p.mem
	fault := p.fate(kind, path)
	m.mu.Lock()
	defer m.mu.Unlock()
	var err error
	switch {
	case p.born != m.crashes:
		err = ErrCrashed
	case fault == Skip && (kind == OpSync || kind == OpSyncDir):
	case fault == None || fault == Skip:
		err = do()
	default:
		if spoil != nil {
			spoil(fault)
		}
		err = m.strike(fault)
	}
	if err != nil {
		return &fs.PathError{Op: string(kind), Path: path, Err: err}
	}
	return nil
}

func (p *process) fate(kind OpKind, path string) Fault {
	m := p.mem
	m.mu.Lock()
	alive := p.born == m.crashes
	if alive {
		m.calls++
	}
	op, hook := Op{N: m.calls, Kind: kind, Path: path}, m.hook
	m.mu.Unlock()
	if !alive || hook == nil {
		return None
	}
	return hook(op)
}

func (m *Mem) strike(fault Fault) error {
	switch fault {
	case Kill:
		m.kill()
	case Cut:
		m.cut()
	default:
		return syscall.EIO
	}
	return ErrCrashed
}

func (m *Mem) change(l link) {
	l.apply(m.names)
	m.unsynced = append(m.unsynced, l)
}

func (m *Mem) mkdirAll(dir string) error {
	if m.names[dir] != nil || dir == filepath.Dir(dir) {
		return m.checkDir(dir)
	}
	if err := m.mkdirAll(filepath.Dir(dir)); err != nil {
		return err
	}
	m.change(link{to: dir, inode: &inode{isDir: true}})
	return nil
}

func (m *Mem) open(name string, mode Mode) (*inode, error) {
	if err := m.checkDir(filepath.Dir(name)); err != nil {
		return nil, err
	}
	n := m.names[name]
	switch {
	case n == nil && mode == Read:
		return nil, fs.ErrNotExist
	case n == nil:
		n = &inode{}
		m.change(link{to: name, inode: n})
	case n.isDir:
		return nil, syscall.EISDIR
	case mode == Create:
		return nil, fs.ErrExist
	case mode == Overwrite:
		n.truncate(0)
	}
	return n, nil
}

func (p *process) MkdirAll(dir string) error {
	dir = filepath.Clean(dir)
	return p.call(OpMkdir, dir, func() error { return p.mem.mkdirAll(dir) }, nil)
}

func (p *process) Lock(name string) (io.Closer, error) {
	return p.lock(filepath.Clean(name), func(name string) error {
		_, err := p.mem.open(name, Update)
		return err
	})
}

func (p *process) LockDir(dir string) (io.Closer, error) {
	return p.lock(filepath.Clean(dir), p.mem.checkDir)
}

func (p *process) lock(name string, open func(name string) error) (io.Closer, error) {
	err := p.call(OpLock, name, func() error {
		if err := open(name); err != nil {
			return err
		}
		if p.mem.locks[name] {
			return ErrLocked
		}
		p.mem.locks[name] = true
		return nil
	}, nil)
	if err != nil {
		return nil, err
	}
	return memLock{p, name}, nil
}

type memLock struct {
	*process
	name string
}

func (l memLock) Close() error {
	l.mem.mu.Lock()
	defer l.mem.mu.Unlock()
	if l.born == l.mem.crashes {
		delete(l.mem.locks, l.name)
	}
	return nil
}

func (p *process) List(dir string) ([]Entry, error) {
	dir = filepath.Clean(dir)
	var entries []Entry
	err := p.call(OpList, dir, func() error {
		for _, name := range slices.Sorted(maps.Keys(p.mem.names)) {
			if n := p.mem.names[name]; !n.isDir && filepath.Dir(name) == dir {
				entries = append(entries, Entry{Name: filepath.Base(name), Size: n.cached.size})
			}
		}
		return p.mem.checkDir(dir)
	}, nil)
	return entries, err
}

func (p *process) Open(name string, mode Mode) (File, error) {
	f, err := p.open(name, mode)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (p *process) open(name string, mode Mode) (*memFile, error) {
	f := &memFile{process: p, name: filepath.Clean(name), writable: mode != Read}
	kind := OpOpen
	if f.writable {
		kind = OpCreate
	}
	err := p.call(kind, f.name, func() (err error) {
		f.inode, err = p.mem.open(f.name, mode)
		return err
	}, nil)
	return f, err
}

func (p *process) OpenAppender(name string, offset int64) (Appender, error) {
	f, err := p.open(name, Read)
	if err != nil {
		return nil, err
	}
	f.writable = true
	return &memAppender{memFile: f, offset: offset}, nil
}

func (p *process) Rename(from, to string) error {
	from, to = filepath.Clean(from), filepath.Clean(to)
	return p.call(OpRename, to, func() error {
		if filepath.Dir(from) != filepath.Dir(to) {
			return syscall.EXDEV
		}
		return p.mem.move(from, to)
	}, nil)
}

func (p *process) Remove(name string) error {
	name = filepath.Clean(name)
	return p.call(OpRemove, name, func() error { return p.mem.move(name, "") }, nil)
}

func (m *Mem) move(from, to string) error {
	n, err := m.open(from, Read)
	if err == nil {
		m.change(link{from: from, to: to, inode: n})
	}
	return err
}

func (p *process) SyncDir(dir string) error {
	dir = filepath.Clean(dir)
	m := p.mem
	return p.call(OpSyncDir, dir, func() error {
		var others []link
		for _, l := range m.unsynced {
			if l.dir() == dir {
				l.apply(m.durable)
			} else {
				others = append(others, l)
			}
		}
		m.unsynced = others
		return m.checkDir(dir)
	}, nil)
}

func (p *process) Space(dir string) (Space, error) {
	var space Space
	err := p.call(OpSpace, dir, func() error {
		space = Space{Free: p.mem.free(), Total: p.mem.capacity}
		return nil
	}, nil)
	return space, err
}
