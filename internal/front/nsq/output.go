package nsq

import (
	"bytes"
	"cmp"
	"io"
	"net"
	"sync"
	"time"

	"github.com/klauspost/compress/flate"

	"github.com/vowq/vowq/internal/poll"
)

const defaultHeartbeat = 30 * time.Second

// An output is the writing half of a connection. Its reader, its pump and its
// heartbeat timer share it.
type output struct {
	socket net.Conn

	mu        sync.Mutex
	leaving   pinnedBytes
	stream    io.Writer     // the socket, or TLS and compression over it
	heartbeat time.Duration // zero while there are none
	timer     *time.Timer
	detached  bool   // the stream is a poll.Socket
	unsent    []byte // what that socket had no room for
}

// write sends whole frames. A peer that does not take them within a heartbeat
// interval is cut off.
func (o *output) write(frames []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.writeLocked(frames)
}

func (o *output) writeLocked(frames []byte) error {
	if o.detached {
		if len(o.unsent) == 0 {
			n, _ := o.stream.Write(frames) // after a failure, attach fails too
			frames = frames[n:]
		}
		o.unsent = append(o.unsent, frames...)
		return nil
	}
	err := o.socket.SetWriteDeadline(time.Now().Add(cmp.Or(o.heartbeat, defaultHeartbeat)))
	if err == nil {
		o.leaving.set(len(frames))
		_, err = o.stream.Write(frames)
		o.leaving.set(0)
	}
	if err != nil {
		_ = o.socket.Close() // half a frame may be out, so nothing may follow
	}
	return err
}

// detach makes writes return at once, until attach.
func (o *output) detach(tcp *poll.Conn) (_ poll.Socket, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	socket, err := tcp.Detach()
	if o.detached = err == nil; o.detached {
		o.stream = socket
	}
	return socket, o.detached
}

// isBehind reports whether frames are waiting for attach.
func (o *output) isBehind() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.unsent) > 0
}

func (o *output) attach(tcp *poll.Conn, socket poll.Socket) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	tcp.Attach(socket)
	unsent := o.unsent
	if o.stream, o.detached, o.unsent = tcp, false, nil; len(unsent) == 0 {
		return nil
	}
	return o.writeLocked(unsent)
}

// beatEvery starts the heartbeats anew, or with zero stops them.
func (o *output) beatEvery(interval time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.timer != nil {
		o.timer.Stop()
	}
	if o.heartbeat = interval; interval > 0 {
		o.timer = time.AfterFunc(interval, o.beat)
	}
}

func (o *output) beat() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.heartbeat > 0 && o.writeLocked(appendFrame(nil, responseFrame, "_heartbeat_")) == nil {
		o.timer.Reset(o.heartbeat)
	}
}

// A deflater is the compressor of one write. A compressor takes about a
// megabyte, so connections borrow it and share no history between writes.
type deflater struct {
	compressor *flate.Writer
	compressed bytes.Buffer
}

var deflaters [flate.BestCompression + 1]sync.Pool // by level

// A deflateStream writes raw deflate with a sync flush after each write.
type deflateStream struct {
	to    io.Writer
	level int
}

func (s deflateStream) Write(frames []byte) (_ int, err error) {
	d, ok := deflaters[s.level].Get().(*deflater)
	if !ok {
		d = new(deflater)
		if d.compressor, err = flate.NewWriter(nil, s.level); err != nil {
			return 0, err
		}
	}
	defer deflaters[s.level].Put(d)
	d.compressor.Reset(&d.compressed)
	_, _ = d.compressor.Write(frames) // a bytes.Buffer takes everything
	_ = d.compressor.Flush()
	defer d.compressed.Reset()
	if _, err := s.to.Write(d.compressed.Bytes()); err != nil {
		return 0, err
	}
	return len(frames), nil
}
