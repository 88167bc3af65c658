package nsq

import (
	"cmp"
	"compress/flate"
	"crypto/tls"
	"encoding/json"
	"io"
	"time"

	"github.com/klauspost/compress/s2"
)

const (
	defaultDeflateLevel = 6
	handshakeTimeout    = 5 * time.Second
	snappyBlockSize     = 64 << 10
	// maxProfileText is where what a client says about itself is cut.
	maxProfileText = 256
)

// identification is the body of IDENTIFY. Times are in milliseconds; zero
// chooses the default, and -1 turns a thing off.
type identification struct {
	ClientID  string `json:"client_id"`
	Hostname  string `json:"hostname"`
	UserAgent string `json:"user_agent"`
	Region    string `json:"topology_region"`
	Zone      string `json:"topology_zone"`

	HeartbeatInterval   int64 `json:"heartbeat_interval"`
	OutputBufferSize    int64 `json:"output_buffer_size"`
	OutputBufferTimeout int64 `json:"output_buffer_timeout"`
	MsgTimeout          int64 `json:"msg_timeout"`
	SampleRate          int64 `json:"sample_rate"`

	FeatureNegotiation bool `json:"feature_negotiation"`
	TLS                bool `json:"tls_v1"`
	Snappy             bool `json:"snappy"`
	Deflate            bool `json:"deflate"`
	DeflateLevel       int  `json:"deflate_level"`
}

// features is the reply to an IDENTIFY that negotiates.
type features struct {
	MaxRdyCount         int    `json:"max_rdy_count"`
	Version             string `json:"version"`
	MaxMsgTimeout       int64  `json:"max_msg_timeout"`
	MsgTimeout          int64  `json:"msg_timeout"`
	TLS                 bool   `json:"tls_v1"`
	Deflate             bool   `json:"deflate"`
	DeflateLevel        int    `json:"deflate_level"`
	MaxDeflateLevel     int    `json:"max_deflate_level"`
	Snappy              bool   `json:"snappy"`
	SampleRate          int64  `json:"sample_rate"`
	AuthRequired        bool   `json:"auth_required"`
	OutputBufferSize    int64  `json:"output_buffer_size"`
	OutputBufferTimeout int64  `json:"output_buffer_timeout"`
}

func (c *conn) identify(cmd command) error {
	if c.consumer != nil {
		return wrongState("IDENTIFY")
	}
	body, err := c.body("IDENTIFY", cmd)
	if err != nil {
		return err
	}
	var id identification
	if json.Unmarshal(body, &id) != nil {
		return refuse("E_BAD_BODY", "IDENTIFY failed to decode JSON body")
	}
	if err := id.check(&c.front.options); err != nil {
		return err
	}
	c.adopt(&id)

	// Clients take the very next frame as the answer to each step.
	c.out.beatEvery(0)
	defer c.out.beatEvery(c.heartbeat)
	if !id.FeatureNegotiation {
		return c.respond("OK")
	}
	granted := c.grant(&id)
	switch compresses := granted.Snappy || granted.Deflate; {
	case granted.Snappy && granted.Deflate:
		return refuse("E_IDENTIFY_FAILED", "cannot enable both deflate and snappy compression")
	case granted.TLS && c.secure != nil || (granted.TLS || compresses) && (c.Snappy || c.Deflate):
		return refuse("E_IDENTIFY_FAILED", "IDENTIFY the connection is upgraded already")
	case (granted.TLS || compresses) && len(c.in.data) > 0:
		return refuse("E_IDENTIFY_FAILED", "IDENTIFY wait for the reply before sending more")
	}
	if err := c.respondJSON(granted); err != nil {
		return err
	}
	return c.upgrade(&granted)
}

func (id *identification) check(o *Options) error {
	const off, second, minOutputBuffer, maxSampleRate = -1, 1000, 64, 99
	for _, field := range []struct {
		name               string
		value, least, most int64
		mayBeOff           bool
	}{
		{"heartbeat interval", id.HeartbeatInterval, second, o.MaxHeartbeatInterval.Milliseconds(), true},
		{"output buffer timeout", id.OutputBufferTimeout, o.MinOutputBufferTimeout.Milliseconds(), o.MaxOutputBufferTimeout.Milliseconds(), true},
		{"output buffer size", id.OutputBufferSize, minOutputBuffer, int64(o.MaxOutputBufferSize), true},
		{"sample rate", id.SampleRate, 0, maxSampleRate, false},
		{"msg timeout", id.MsgTimeout, second, o.MaxMsgTimeout.Milliseconds(), false},
	} {
		special := field.value == 0 || field.value == off && field.mayBeOff
		if !special && (field.value < field.least || field.value > field.most) {
			return refuse("E_BAD_BODY", "IDENTIFY %s (%d) is invalid", field.name, field.value)
		}
	}
	return nil
}

