//go:build linux

package manual

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

const (
	// commandTimeout is below the default visibility timeout, so a command fails
	// if it gets its message only after an earlier step's hold has run out.
	commandTimeout = 25 * time.Second
	// goTimeout is for commands that compile first.
	goTimeout = 5 * time.Minute
	// brokerReady begins the last line that a broker prints as it starts.
	brokerReady = "Try:"
)

var exitPattern = regexp.MustCompile(`\[exit status (\d+)\]\n$`)

// A reader follows pages in one directory. The broker runs on from page to
// page, but each page gets a new shell, and so has to set its own variables.
type reader struct {
	dir     string
	logs    string // a directory for what the terminals print
	env     []string
	timeout time.Duration

	broker     *terminal
	brokerStep step
}

func (r *reader) follow(page []byte) error {
	steps, err := readSteps(page)
	if err != nil {
		return err
	}
	shell, err := r.open("-s")
	if err != nil {
		return err
	}
	defer shell.kill()
	for _, s := range steps {
		if err := r.do(shell, s); err != nil {
			return fmt.Errorf("line %d: %s\n%w", s.line, s.text, err)
		}
	}
	return nil
}

func (r *reader) do(shell *terminal, s step) error {
	switch s.action {
	case "save":
		return os.WriteFile(filepath.Join(r.dir, s.file), []byte(s.text), 0o600)
	case "serve":
		if r.broker != nil {
			if err := r.broker.interrupt(r.timeout); err != nil {
				return fmt.Errorf("stopping the broker before it: %w", err)
			}
		}
		return r.serve(s)
	case "interrupt":
		return r.runUntilItPrints(s)
	case "crash-before":
		if r.broker == nil {
			return errors.New("no broker is running")
		}
		r.broker.kill()
		if err := r.serve(r.brokerStep); err != nil {
			return err
		}
	}
	return r.run(shell, s)
}

func (r *reader) run(shell *terminal, s step) error {
	before := len(shell.output())
	if _, err := fmt.Fprintf(shell.input, "{ %s\n} </dev/null; echo \"[exit status $?]\"\n", s.text); err != nil {
		return err
	}
	output, err := shell.await(before, r.timeoutOf(s), exitPattern.MatchString)
	switch {
	case err != nil:
		return err
	case exitPattern.FindStringSubmatch(output)[1] != "0":
		return fmt.Errorf("it failed:\n%s", output)
	case !strings.Contains(exitPattern.ReplaceAllString(output, ""), s.shows):
		return fmt.Errorf("it did not show %q:\n%s", s.shows, output)
	}
	return nil
}

func (r *reader) serve(s step) (err error) {
	if r.broker, err = r.open("-c", s.text); err != nil {
		return err
	}
	r.brokerStep = s
	_, err = r.broker.await(0, r.timeoutOf(s), func(output string) bool {
		return strings.Contains(output, brokerReady) && strings.Contains(output, s.shows)
	})
	return err
}

func (r *reader) runUntilItPrints(s step) error {
	t, err := r.open("-c", s.text)
	if err != nil {
		return err
	}
	defer t.kill()
	if _, err := t.await(0, r.timeoutOf(s), func(output string) bool { return output != "" && strings.Contains(output, s.shows) }); err != nil {
		return err
	}
	if err := t.interrupt(r.timeout); err != nil {
		return err
	}
	if t.err != nil {
		return fmt.Errorf("after Ctrl-C: %w\n%s", t.err, t.output())
	}
	return nil
}

func (r *reader) timeoutOf(s step) time.Duration {
	if strings.HasPrefix(s.text, "go ") {
		return goTimeout
	}
	return r.timeout
}

func (r *reader) close() {
	if r.broker != nil {
		r.broker.kill()
	}
}

// A terminal is a bash with a process group of its own, so that a signal
// reaches all that it started, as Ctrl-C does.
type terminal struct {
	cmd    *exec.Cmd
	input  io.Writer
	log    string // the file with its standard output and error
	exited chan struct{}
	err    error // set once exited is closed
}

func (r *reader) open(args ...string) (*terminal, error) {
	log, err := os.CreateTemp(r.logs, "terminal")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	t := &terminal{cmd: exec.Command("bash", append([]string{"-u", "-o", "pipefail"}, args...)...), log: log.Name(), exited: make(chan struct{})}
	t.cmd.Dir, t.cmd.Env, t.cmd.Stdout, t.cmd.Stderr = r.dir, r.env, log, log
	t.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if t.input, err = t.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := t.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		t.err = t.cmd.Wait()
		close(t.exited)
	}()
	return t, nil
}

func (t *terminal) output() string {
	output, err := os.ReadFile(t.log)
	if err != nil {
		return err.Error()
	}
	return string(output)
}

// await returns the output from an offset on, as soon as done accepts it.
func (t *terminal) await(offset int, timeout time.Duration, done func(string) bool) (string, error) {
	deadline := time.After(timeout)
	for {
		if output := t.output()[offset:]; done(output) {
			return output, nil
		}
		select {
		case <-t.exited:
			return "", fmt.Errorf("it ended early, with %s:\n%s", t.cmd.ProcessState, t.output()[offset:])
		case <-deadline:
			return "", fmt.Errorf("it hangs; after %s it has printed:\n%s", timeout, t.output()[offset:])
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// interrupt presses Ctrl-C and waits for the exit. It leaves the status to the
// caller, because `go run` exits with 1 then, whatever its program does.
func (t *terminal) interrupt(timeout time.Duration) error {
	t.signal(syscall.SIGINT)
	select {
	case <-t.exited:
		return nil
	case <-time.After(timeout):
		return fmt.Errorf("it hangs after Ctrl-C:\n%s", t.output())
	}
}

func (t *terminal) kill() {
	t.signal(syscall.SIGKILL)
	<-t.exited
}

func (t *terminal) signal(signal syscall.Signal) {
	select {
	case <-t.exited: // its id may belong to another process by now
	default:
		_ = syscall.Kill(-t.cmd.Process.Pid, signal) // it may be exiting by itself
	}
}
