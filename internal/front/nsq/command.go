package nsq

import (
	"bytes"
	"errors"
	"io"
	"math"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// A command is one line. Its words point into the input, so they are void
// once more has been read.
type command struct {
	args  [2][]byte // further ones are ignored
	count int       // of those in args
	size  int       // of the line with its end
}

func parseLine(line []byte, size int) (name []byte, cmd command) {
	cmd.size = size
	name, rest, more := bytes.Cut(line, []byte(" "))
	for ; more && cmd.count < len(cmd.args); cmd.count++ {
		cmd.args[cmd.count], rest, more = bytes.Cut(rest, []byte(" "))
	}
	return name, cmd
}

// command reads one command and does it, or keeps it for the next flush.
func (c *conn) command() error {
	line, size, err := c.line()
	if err != nil {
		return err
	}
	name, cmd := parseLine(line, size)
	if c.front.options.RequireTLS && c.secure == nil && string(name) != "IDENTIFY" {
		return refuse("E_INVALID", "cannot %.64s in current state (TLS required)", name)
	}
	switch string(name) {
	case "PUB":
		return c.pub(cmd)
	case "MPUB":
		return c.mpub(cmd)
	case "DPUB":
		return c.dpub(cmd)
	case "FIN":
		return c.answer(cmd, queue.Delete)
	case "REQ":
		return c.answer(cmd, queue.Release)
	case "TOUCH":
		return c.answer(cmd, queue.Extend)
	case "RDY":
		return c.rdy(cmd)
	case "NOP":
		c.done(size)
		return c.releaseBuffers()
	case "IDENTIFY":
		return c.identify(cmd)
	case "AUTH":
		return c.auth(cmd)
	case "SUB":
		return c.sub(cmd)
	case "CLS":
		return c.cls(cmd)
	}
	return refuse("E_INVALID", "invalid command %.64s", name)
}

// body reads what follows the line of an IDENTIFY or AUTH, and flushes.
func (c *conn) body(name string, cmd command) ([]byte, error) {
	const maxHandshakeBody = 64 << 10
	size, err := c.number(cmd.size)
	switch limit := min(c.front.options.MaxBodySize, maxHandshakeBody); {
	case err != nil:
		return nil, cutShort(err, "E_BAD_BODY", name, "body size")
	case size > limit:
		return nil, refuse("E_BAD_BODY", "%s body too big %d > %d", name, size, limit)
	case size <= 0:
		return nil, refuse("E_BAD_BODY", "%s invalid body size %d", name, size)
	}
	start := cmd.size + numberSize
	if err := c.need(start + size); err != nil {
		return nil, cutShort(err, "E_BAD_BODY", name, "body")
	}
	body := c.in.data[start : start+size]
	c.done(start + size)
	return body, c.flush()
}

// cutShort tells a client that stops sending inside a command which part is missing.
func cutShort(err error, code, name, part string) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return refuse(code, "%s failed to read %s", name, part)
	}
	return err
}

func wrongState(name string) error { return refuse("E_INVALID", "cannot %s in current state", name) }

func tooFewArguments(name string) error {
	return refuse("E_INVALID", "%s insufficient number of parameters", name)
}

// parseDigits reads a number that has no sign. One that is too large to be a
// count of milliseconds comes out as the largest that is.
func parseDigits(text []byte) (n int64, ok bool) {
	const largest = math.MaxInt64 / int64(time.Millisecond)
	for _, digit := range text {
		if digit < '0' || digit > '9' {
			return 0, false
		}
		n = min(n*10+int64(digit-'0'), largest)
	}
	return n, true
}

func milliseconds(n int64) time.Duration { return time.Duration(n) * time.Millisecond }
