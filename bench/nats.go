package main

import (
	"bytes"
	"fmt"
	"net"
)

// natsDriver's queue is a JetStream work queue with the pull consumer "c".
type natsDriver struct{}

// natsConnect returns the subject on which the connection gets its replies.
func natsConnect(c *conn) string {
	_, port, _ := net.SplitHostPort(c.LocalAddr().String())
	inbox := "inbox" + port
	c.expect("INFO")
	must(fmt.Fprintf(c, "CONNECT {\"verbose\":false}\r\nSUB %s 1\r\n", inbox))
	return inbox
}

func natsPublish(subject, inbox string, body []byte) []byte {
	return fmt.Appendf(nil, "PUB %s %s %d\r\n%s\r\n", subject, inbox, len(body), body)
}

// natsHeader returns the line that starts the next message.
func natsHeader(c *conn) []byte {
	for {
		if line := c.line(); bytes.HasPrefix(line, []byte("MSG ")) {
			return line
		} else if string(line) == "PING" {
			c.put("PONG\r\n", nil, "")
		}
	}
}

func natsOK(c *conn) {
	size := lastNumber(natsHeader(c)) + 2
	if reply := must(c.in.Peek(size)); bytes.Contains(reply, []byte(`"error"`)) {
		check(fmt.Errorf("the server said %.200q", reply))
	}
	c.skip(size)
}

func (natsDriver) prepare(c *conn, queue string) {
	inbox := natsConnect(c)
	must(c.Write(natsPublish("$JS.API.STREAM.CREATE."+queue, inbox,
		fmt.Appendf(nil, `{"name":%q,"subjects":[%[1]q],"storage":"file","retention":"workqueue"}`, queue))))
	natsOK(c)
	must(c.Write(natsPublish("$JS.API.CONSUMER.DURABLE.CREATE."+queue+".c", inbox,
		fmt.Appendf(nil, `{"stream_name":%q,"config":{"durable_name":"c","ack_policy":"explicit","max_ack_pending":10000}}`, queue))))
	natsOK(c)
}

func (natsDriver) sender(c *conn, queue string, body []byte, count int) func() {
	request := bytes.Repeat(natsPublish(queue, natsConnect(c), body), count)
	return func() {
		must(c.Write(request))
		for range count {
			natsOK(c)
		}
	}
}

// consume keeps a second pull open, so that the first one's end costs no wait.
func (natsDriver) consume(c *conn, queue string, finished func() bool) {
	pull := natsPublish("$JS.API.CONSUMER.MSG.NEXT."+queue+".c", natsConnect(c), fmt.Appendf(nil, `{"batch":%d}`, window/2))
	c.put("", pull, "")
	for n, more := 0, true; more; n, more = n+1, finished() {
		if n%(window/2) == 0 {
			c.put("", pull, "")
		}
		line := natsHeader(c)
		size, rest := lastNumber(line), line[:bytes.LastIndexByte(line, ' ')]
		c.put("PUB ", rest[bytes.LastIndexByte(rest, ' ')+1:], " 0\r\n\r\n")
		c.skip(size + 2)
	}
}
