package main

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// bareSync returns the time of the fastest kind of pwrite and fdatasync: over
// blocks that are already written and synced.
func (b *bench) bareSync(size int) time.Duration {
	const writes, page = 3000, 4096
	f := must(os.Create(filepath.Join(b.dir, "bare")))
	defer os.Remove(f.Name())
	defer f.Close()
	for range writes*size/page + 1 { // page by page, or the cache would use huge ones
		must(f.Write(make([]byte, page)))
	}
	check(f.Sync())
	body, began := make([]byte, size), time.Now()
	for i := range writes {
		must(f.WriteAt(body, int64(i*size)))
		check(unix.Fdatasync(int(f.Fd())))
	}
	return time.Since(began) / writes
}

// forgetCache drops the process's files from the page cache.
func (p *process) forgetCache() {
	p.eachFile(func(path string, _ int64) {
		if f, err := os.Open(path); err == nil { // it may have been reclaimed
			defer f.Close()
			check(unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED))
		}
	})
}

// newTicker returns a function that waits for the next of evenly spaced ticks, misses
// none, and says when it was due. Go's own timers would ring together, once a millisecond.
func newTicker(first, interval time.Duration) (wait func() time.Time, stop func()) {
	fd := must(unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC))
	due := time.Now().Add(first - interval)
	check(unix.TimerfdSettime(fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(first)), Interval: unix.NsecToTimespec(int64(interval))}, nil))
	timer, passed, count := os.NewFile(uintptr(fd), "timer"), uint64(0), make([]byte, 8)
	return func() time.Time {
		if passed == 0 {
			must(timer.Read(count))
			passed = binary.NativeEndian.Uint64(count)
		}
		passed, due = passed-1, due.Add(interval)
		return due
	}, func() { check(timer.Close()) }
}
