package main

import (
	"bytes"
	"fmt"
)

// httpDriver sends over /v1, or with sqs set, over SQS's JSON protocol.
type httpDriver struct {
	driver // it does not consume
	sqs    bool
}

func httpRequest(method, path, headers string, body []byte) []byte {
	return fmt.Appendf(nil, "%s %s HTTP/1.1\r\nHost: localhost\r\n%sContent-Length: %d\r\n\r\n%s", method, path, headers, len(body), body)
}

func httpOK(c *conn) {
	c.expect("HTTP/1.1 20")
	size := 0
	for line := c.line(); len(line) > 0; line = c.line() {
		if bytes.HasPrefix(line, []byte("Content-Length:")) {
			size = lastNumber(line)
		}
	}
	c.skip(size)
}

func (httpDriver) prepare(c *conn, queue string) {
	must(c.Write(httpRequest("PUT", "/v1/queues/"+queue, "", nil)))
	httpOK(c)
}

func (d httpDriver) sender(c *conn, queue string, body []byte, _ int) func() {
	request := httpRequest("POST", "/v1/queues/"+queue+"/messages", "", body)
	if d.sqs {
		request = httpRequest("POST", "/", "Content-Type: application/x-amz-json-1.0\r\nX-Amz-Target: AmazonSQS.SendMessage\r\n",
			fmt.Appendf(nil, `{"QueueUrl":"http://localhost/000000000000/%s","MessageBody":%q}`, queue, body))
	}
	return func() {
		must(c.Write(request))
		httpOK(c)
	}
}
