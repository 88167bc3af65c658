//go:build !linux

package main

import (
	"errors"
	"time"
)

var errNotLinux = errors.New("the benchmark runs on Linux only")

func (*bench) bareSync(int) time.Duration { panic(failure{errNotLinux}) }

func (*process) forgetCache() { panic(failure{errNotLinux}) }
