package api

import (
	"bytes"
	"mime"
	"strconv"
	"strings"

	"github.com/vowq/vowq/internal/wire/compact"
)

var compactType = []string{compact.ContentType}

// isCompact reads a Content-Type, or one entry of an Accept.
func isCompact(mediaType string) bool {
	if mediaType == compact.ContentType || mediaType == jsonType[0] || mediaType == "" {
		return mediaType == compact.ContentType // nearly every call, with no parsing
	}
	name, parameters, _ := mime.ParseMediaType(mediaType) // a broken one has no name
	weight, err := strconv.ParseFloat(parameters["q"], 64)
	return name == compact.ContentType && (err != nil || weight > 0)
}

// acceptsCompact is true only for a caller who names the type: "*/*" gets JSON.
func (c *call) acceptsCompact() bool {
	for entry := range strings.SplitSeq(c.r.Header.Get("Accept"), ",") {
		if isCompact(entry) {
			return true
		}
	}
	return false
}

// replyAsAccepted is reply for an answer that has a binary form too.
func (c *call) replyAsAccepted(v any) error {
	if !c.acceptsCompact() {
		return c.reply(v)
	}
	buffer, _ := buffers.Get().(*bytes.Buffer)
	defer recycle(buffer)
	data, ok := compact.Append(buffer.AvailableBuffer(), v)
	if !ok {
		return c.reply(v)
	}
	*buffer = *bytes.NewBuffer(data) // keeps the memory if it has grown
	header := c.w.Header()
	header["Content-Type"], header["X-Content-Type-Options"], header["Cache-Control"] = compactType, noSniff, noStore
	header["Content-Length"] = []string{strconv.Itoa(len(data))}
	_, _ = c.w.Write(data) // only a caller who has left can fail it
	return nil
}
