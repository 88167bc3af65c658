package vfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// What root makes in another user's directory becomes that user's, so that a service
// can still open its files after a command that was run with sudo.

type owner struct{ user, group int }

// heirOf returns who is to get a new file or directory, if that is not its maker.
func heirOf(name string) (heir owner, found bool) {
	if os.Geteuid() != 0 {
		return heir, false
	}
	info, err := os.Stat(filepath.Dir(name))
	if err != nil { // making the file will report it
		return heir, false
	}
	stat := statOf(info)
	return owner{int(stat.Uid), int(stat.Gid)}, stat.Uid != 0
}

func openFile(name string, flags int) (*os.File, error) {
	if flags&os.O_CREATE != 0 {
		if heir, found := heirOf(name); found {
			return heir.open(name, flags)
		}
	}
	return os.OpenFile(name, flags, filePermissions)
}

// open gives away nothing that a link leads to: the directory's owner could have
// pointed one at any file of the machine.
func (o owner) open(name string, flags int) (*os.File, error) {
	f, err := os.OpenFile(name, flags|syscall.O_NOFOLLOW, filePermissions)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err == nil && (info.IsDir() || info.Mode().IsRegular() && statOf(info).Nlink == 1) {
		err = f.Chown(o.user, o.group)
	}
	// A root that may not give files away, as on some shared volumes, keeps them.
	if err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func mkdirAll(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return os.MkdirAll(dir, dirPermissions) // which says what is wrong with it, if anything
	}
	if err := mkdirAll(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, dirPermissions); err != nil {
		return err
	}
	heir, found := heirOf(dir)
	if !found {
		return nil
	}
	f, err := heir.open(dir, os.O_RDONLY|syscall.O_DIRECTORY)
	if err != nil {
		return err
	}
	return f.Close()
}
