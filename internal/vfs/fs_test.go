package vfs

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func contents(system FS, name string) []byte {
	f := must(system.Open(name, Read))
	defer func() { _ = f.Close() }()
	return must(io.ReadAll(io.NewSectionReader(f, 0, must(f.Size()))))
}

// bufferedFS is a real file system without direct I/O.
type bufferedFS struct{ osFS }

func (b bufferedFS) OpenAppender(name string, offset int64) (Appender, error) {
	a := must(b.osFS.OpenAppender(name, offset)).(*osAppender)
	if direct := a.direct; direct != nil {
		a.direct = nil
		return a, direct.Close()
	}
	return a, nil
}

func onEach(t *testing.T, test func(t *testing.T, system FS, dir string)) {
	for name, system := range map[string]FS{"os": OS(), "buffered": bufferedFS{}, "mem": NewMem(1).Process()} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "a", "b")
			check(t, system.MkdirAll(dir))
			test(t, system, dir)
		})
	}
}

func TestFilesBehaveAlike(t *testing.T) {
	onEach(t, func(t *testing.T, system FS, dir string) {
		one, two := filepath.Join(dir, "one"), filepath.Join(dir, "two")
		if _, err := system.Open(one, Read); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("opening a missing file: %v", err)
		}
		f := must(system.Open(one, Update))
		if _, err := system.Open(one, Create); !errors.Is(err, fs.ErrExist) {
			t.Errorf("creating a file twice: %v", err)
		}
		must(f.WriteAt([]byte("abcdef"), 1))
		check(t, f.Truncate(4), f.Allocate(6), f.Allocate(2), f.Sync())
		if n, err := f.ReadAt(make([]byte, 4), 3); n != 3 || !errors.Is(err, io.EOF) {
			t.Errorf("reading past the end: %d, %v", n, err)
		}
		check(t, f.Close(), system.Rename(one, two), system.SyncDir(dir))
		if got := contents(system, two); string(got) != "\x00abc\x00\x00" {
			t.Errorf("the file holds %q", got)
		}
		check(t, must(system.Open(two, Overwrite)).Close())
		if got := must(system.List(dir)); !slices.Equal(got, []Entry{{"two", 0}}) {
			t.Errorf("the directory holds %v", got)
		}
		if check(t, system.Remove(two)); !errors.Is(system.Remove(two), fs.ErrNotExist) {
			t.Error("a file was removed twice")
		}
		if space := must(system.Space(dir)); space.Free <= 0 || space.Free > space.Total {
			t.Errorf("space is %+v", space)
		}
	})
}

func TestAFileOccupiesItsBlocksAndNotItsHoles(t *testing.T) {
	sparse := NewMem(1)
	sparse.SetSparse(true)
	for _, system := range []FS{OS(), sparse.Process()} {
		const written, size = 1 << 20, 1 << 30
		dir := t.TempDir()
		check(t, system.MkdirAll(dir))
		f := must(system.Open(filepath.Join(dir, "file"), Update))
		noise := make([]byte, written)
		rand.Read(noise)
		must(f.WriteAt(noise, 0))
		check(t, f.Truncate(size), f.Sync())
		if got := must(f.Occupied()); got < written || got > size/8 {
			t.Errorf("%T: it occupies %d bytes", system, got)
		}
		check(t, f.Close())
	}
}

func TestALockHasOneHolder(t *testing.T) {
	onEach(t, func(t *testing.T, system FS, dir string) {
		name := filepath.Join(dir, "lock")
		lock := must(system.Lock(name))
		if _, err := system.Lock(name); !errors.Is(err, ErrLocked) {
			t.Errorf("a second lock: %v", err)
		}
		check(t, lock.Close())
		check(t, must(system.Lock(name)).Close())
	})
}

func TestAppendsLieEndToEnd(t *testing.T) {
	onEach(t, func(t *testing.T, system FS, dir string) {
		name := filepath.Join(dir, "log")
		check(t, must(system.Open(name, Update)).Close())
		var want []byte
		for range 2 {
			a := must(system.OpenAppender(name, int64(len(want))))
			for i, step := range []struct{ size, zeros int }{
				{0, 0}, {blockSize - 8, 0}, {100, 9000}, {appendBufferSize + 5, 0}, {appendBufferSize - 9000, 20_000}, {7, 0},
			} {
				body := bytes.Repeat([]byte{byte(i), 1, 2}, step.size/3+1)[:step.size]
				check(t, a.Append([]byte("head"), body, step.zeros))
				want = append(append(want, "head"...), body...)
				if got := contents(system, name); !bytes.HasPrefix(got, slices.Concat(want, make([]byte, step.zeros))) {
					t.Fatalf("the file is wrong after %+v", step)
				}
			}
			check(t, a.Close())
		}
	})
}
