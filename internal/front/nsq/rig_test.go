package nsq

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/broker/brokertest"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/vfs"
)

// A rig is a front on a disk in memory.
type rig struct {
	*testing.T
	disk   *vfs.Mem
	broker *broker.Broker
	front  *Front
	token  string // sent with HTTP requests
	// connect makes both ends of a connection.
	connect func() (ours, theirs net.Conn)
}

func newRig(t *testing.T, options Options) *rig {
	r := &rig{T: t, disk: vfs.NewMem(1), connect: net.Pipe}
	r.start(options)
	return r
}

// inBubble runs a test on a fake clock.
func inBubble(t *testing.T, options Options, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) { test(newRig(t, options)) })
}

func (r *rig) start(options Options) {
	r.broker = brokertest.Open(r, r.disk)
	front, err := New(r.broker, options)
	if err != nil {
		r.Fatal(err)
	}
	r.front = front
	r.Cleanup(front.Close)
}

// cutPower restarts the broker with only what it had synced.
func (r *rig) cutPower(options Options) {
	r.disk.Cut()
	_ = r.broker.Abandon() // its disk is gone
	r.front.Close()
	r.start(options)
}

func (r *rig) info(kind queue.Kind, name string) queue.Info {
	r.Helper()
	info, err := r.broker.Info(kind, name)
	if err != nil {
		r.Fatal(err)
	}
	return info
}

func (r *rig) configure(name string, change func(*queue.Settings)) {
	r.Helper()
	_, err := r.broker.Configure(queue.Queue, name, func(s *queue.Settings) error { change(s); return nil })
	if err != nil {
		r.Fatal(err)
	}
}

// call takes "METHOD /target", and returns "STATUS body".
func (r *rig) call(line, body string) string {
	method, target, _ := strings.Cut(line, " ")
	request, recorder := httptest.NewRequest(method, target, strings.NewReader(body)), httptest.NewRecorder()
	if r.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.token)
	}
	r.front.ServeHTTP(recorder, request)
	return strings.TrimSpace(fmt.Sprint(recorder.Code, " ", recorder.Body))
}

func (r *rig) post(target string) {
	r.Helper()
	same(r, r.call("POST "+target, ""), "200")
}

func same[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("no %q in\n%s", part, text)
		}
	}
}

func number(n int) string { return string(binary.BigEndian.AppendUint32(nil, uint32(n))) }

func sized(body string) string { return number(len(body)) + body }

func list(bodies ...string) string {
	var encoded strings.Builder
	encoded.WriteString(number(len(bodies)))
	for _, body := range bodies {
		encoded.WriteString(sized(body))
	}
	return encoded.String()
}

func pub(topic, body string) string { return "PUB " + topic + "\n" + sized(body) }

func mpub(topic string, bodies ...string) string {
	return "MPUB " + topic + "\n" + sized(list(bodies...))
}

func identify(fields string) string { return "IDENTIFY\n" + sized("{"+fields+"}") }

const closed = "(closed)"

type frame struct {
	kind uint32
	data string
}

func readFrame(from io.Reader) (frame, error) {
	var header struct{ Size, Kind uint32 }
	if err := binary.Read(from, binary.BigEndian, &header); err != nil {
		return frame{}, err
	}
	data := make([]byte, header.Size-numberSize)
	_, err := io.ReadFull(from, data)
	return frame{header.Kind, string(data)}, err
}

// A client reads frames as they come, and answers heartbeats unless it is mute.
type client struct {
	*rig
	socket net.Conn
	frames chan frame
}

func (r *rig) socket() net.Conn {
	ours, theirs := r.connect()
	go r.front.ServeConn(theirs)
	r.Cleanup(func() { _ = ours.Close() })
	return ours
}

func (r *rig) listen(mute bool) *client {
	c := &client{r, r.socket(), make(chan frame, 4096)}
	go func() {
		defer close(c.frames)
		for {
			f, err := readFrame(c.socket)
			switch {
			case err != nil:
				return
			case f.data == "_heartbeat_" && !mute:
				c.send("NOP\n")
			default:
				c.frames <- f
			}
		}
	}()
	return c
}

func (r *rig) dial() *client {
	c := r.listen(false)
	c.send(magic)
	return c
}

// consumer subscribes to a channel, given as TOPIC:CHANNEL.
func (r *rig) consumer(name string, ready int, identity ...string) *client {
	r.Helper()
	c := r.dial()
	for _, fields := range identity {
		c.send(identify(fields)).expect("OK")
	}
	c.send(fmt.Sprintf("SUB %s\nRDY %d\n", strings.Replace(name, ":", " ", 1), ready)).expect("OK")
	return c
}

func (r *rig) publish(topic string, bodies ...string) {
	r.Helper()
	same(r, r.call("POST /mpub?binary=true&topic="+strings.Replace(topic, "#", "%23", 1), list(bodies...)), "200 OK")
}

func (c *client) send(text string) *client {
	_, _ = io.WriteString(c.socket, text) // a refusal may close it first, which the frames show
	return c
}

func (c *client) next() frame {
	c.Helper()
	select {
	case f, open := <-c.frames:
		if !open {
			return frame{data: closed}
		}
		return f
	case <-time.After(2 * time.Hour):
		c.Fatal("no frame came")
		return frame{}
	}
}

// expect takes the data of responses and errors.
func (c *client) expect(replies ...string) {
	c.Helper()
	for _, data := range replies {
		want := frame{responseFrame, data}
		if strings.HasPrefix(data, "E_") {
			want.kind = errorFrame
		}
		same(c, c.next(), want)
	}
}

// message returns the id of the next frame, which must be that message.
func (c *client) message(body string, attempts int) string {
	c.Helper()
	f := c.next()
	if f.kind != messageFrame {
		c.Fatalf("got %q, want the message %q", f.data, body)
	}
	same(c, f.data[messageHeaderSize:], body)
	same(c, int(binary.BigEndian.Uint16([]byte(f.data[8:]))), attempts)
	return f.data[10:messageHeaderSize]
}

// messageAfter is message for one that has to come when it is due, not earlier.
func (c *client) messageAfter(due time.Duration, body string, attempts int) string {
	c.Helper()
	began := time.Now()
	id := c.message(body, attempts)
	if took := time.Since(began); took < due || took > due+50*time.Millisecond {
		c.Fatalf("%q came after %s, want %s", body, took, due)
	}
	return id
}

func (c *client) silence() {
	c.Helper()
	synctest.Wait()
	select {
	case f, open := <-c.frames:
		c.Fatalf("got %q (open: %v), want nothing", f.data, open)
	default:
	}
}