func (c *conn) adopt(id *identification) {
	if id.HeartbeatInterval != 0 {
		c.heartbeat = milliseconds(max(id.HeartbeatInterval, 0))
	}
	c.msgTimeout = cmp.Or(milliseconds(id.MsgTimeout), c.msgTimeout)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ClientID, c.Hostname, c.UserAgent = shorten(id.ClientID), shorten(id.Hostname), shorten(id.UserAgent)
	c.Region, c.Zone, c.SampleRate = shorten(id.Region), shorten(id.Zone), int(id.SampleRate)
}

func (c *conn) grant(id *identification) features {
	const defaultBufferSize, defaultBufferTimeout = 16 << 10, 250
	o := &c.front.options
	granted := features{
		MaxRdyCount: o.MaxRdyCount, Version: protocolVersion, AuthRequired: o.needsAuth(),
		MaxMsgTimeout: o.MaxMsgTimeout.Milliseconds(), MsgTimeout: cmp.Or(c.msgTimeout, o.MsgTimeout).Milliseconds(),
		TLS: id.TLS && o.TLS != nil, Snappy: id.Snappy && !o.NoSnappy, Deflate: id.Deflate && !o.NoDeflate,
		DeflateLevel: defaultDeflateLevel, MaxDeflateLevel: o.MaxDeflateLevel, SampleRate: id.SampleRate,
		// Messages are never held back, so these two are only echoed.
		OutputBufferSize:    cmp.Or(id.OutputBufferSize, defaultBufferSize),
		OutputBufferTimeout: max(cmp.Or(id.OutputBufferTimeout, defaultBufferTimeout), 0),
	}
	if id.OutputBufferSize < 0 {
		granted.OutputBufferSize, granted.OutputBufferTimeout = 1, 0
	}
	if granted.Deflate && id.DeflateLevel > 0 {
		granted.DeflateLevel = id.DeflateLevel
	}
	granted.DeflateLevel = min(granted.DeflateLevel, o.MaxDeflateLevel)
	return granted
}

func (c *conn) upgrade(granted *features) error {
	if granted.TLS {
		if err := c.startTLS(); err != nil {
			return err
		}
	}
	var plain io.ReadWriter = c.socket
	if c.secure != nil {
		plain = c.secure
	}
	switch {
	case granted.Snappy:
		writer := s2.NewWriter(plain, s2.WriterSnappyCompat(), s2.WriterConcurrency(1), s2.WriterFlushOnWrite())
		return c.switchTo(s2.NewReader(plain, s2.ReaderMaxBlockSize(snappyBlockSize)), writer, func() { c.Snappy = true })
	case granted.Deflate:
		writer := deflateStream{plain, granted.DeflateLevel}
		return c.switchTo(flate.NewReader(plain), writer, func() { c.Deflate = true })
	}
	return nil
}

func (c *conn) startTLS() error {
	secure := tls.Server(c.socket, c.front.options.TLS)
	if err := c.socket.SetDeadline(time.Now().Add(handshakeTimeout)); err != nil {
		return err
	}
	if err := secure.HandshakeContext(c.front.closing); err != nil {
		return refuse("E_IDENTIFY_FAILED", "IDENTIFY failed %v", err)
	}
	c.secure = secure
	return c.switchTo(secure, secure, func() { c.recordTLS(new(secure.ConnectionState())) })
}

// switchTo changes the streams, lets record write that in the profile, and confirms.
func (c *conn) switchTo(reader io.Reader, writer io.Writer, record func()) error {
	c.in.source = reader
	c.out.mu.Lock()
	c.out.stream = writer
	c.out.mu.Unlock()
	c.mu.Lock()
	record()
	c.mu.Unlock()
	return c.respond("OK")
}

func (c *conn) respondJSON(reply any) error {
	encoded, err := json.Marshal(reply)
	if err != nil {
		return err
	}
	return c.respond(string(encoded))
}
