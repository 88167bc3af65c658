package main

import (
	"errors"
	"os"
	"path/filepath"
	"time"
)

const (
	// thisCheckout stands in place of a commit.
	thisCheckout = ""
	// repository is the root of the checkout, from this module's directory.
	repository = "../.."
)

func (b *bench) runVowq(brokerCommit, clientCommit string, d time.Duration, watch watcher, flags ...string) (result, error) {
	broker, err := b.build(brokerCommit, repository, "./cmd/vowq")
	if err != nil {
		return result{}, err
	}
	load, err := b.build(clientCommit, ".", "./load")
	if err != nil {
		return result{}, err
	}
	port, err := freePort()
	if err != nil {
		return result{}, err
	}
	data, address := filepath.Join(b.dir, "data"), "127.0.0.1:"+port
	defer discard(data)
	server := b.command(broker, "serve", "--data", data, "--http", address, "--nsq-tcp", "off", "--nsq-http", "off")
	return drive(server, "Try:", b.command(load, append([]string{"-url", address, "-duration", d.String()}, flags...)...), watch)
}

// build returns a package's program: that of the module in dir, or that of a commit.
func (b *bench) build(commit, dir, pkg string) (program string, err error) {
	name := filepath.Base(pkg) + "-" + commit
	if b.built[name] != "" {
		return b.built[name], nil
	}
	if commit != thisCheckout {
		if dir, err = b.sourceOf(commit); err != nil {
			return "", err
		}
	}
	if program, err = filepath.Abs(filepath.Join(b.dir, name)); err != nil {
		return "", err
	}
	if _, err = outputOf(b.command("go", "-C", dir, "build", "-buildvcs=false", "-o", program, pkg)); err == nil {
		b.built[name] = program
	}
	return program, err
}

// sourceOf unpacks a commit, and adds command load to it.
func (b *bench) sourceOf(commit string) (string, error) {
	dir, err := os.MkdirTemp(b.dir, "source-")
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return "", err
	}
	archive := filepath.Join(dir, "source.tar")
	if _, err := outputOf(b.command("git", "-C", repository, "archive", "-o", archive, commit)); err != nil {
		return "", err
	}
	_, err = outputOf(b.command("tar", "-x", "-f", archive, "-C", dir))
	return dir, errors.Join(err, os.CopyFS(filepath.Join(dir, "load"), os.DirFS("load")))
}
