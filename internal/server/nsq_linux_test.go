package server

import (
	"io"
	"net"
	"runtime/pprof"
	"strings"
	"testing"
	"time"
)

func TestABusyProducerReachesTheEventLoopAndGivesItsPlaceBack(t *testing.T) {
	s := started(t, Config{NSQ: bothNSQPorts})
	tcp, _ := s.NSQAddresses()
	c := must(net.Dial("tcp", tcp))
	defer c.Close()
	until := func(what string, done func() bool) {
		for began := time.Now(); !done(); time.Sleep(time.Millisecond) {
			if time.Since(began) > time.Minute {
				t.Fatal("in vain:", what)
			}
		}
	}
	must(io.WriteString(c, "  V2"))
	until("a loop", func() bool {
		for range 20 {
			must(io.WriteString(c, "PUB t\n\x00\x00\x00\x01m"))
			must(io.ReadFull(c, make([]byte, len("sizetypeOK"))))
		}
		var stacks strings.Builder
		must(0, pprof.Lookup("goroutine").WriteTo(&stacks, 1))
		return strings.Contains(stacks.String(), "nsq.(*loop).serve")
	})
	must(0, c.Close())
	until("a free place", func() bool { return s.connections.open.Load() == 0 })
}
