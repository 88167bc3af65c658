package main

import (
	"bytes"
	"fmt"
	"strconv"
)

// redisDriver's queue is a stream with the group "g".
type redisDriver struct{}

func redisCommand(to []byte, words ...string) []byte {
	to = fmt.Appendf(to, "*%d\r\n", len(words))
	for _, word := range words {
		to = fmt.Appendf(to, "$%d\r\n%s\r\n", len(word), word)
	}
	return to
}

func skipBulk(c *conn) { c.skip(lastNumber(c.expect("$")) + 2) }

func (redisDriver) prepare(c *conn, queue string) {
	c.pending = redisCommand(c.pending, "XGROUP", "CREATE", queue, "g", "0", "MKSTREAM")
	c.expect("+OK")
}

func (redisDriver) sender(c *conn, queue string, body []byte, count int) func() {
	request := bytes.Repeat(redisCommand(nil, "XADD", queue, "*", "b", string(body)), count)
	return func() {
		must(c.Write(request))
		for range count {
			skipBulk(c)
		}
	}
}

// consume acknowledges a whole read with one command, sent with the next read.
func (redisDriver) consume(c *conn, queue string, finished func() bool) {
	read := redisCommand(nil, "XREADGROUP", "GROUP", "g", c.LocalAddr().String(), "COUNT", strconv.Itoa(window), "BLOCK", "0", "STREAMS", queue, ">")
	ack := redisCommand(nil, "XACK", queue, "g")[len("*3"):]
	var ids []byte
	for count := 0; ; {
		if count > 0 {
			c.pending = append(append(strconv.AppendInt(append(c.pending, '*'), int64(3+count), 10), ack...), ids...)
		}
		if c.pending, ids = append(c.pending, read...), ids[:0]; count > 0 {
			c.expect(":")
		}
		c.expect("*1")
		c.expect("*2")
		skipBulk(c)
		count = lastNumber(c.expect("*"))
		for range count {
			c.expect("*2")
			ids = append(append(ids, c.line()...), "\r\n"...)
			ids = append(append(ids, c.line()...), "\r\n"...)
			c.expect("*2")
			skipBulk(c)
			if skipBulk(c); !finished() {
				return
			}
		}
	}
}
