package main

import (
	"bufio"
	"encoding/binary"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
)

// roleVariable turns this program into a server that does nothing: the most
// that these cores and drivers allow.
const roleVariable = "VOWQ_BENCH_ROLE"

// hangingPath begins the paths that it never answers.
const hangingPath = "/hang"

func doNothing(role, address string) {
	l, err := net.Listen("tcp", address)
	if err == nil && role == "http" {
		err = http.Serve(l, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body) // a failure shows in the driver
			if strings.HasPrefix(r.URL.Path, hangingPath) {
				<-r.Context().Done()
			}
			_, _ = io.WriteString(w, "{}")
		}))
	}
	for err == nil {
		var c net.Conn
		if c, err = l.Accept(); err == nil {
			go sayOK(c)
		}
	}
	log.Fatal(err)
}

// sayOK answers every NSQ command.
func sayOK(c net.Conn) {
	var hungUp error
	defer c.Close()
	defer catch(&hungUp)
	in, ok := bufio.NewReaderSize(c, 64<<10), []byte("\x00\x00\x00\x06\x00\x00\x00\x00OK")
	for must(in.Discard(len(nsqMagic))); ; must(c.Write(ok)) {
		if must(in.ReadSlice('\n'))[0] != 'S' {
			must(in.Discard(4 + int(binary.BigEndian.Uint32(must(in.Peek(4))))))
		}
	}
}
