package vfs

import "golang.org/x/sys/unix"

// directFlags is empty: on macOS only F_FULLFSYNC, which os.File.Sync uses, flushes the drive's cache.
const directFlags = 0

func (f osFile) preallocate(from, to int64) error {
	request := unix.Fstore_t{Flags: unix.F_ALLOCATEALL, Posmode: unix.F_PEOFPOSMODE, Length: to - from}
	err := systemCall("preallocate", f.Name(), func() error {
		return unix.FcntlFstore(f.Fd(), unix.F_PREALLOCATE, &request)
	})
	if err != nil {
		return err
	}
	return f.Truncate(to)
}

func spaceUnit(stat *unix.Statfs_t) int64 { return int64(stat.Bsize) }
