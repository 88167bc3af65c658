package main

import (
	"encoding/binary"
	"fmt"
)

// nsqDriver's queue is the channel "c" of a topic.
type nsqDriver struct{}

const (
	nsqMagic        = "  V2"
	nsqMessageFrame = 2
	nsqHeaderSize   = 26 // of a message: time, attempts, id
	nsqIDOffset     = 10
)

// nsqFrame returns the start of the next frame that is no heartbeat.
func nsqFrame(c *conn) (kind uint32, start []byte) {
	for {
		header := must(c.in.Peek(8))
		size := int(binary.BigEndian.Uint32(header)) - 4
		kind = binary.BigEndian.Uint32(header[4:])
		start = must(c.in.Peek(8 + size))[8:]
		if c.skip(8 + size); string(start) != "_heartbeat_" {
			return kind, start
		}
		c.put("NOP\n", nil, "")
	}
}

func nsqOK(c *conn) {
	if _, data := nsqFrame(c); string(data) != "OK" {
		check(fmt.Errorf("the server said %.200q, not OK", data))
	}
}

func (nsqDriver) prepare(c *conn, queue string) {
	c.put(nsqMagic+"SUB ", []byte(queue), " c\n")
	nsqOK(c)
}

func sized(to, data []byte) []byte {
	return append(binary.BigEndian.AppendUint32(to, uint32(len(data))), data...)
}

func (nsqDriver) sender(c *conn, queue string, body []byte, count int) func() {
	request := sized([]byte("PUB "+queue+"\n"), body)
	if count > 1 {
		all := binary.BigEndian.AppendUint32(nil, uint32(count))
		for range count {
			all = sized(all, body)
		}
		request = sized([]byte("MPUB "+queue+"\n"), all)
	}
	must(c.Write([]byte(nsqMagic)))
	return func() {
		must(c.Write(request))
		nsqOK(c)
	}
}

func (d nsqDriver) consume(c *conn, queue string, finished func() bool) {
	d.answer(c, queue, func(id []byte) bool {
		c.put("FIN ", id, "\n")
		return finished()
	})
}

// answer hands each message's id to handle until that returns false.
func (d nsqDriver) answer(c *conn, queue string, handle func(id []byte) bool) {
	d.prepare(c, queue)
	c.put(fmt.Sprintf("RDY %d\n", window), nil, "")
	for more := true; more; {
		kind, data := nsqFrame(c)
		if kind != nsqMessageFrame {
			check(fmt.Errorf("the server said %.200q", data))
		}
		more = handle(data[nsqIDOffset:nsqHeaderSize])
	}
	c.flush()
}
