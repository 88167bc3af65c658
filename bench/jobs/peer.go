package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
)

var redisRow = regexp.MustCompile(`(?m)^\s+Redis\s+(\d+)\s`)

// redis leaves the run to command bench, so that both report the same thing.
func (b *bench) redis() (result, error) {
	program, err := b.build(thisCheckout, repository, "./bench")
	if err != nil {
		return result{}, err
	}
	dir, err := filepath.Abs(b.dir)
	if err != nil {
		return result{}, err
	}
	cmd := b.command(program, "-dir", dir, "-duration", duration.String(), "-rounds", "1", "-without", ".",
		"-only", "^64 senders and 4 consumers.*; 256-byte", "speed")
	cmd.Dir = repository
	output, err := outputOf(cmd)
	if err != nil {
		return result{}, err
	}
	row := redisRow.FindStringSubmatch(output)
	if row == nil {
		return result{}, fmt.Errorf("bench printed no rate for Redis:\n%s", output)
	}
	rate, err := strconv.ParseFloat(row[1], 64)
	return result{rate: rate}, err
}

// postgresSettings leave every commit synced, as vowq's are. They give the table
// room in memory, and keep checkpoints out of the run.
var postgresSettings = []string{"listen_addresses=127.0.0.1", "unix_socket_directories=", "shared_buffers=512MB", "max_wal_size=8GB", "jit=off"}

func (b *bench) river() (result, error) {
	load, err := b.build(thisCheckout, ".", "./river")
	if err != nil {
		return result{}, err
	}
	programs, err := postgresPrograms()
	if err != nil {
		return result{}, err
	}
	// Not under b.dir, which another user cannot enter.
	dir, err := os.MkdirTemp(*parent, "vowq-postgres-")
	if err != nil {
		return result{}, err
	}
	defer discard(dir)
	owner, err := giveAway(dir)
	if err != nil {
		return result{}, err
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := b.command(filepath.Join(programs, program), append([]string{"-D", "data"}, args...)...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{"LC_ALL=C"}, &syscall.SysProcAttr{Credential: owner}
		return cmd
	}
	if _, err := outputOf(command("initdb", "-U", "river", "--auth=trust", "--no-locale", "--encoding=UTF8")); err != nil {
		return result{}, err
	}
	port, err := freePort()
	if err != nil {
		return result{}, err
	}
	server := command("postgres", "-p", port)
	for _, setting := range postgresSettings {
		server.Args = append(server.Args, "-c", setting)
	}
	url := "postgres://river@127.0.0.1:" + port + "/postgres?sslmode=disable"
	return drive(server, "ready to accept connections", b.command(load, "-url", url, "-duration", duration.String()), nil)
}

func postgresPrograms() (string, error) {
	if *postgres != "" {
		return filepath.EvalSymlinks(*postgres) // they find their other files from their real path
	}
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is well formed
	if len(found) == 0 {
		return "", errors.New("PostgreSQL is not in /usr/lib/postgresql: install it, or give -postgres")
	}
	return filepath.Dir(found[len(found)-1]), nil
}

// giveAway hands dir to the user "nobody" if this is root, as whom PostgreSQL refuses to run.
func giveAway(dir string) (*syscall.Credential, error) {
	if os.Getuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	var owner syscall.Credential
	if _, err := fmt.Sscan(nobody.Uid+" "+nobody.Gid, &owner.Uid, &owner.Gid); err != nil {
		return nil, err
	}
	return &owner, os.Chown(dir, int(owner.Uid), int(owner.Gid))
}
