package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"time"
)

// connTimeout ends a run whose server has stalled.
const connTimeout = 30 * time.Minute

// A conn is a driver's connection. Every driver is made the same way: requests
// are encoded once, replies are read in place, and writes wait for a read that
// would block.
type conn struct {
	net.Conn
	in      *bufio.Reader
	pending []byte
}

func dial(address string) *conn {
	c := &conn{Conn: must(net.Dial("tcp", address))}
	check(c.SetDeadline(time.Now().Add(connTimeout)))
	c.in = bufio.NewReaderSize(c, 64<<10)
	return c
}

func (c *conn) Read(p []byte) (int, error) {
	c.flush()
	return c.Conn.Read(p)
}

func (c *conn) flush() {
	if len(c.pending) > 0 {
		must(c.Write(c.pending))
		c.pending = c.pending[:0]
	}
}

func (c *conn) put(before string, word []byte, after string) {
	c.pending = append(append(append(c.pending, before...), word...), after...)
}

// line returns the next one without its end. It is good until the next read.
func (c *conn) line() []byte { return bytes.TrimRight(must(c.in.ReadSlice('\n')), "\r\n") }

// expect reads a line that must start with prefix, and returns the rest.
func (c *conn) expect(prefix string) []byte {
	line := c.line()
	if len(line) < len(prefix) || string(line[:len(prefix)]) != prefix {
		check(fmt.Errorf("the server said %.200q, not %q", line, prefix))
	}
	return line[len(prefix):]
}

func (c *conn) skip(n int) { must(c.in.Discard(n)) }

// lastNumber reads the digits at the end of text.
func lastNumber(text []byte) (n int) {
	start := bytes.LastIndexFunc(text, func(r rune) bool { return r < '0' || r > '9' })
	for _, digit := range text[start+1:] {
		n = n*10 + int(digit-'0')
	}
	return n
}

// A driver speaks one protocol.
type driver interface {
	// prepare makes the queue. It fails until the server is ready.
	prepare(c *conn, queue string)
	// sender returns a function that sends count bodies and waits for every OK.
	sender(c *conn, queue string, body []byte, count int) func()
	// consume receives and finishes messages until finished returns false.
	consume(c *conn, queue string, finished func() bool)
}

// window is how many messages a consumer takes at once.
const window = 200
