package vfs

import "golang.org/x/sys/unix"

// directFlags make each write bypass the page cache and return once it is durable.
const directFlags = unix.O_DIRECT | unix.O_DSYNC

// Sync skips the journal commit that fsync spends on the file's times.
func (f osFile) Sync() error {
	return systemCall("fdatasync", f.Name(), func() error { return unix.Fdatasync(int(f.Fd())) })
}

func (f osFile) preallocate(from, to int64) error {
	return systemCall("fallocate", f.Name(), func() error { return unix.Fallocate(int(f.Fd()), 0, from, to-from) })
}

func spaceUnit(stat *unix.Statfs_t) int64 { return stat.Frsize }
