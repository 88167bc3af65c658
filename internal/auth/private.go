package auth

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// ErrExposed is CheckPrivate's refusal.
var ErrExposed = errors.New("every user of this machine can read the file")

// CheckPrivate refuses a file of secrets that is this user's own and that every
// user may read. One of another owner passes: that is how containers get their
// secrets, and this user could not change its mode.
func CheckPrivate(path string) error {
	const othersRead = 0o004
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if ok && int(stat.Uid) == os.Geteuid() && info.Mode().IsRegular() && info.Mode()&othersRead != 0 {
		return fmt.Errorf("%w; run: chmod 600 %s", ErrExposed, path)
	}
	return nil
}
