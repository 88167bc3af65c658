package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	startTimeout = time.Minute // real time
	maxLog       = 4096
)

// readyLine matches what announce prints, and the broker's own greeting.
var readyLine = regexp.MustCompile(`^\s*(?:ready|http)\s+(\S+)$`)

// A process is this program again, in one of its roles.
type process struct {
	url string // where it listens, if it does

	cmd      *exec.Cmd
	stdin    io.Closer
	log      tail
	expected atomic.Bool // its end
	ended    chan struct{}
}

// start returns once the process is ready. If it later ends by itself, fail hears why.
func start(ctx context.Context, fail func(error), role string, o options, args ...string) (*process, error) {
	p := &process{ended: make(chan struct{})}
	stdout, err := p.spawn(role, o, args)
	if err != nil {
		return nil, fmt.Errorf("starting the %s: %w", role, err)
	}
	ready := make(chan string, 1)
	go func() {
		defer close(p.ended)
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			if match := readyLine.FindStringSubmatch(lines.Text()); match != nil {
				ready <- match[1]
				break
			}
		}
		_, _ = io.Copy(io.Discard, stdout) // Wait reports what matters
		if err := p.cmd.Wait(); !p.expected.Load() {
			fail(fmt.Errorf("the %s ended by itself (%v):\n%s", role, err, p.log)) //nolint:errorlint // err may be nil
		}
	}()
	select {
	case p.url = <-ready:
		return p, nil
	case <-time.After(startTimeout):
		fail(fmt.Errorf("the %s was not ready within %s", role, startTimeout))
	case <-ctx.Done():
	}
	p.kill()
	return nil, context.Cause(ctx)
}

func (p *process) spawn(role string, o options, args []string) (stdout io.Reader, err error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	p.cmd = exec.Command(program, args...)
	// Variables that are meant for the user's own broker must not reach this one.
	p.cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "VOWQ_") })
	p.cmd.Env = append(p.cmd.Env, roleVariable+"="+role, optionsVariable+"="+string(encoded))
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is the sale's to handle
	p.cmd.Stderr = &p.log
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if stdout, err = p.cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	return stdout, p.cmd.Start()
}

// kill is kill -9. It does nothing to a process that has ended or never began.
func (p *process) kill() {
	if p != nil {
		p.expected.Store(true)
		_ = p.cmd.Process.Kill() // it may have ended
		<-p.ended
	}
}

// stop lets the process finish what it is doing.
func (p *process) stop() {
	p.expected.Store(true)
	_ = p.stdin.Close() // it may have ended
	<-p.ended
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-maxLog, 0):]
	return len(p), nil
}
