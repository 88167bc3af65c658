package main

import (
	"bytes"
	"fmt"
)

// beanstalkDriver's queue is the default tube.
type beanstalkDriver struct{}

func (beanstalkDriver) prepare(c *conn, _ string) {
	c.put("use default\r\n", nil, "")
	c.expect("USING")
}

func (beanstalkDriver) sender(c *conn, _ string, body []byte, count int) func() {
	request := bytes.Repeat(fmt.Appendf(nil, "put 0 0 60 %d\r\n%s\r\n", len(body), body), count)
	return func() {
		must(c.Write(request))
		for range count {
			c.expect("INSERTED")
		}
	}
}

// consume sends each delete with the next reserve; there is no batch to ask for.
func (beanstalkDriver) consume(c *conn, _ string, finished func() bool) {
	c.put("reserve\r\n", nil, "")
	for more := true; more; more = finished() {
		id, size, _ := bytes.Cut(c.expect("RESERVED "), []byte(" "))
		length := lastNumber(size)
		c.put("delete ", id, "\r\nreserve\r\n")
		c.skip(length + 2)
		c.expect("DELETED")
	}
}
