//go:build !linux

package main

import (
	"errors"
	"time"
)

var errNotLinux = errors.New("the benchmark runs on Linux only")

func (*bench) bareSync(int) time.Duration { panic(failure{errNotLinux}) }

func (*process) forgetCache() { panic(failure{errNotLinux}) }

func newTicker(time.Duration, time.Duration) (wait func() time.Time, stop func()) {
	panic(failure{errNotLinux})
}
