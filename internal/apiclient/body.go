package apiclient

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	"github.com/vowq/vowq/internal/wire"
	"github.com/vowq/vowq/internal/wire/compact"
)

const (
	jsonType = "application/json"
	// maxTrustedLength is how much memory an answer gets before its bytes have come.
	maxTrustedLength = 1 << 20
)

var acceptBoth = []string{compact.ContentType + ", " + jsonType}

// A body is what a call sends. It has no data if the call has no In.
type body struct {
	data        []byte
	contentType string
}

// encode uses the binary form only while the broker answers in it.
func (c *Client) encode(in any) (body, error) {
	if in == nil {
		return body{}, nil
	}
	if c.brokerReadsBinary.Load() {
		if data, ok := compact.Append(nil, in); ok {
			return body{data, compact.ContentType}, nil
		}
	}
	return encodeJSON(in)
}

func encodeJSON(in any) (body, error) {
	var text bytes.Buffer
	if err := wire.Encode(&text, in); err != nil {
		return body{}, wire.Errorf(wire.Invalid, "%v", err)
	}
	return body{text.Bytes(), jsonType}, nil
}

// mayBeUnread reports whether err can come from a broker or proxy that does not
// know the binary form, as when a cluster's new leader is of an older release.
func (b *body) mayBeUnread(err error) bool {
	return b.contentType == compact.ContentType && (hasCode(err, wire.Invalid) || hasCode(err, wire.UnknownRoute))
}

func readAnswer(response *http.Response) ([]byte, error) {
	data := bytes.NewBuffer(make([]byte, 0, min(max(response.ContentLength, 0), maxTrustedLength)+bytes.MinRead))
	_, err := data.ReadFrom(io.LimitReader(response.Body, maxReplySize))
	return data.Bytes(), err
}

func (c *Client) decode(response *http.Response, data []byte, out any) error {
	if response.Header.Get("Content-Type") != compact.ContentType {
		return json.Unmarshal(data, out)
	}
	c.brokerReadsBinary.Store(true)
	return compact.Decode(data, out)
}
