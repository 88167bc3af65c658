package vfs

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"
)

func openAppender(t testing.TB, system FS) *osAppender {
	name := filepath.Join(t.TempDir(), "log")
	check(t, must(system.Open(name, Update)).Close())
	a := must(system.OpenAppender(name, 0)).(*osAppender)
	t.Cleanup(func() { _ = a.Close() })
	return a
}

// An append goes either through a descriptor whose writes are synchronous, or through one that is then synced.
func TestEveryWayToAppendIsSynced(t *testing.T) {
	a := openAppender(t, OS())
	if a.direct != nil && must(unix.FcntlInt(a.direct.Fd(), unix.F_GETFL, 0))&unix.O_DSYNC == 0 {
		t.Error("direct writes are not synchronous")
	}
	// The null device takes every write, and refuses every sync.
	null := must(OS().Open("/dev/null", Update)).(osFile)
	check(t, a.File.Close())
	a.osFile = null
	want := null.Sync().Error()
	if err := a.Append(nil, make([]byte, appendBufferSize+1), 0); err == nil || err.Error() != want {
		t.Errorf("a buffered append gave %v, want %s", err, want)
	}
}

func TestAnAppendThatFindsTheDiskFullCanBeRepeated(t *testing.T) {
	a := openAppender(t, OS())
	check(t, a.Append([]byte("one "), nil, 100))
	direct := a.direct
	a.direct = must(os.OpenFile("/dev/full", os.O_RDWR, 0))
	if err := a.Append([]byte("two "), []byte("three"), 0); !IsFull(err) {
		t.Fatalf("a full disk gave %v", err)
	}
	check(t, a.direct.Close())
	a.direct = direct
	check(t, a.Append([]byte("two "), []byte("three"), 0))
	if got := bytes.TrimRight(contents(OS(), a.Name()), "\x00"); string(got) != "one two three" {
		t.Errorf("the file holds %q", got)
	}
}

// BenchmarkAppend overwrites synced blocks, with direct I/O and with pwrite and fdatasync.
func BenchmarkAppend(b *testing.B) {
	const fileSize = 16 << 20
	for _, size := range []int{300, 20_000, 200_000, 1 << 20} {
		for _, way := range []struct {
			name   string
			system FS
		}{{"direct", OS()}, {"buffered", bufferedFS{}}} {
			b.Run(strconv.Itoa(size)+"/"+way.name, func(b *testing.B) {
				a, body := openAppender(b, way.system), make([]byte, size)
				for range fileSize >> 20 {
					check(b, a.Append(nil, make([]byte, 1<<20), 0))
				}
				for b.Loop() {
					if a.offset+int64(size)+blockSize > fileSize {
						a.offset = 0
					}
					check(b, a.Append(nil, body, 0))
				}
			})
		}
	}
}
