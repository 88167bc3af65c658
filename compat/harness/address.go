package harness

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// Ports come from below the kernel's range for outgoing connections, which
// could otherwise take one while its broker is down.
const (
	firstPort = 20000
	ports     = 10000
)

// Address returns a loopback address that is free, and that no other test in
// any process gets until this one ends.
func Address(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("vowq-test-ports-%d", os.Getuid()))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for range ports {
		address := fmt.Sprintf("127.0.0.1:%d", firstPort+rand.IntN(ports))
		claim, err := os.Create(filepath.Join(dir, address))
		if err != nil {
			t.Fatal(err)
		}
		if syscall.Flock(int(claim.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil && isFree(address) {
			t.Cleanup(func() { _ = claim.Close() })
			return address
		}
		_ = claim.Close()
	}
	t.Fatal("no free port")
	return ""
}

// isFree holds the fork lock: a child that another test forked just then would
// keep the listener open for a moment.
func isFree(address string) bool {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	l, err := net.Listen("tcp", address)
	return err == nil && l.Close() == nil
}
