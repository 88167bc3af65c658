package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A contender is a server, and the way to drive it.
type contender struct {
	name    string
	promise string // of its OK
	driver  driver
	args    []string // see newProcess
	env     []string
	nodes   int  // of a vowq cluster
	idle    bool // it stores nothing, so it has no consumers
}

const queueName = "q"

func (b *bench) vowqOver(name string, d driver) contender {
	ports := []string{"--http", "{http}", "--nsq-tcp", "{address}"}
	if _, overHTTP := d.(httpDriver); overHTTP {
		ports = []string{"--http", "{address}", "--nsq-tcp", "off"}
	}
	return contender{name: name, promise: "synced", driver: d, args: append([]string{b.vowq, "serve", "--data", "{dir}", "--nsq-http", "off"}, ports...)}
}

func (b *bench) lone() contender { return b.vowqOver("vowq", nsqDriver{}) }

// otherLike returns vowq run from the binary that -against names, if there is one.
func (b *bench) otherLike(vowq contender) []contender {
	if b.other == "" {
		return nil
	}
	vowq.name, vowq.args = "the other "+vowq.name, append([]string{b.other}, vowq.args[1:]...)
	return []contender{vowq}
}

func nothingOver(role string, d driver) contender {
	return contender{name: "no-op server", promise: "nothing", driver: d, idle: true,
		args: []string{must(os.Executable()), "{address}"}, env: []string{roleVariable + "=" + role}}
}

func redis() contender {
	return contender{name: "Redis", promise: "synced", driver: redisDriver{}, args: append(strings.Fields(
		"redis-server --bind 127.0.0.1 --port {port} --dir {dir} --appendonly yes --appendfsync always --save"), "")}
}

// peers are those on PATH. Redis must be, since the ratios are to it.
func (b *bench) peers() (found []contender) {
	natsConfig := filepath.Join(b.dir, "nats.conf")
	check(os.WriteFile(natsConfig, []byte("jetstream { sync_interval: always }\n"), 0o600))
	must(exec.LookPath(redis().args[0]))
	for _, c := range []contender{
		{name: "beanstalkd", promise: "synced", driver: beanstalkDriver{}, args: strings.Fields("beanstalkd -l 127.0.0.1 -p {port} -b {dir} -f0")},
		{name: "NATS JetStream", promise: "synced", driver: natsDriver{}, args: []string{"nats-server", "-c", natsConfig, "-a", "127.0.0.1", "-p", "{port}", "-sd", "{dir}"}},
		{name: "nsqd", promise: "in memory, or written but not synced", driver: nsqDriver{}, args: strings.Fields(
			"nsqd --tcp-address {address} --http-address {http} --broadcast-address 127.0.0.1 --data-path {dir} --log-level error")},
	} {
		if _, err := exec.LookPath(c.args[0]); err != nil {
			fmt.Printf("%s is not on PATH, so %s is left out\n", c.args[0], c.name)
		} else if !matches(*without, c.name) {
			found = append(found, c)
		}
	}
	return found
}

// start returns the process to drive, with its queue made, and a way to remove
// all that it started.
func (b *bench) start(c contender) (p *process, remove func()) {
	var all []*process
	remove = func() {
		for _, p := range all {
			p.kill()
		}
		for _, p := range all {
			p.remove()
		}
	}
	for _, flags := range b.nodeFlags(c.nodes) {
		p = b.newProcess(c.env, append(c.args[:len(c.args):len(c.args)], flags...)...)
		p.launch()
		all = append(all, p)
	}
	p.prepare(c.driver, queueName)
	if c.nodes > 0 {
		p = leaderOf(all)
	}
	return p, remove
}

func (p *process) prepare(d driver, queue string) {
	p.await(func() {
		c := dial(p.address)
		defer c.Close()
		d.prepare(c, queue)
	})
}
