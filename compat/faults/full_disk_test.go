//go:build linux && mount

// These tests mount file systems, which takes root:
//
//	go -C compat test -tags mount -run FullDisk -v ./faults

package faults_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
	"github.com/vowq/vowq/internal/wire"
)

const (
	diskSize = 512 << 20
	// maxRecovery is the promise: this long after the backlog is deleted, sends work again.
	maxRecovery = 15 * time.Second
)

// smallDisk mounts a new ext4 file system until the test ends.
func smallDisk(t *testing.T) string {
	system := func(args ...string) {
		if output, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", args, err, output)
		}
	}
	image, dir := filepath.Join(t.TempDir(), "image"), t.TempDir()
	ok(os.WriteFile(image, nil, 0o600))
	ok(os.Truncate(image, diskSize))
	system("mkfs.ext4", "-q", "-m", "0", image)
	system("mount", "-o", "loop", image, dir)
	t.Cleanup(func() { system("umount", dir) })
	return dir
}

// takeTheRest plays another program, which leaves not one block free.
func takeTheRest(t *testing.T, disk string) {
	f := must(os.OpenFile(filepath.Join(disk, "other"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	defer f.Close()
	for block := make([]byte, 1024); ; {
		if _, err := f.Write(block); errors.Is(err, syscall.ENOSPC) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
	}
}

func TestFullDisk(t *testing.T) {
	native := func(t *testing.T, b *harness.Broker, name string) front {
		return nativeFront(t, b, name, vowq.Settings{})
	}
	madeUpKey := len(wire.GenerateKey())
	for _, c := range []struct {
		name        string
		open        func(*testing.T, *harness.Broker, string) front
		count, size int
		keySize     int    // of the key that the client gives each message
		refusal     string // what marks it as worth a retry
	}{
		{"native", native, 100, 16 << 10, madeUpKey, ""},
		{"native-small", native, 1000, 256, madeUpKey, ""},
		{"sqs", sqsFront, 10, 64 << 10, 0, "StatusCode: 503"},
		{"nsq-tcp", nsqTCPFront, 100, 4 << 10, 0, "E_MPUB_FAILED"},
		{"nsq-http", nsqHTTPFront, 2, 1 << 20, 0, "503 Service Unavailable"},
	} {
		t.Run(c.name, func(t *testing.T) {
			disk := smallDisk(t)
			data := filepath.Join(disk, "data")
			b, l := harness.Start(t, "--data", data), newLedger(t)
			f := c.open(t, b, "orders")
			send := func() error { return l.send(t.Context(), f, c.count, c.size) }

			var err error
			for err == nil && l.answeredBytes <= diskSize {
				err = send()
			}
			if err == nil || !strings.Contains(err.Error(), "disk is full") || !strings.Contains(err.Error(), c.refusal) ||
				c.refusal == "" && !errors.Is(err, vowq.ErrFull) {
				t.Fatalf("the refusal is: %v", err)
			}
			held := l.answeredBytes + l.answered*c.keySize
			t.Logf("refused after %d MiB of bodies, %d MiB with their keys: %v", l.answeredBytes>>20, held>>20, err)
			if held < diskSize/2 {
				t.Error("that is less than half of the disk")
			}
			for _, end := range []func(){b.Kill, b.Stop} {
				takeTheRest(t, disk)
				end()
				takeTheRest(t, disk)
				b.Restart()
			}

			began := time.Now()
			f.drain(t, b, l)
			l.expectNothingLost(f)
			drained := time.Now()
			for err = send(); err != nil; err = send() {
				if time.Sleep(retryPause); time.Since(drained) > maxRecovery {
					t.Fatalf("sends are still refused: %v", err)
				}
			}
			t.Logf("drained in %s; a send worked %s later", drained.Sub(began).Round(time.Millisecond), time.Since(drained).Round(time.Millisecond))
			b.Stop()
			mustRun(t, b, "check", data)
		})
	}
}
