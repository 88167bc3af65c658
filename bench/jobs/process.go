package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// patience bounds a server's start and stop.
const patience = time.Minute

func (b *bench) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, program, args...)
	// A developer's variables would change the broker that is measured.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "VOWQ_") })
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, patience
	return cmd
}

func outputOf(cmd *exec.Cmd) (string, error) {
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return string(output), nil
}

func freePort() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer l.Close()
	_, port, err := net.SplitHostPort(l.Addr().String())
	return port, err
}

// discard also lets the disk finish, so that the next contender does not pay for this one.
func discard(dir string) {
	_ = os.RemoveAll(dir) // what stays is in the system's temporary directory or under -dir
	syscall.Sync()
}

// startServer returns once the server has printed ready.
func startServer(server *exec.Cmd, ready string) error {
	output, err := server.StdoutPipe()
	if server.Stderr = server.Stdout; err == nil {
		err = server.Start()
	}
	if err != nil {
		return err
	}
	defer time.AfterFunc(patience, func() { _ = server.Process.Kill() }).Stop()
	var said []string
	for lines := bufio.NewScanner(output); lines.Scan(); said = append(said, lines.Text()) {
		if strings.Contains(lines.Text(), ready) {
			go io.Copy(io.Discard, output) //nolint:errcheck // it ends with the server
			return nil
		}
	}
	return fmt.Errorf("%s did not start: %w\n%s", server, server.Wait(), strings.Join(said, "\n"))
}

func stopServer(server *exec.Cmd) error {
	defer time.AfterFunc(patience, func() { _ = server.Process.Kill() }).Stop()
	return errors.Join(server.Process.Signal(os.Interrupt), server.Wait())
}

// A report is a line of a load's output.
type report struct {
	seconds        float64
	finished, sent int64
}

type watcher func(now report, server, client *os.Process)

// drive runs a client against a server. The server's CPU time includes its start and stop.
func drive(server *exec.Cmd, ready string, client *exec.Cmd, watch watcher) (result, error) {
	if err := startServer(server, ready); err != nil {
		return result{}, err
	}
	last, err := runClient(client, server.Process, watch)
	if err = errors.Join(err, stopServer(server)); err != nil {
		return result{}, err
	}
	if last.finished == 0 {
		return result{}, errors.New("no job was finished")
	}
	forAJob := func(cmd *exec.Cmd) time.Duration {
		return (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()) / time.Duration(last.finished)
	}
	return result{float64(last.finished) / last.seconds, forAJob(client), forAJob(server)}, nil
}

func runClient(client *exec.Cmd, server *os.Process, watch watcher) (last report, err error) {
	output, err := client.StdoutPipe()
	if client.Stderr = os.Stderr; err == nil {
		err = client.Start()
	}
	if err != nil {
		return last, err
	}
	for lines := bufio.NewScanner(output); lines.Scan() && err == nil; {
		if _, err = fmt.Sscan(lines.Text(), &last.seconds, &last.finished, &last.sent); err == nil && watch != nil {
			watch(last, server, client.Process)
		}
	}
	return last, errors.Join(err, client.Wait())
}
