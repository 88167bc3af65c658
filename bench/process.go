package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const startTimeout = 5 * time.Minute // Redis loads a large backlog slowly

// A process is one server on loopback, with a directory of its own.
type process struct {
	address string // where the drivers connect
	http    string // vowq's HTTP port
	dir     string

	command func() *exec.Cmd
	cmd     *exec.Cmd
	log     bytes.Buffer
	exited  chan struct{}
}

func freeAddress() string {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	return l.Addr().String()
}

// newProcess has command's result run with "{dir}", "{address}", "{port}" and
// "{http}" in its arguments filled in.
func (b *bench) newProcess(env []string, args ...string) *process {
	p := &process{address: freeAddress(), http: freeAddress(), dir: must(os.MkdirTemp(b.dir, ""))}
	_, port, _ := net.SplitHostPort(p.address)
	fill := strings.NewReplacer("{dir}", p.dir, "{address}", p.address, "{port}", port, "{http}", p.http)
	// A developer's variables would change the broker that is measured, or keep it from starting.
	env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "VOWQ_") }), env...)
	p.command = func() *exec.Cmd {
		cmd := exec.CommandContext(b.ctx, args[0])
		for _, arg := range args[1:] {
			cmd.Args = append(cmd.Args, fill.Replace(arg))
		}
		cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = env, p.dir, &p.log, &p.log
		return cmd
	}
	return p
}

func (p *process) launch() {
	p.cmd, p.exited = p.command(), make(chan struct{})
	check(p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // it is killed in the end
		close(p.exited)
	}()
}

// await repeats try until it no longer fails.
func (p *process) await(try func()) {
	for began := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		err := func() (err error) {
			defer catch(&err)
			try()
			return nil
		}()
		select {
		case <-p.exited:
			check(fmt.Errorf("%s has exited:\n%s", p.cmd, &p.log))
		default:
		}
		if err == nil || time.Since(began) > startTimeout {
			check(err)
			return
		}
	}
}

func (p *process) kill() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill() // it may have exited
		<-p.exited
	}
}

// remove also lets the disk finish, so that the next contender does not pay for this one.
func (p *process) remove() {
	p.kill()
	check(os.RemoveAll(p.dir))
	syscall.Sync()
}

func (p *process) procFields(file string) []string {
	return strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, file)))))
}

// resident returns the bytes of memory that the process holds, without its mapped files.
func (p *process) resident() int {
	pages := p.procFields("statm")
	return (must(strconv.Atoi(pages[1])) - must(strconv.Atoi(pages[2]))) * os.Getpagesize()
}

// cpu returns its user and system time so far.
func (p *process) cpu() time.Duration {
	const tick = 10 * time.Millisecond
	stat := p.procFields("stat")
	return time.Duration(must(strconv.Atoi(stat[13]))+must(strconv.Atoi(stat[14]))) * tick
}

// eachFile passes over files that vanish meanwhile.
func (p *process) eachFile(visit func(path string, size int64)) {
	check(filepath.WalkDir(p.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				visit(path, info.Size())
			}
		}
		return nil
	}))
}

func (p *process) mebibytes() (total float64) {
	p.eachFile(func(_ string, size int64) { total += float64(size) / (1 << 20) })
	return total
}
