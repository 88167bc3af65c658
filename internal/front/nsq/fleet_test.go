package nsq

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// A fakeLookupd is the other end of one registration.
type fakeLookupd struct {
	testing.TB
	socket net.Conn
	in     *bufio.Reader
}

func acceptRegistration(t testing.TB, l net.Listener, httpAddress string) *fakeLookupd {
	socket, err := l.Accept()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	_ = socket.SetDeadline(time.Now().Add(time.Minute))
	f := &fakeLookupd{t, socket, bufio.NewReader(socket)}
	line, _ := f.in.ReadString('\n')
	same(t, line, "  V1IDENTIFY\n")
	self, _ := f.in.ReadString('}')
	holds(t, self, `"broadcast_address":"node","tcp_port":1,"http_port":2,"version":"1.3.0"`)
	host, port, _ := net.SplitHostPort(httpAddress)
	_, _ = io.WriteString(socket, sized(fmt.Sprintf(`{"broadcast_address":%q,"http_port":%s}`, host, port)))
	return f
}

func (f *fakeLookupd) expect(commands ...string) {
	f.Helper()
	for len(commands) > 0 {
		line, _ := f.in.ReadString('\n')
		if line != "PING\n" {
			same(f, line, commands[0]+"\n")
			commands = commands[1:]
		}
		_, _ = io.WriteString(f.socket, sized("OK"))
	}
}

func TestRegistration(t *testing.T) {
	fleet := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.String() == "/channels?topic=new" {
			_, _ = io.WriteString(w, `{"channels":["elsewhere","tail#ephemeral","not a name"]}`)
		}
	}))
	defer fleet.Close()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	r := newRig(t, Options{BroadcastAddress: "node", BroadcastTCPPort: 1, BroadcastHTTPPort: 2, RequestTimeout: time.Minute})
	r.consumer("old:c", 0)
	addresses := fmt.Sprintf("[%q]", l.Addr())
	same(t, r.call("PUT /config/"+lookupdsOption, addresses), "200 "+addresses)
	peer := acceptRegistration(t, l, fleet.Listener.Addr().String())
	peer.expect("REGISTER old", "REGISTER old c")

	r.publish("new", "first")
	same(t, r.info(queue.Queue, "new:elsewhere").Ready, 1)
	peer.expect("REGISTER new", "REGISTER new elsewhere")
	r.post("/channel/delete?topic=old&channel=c")
	peer.expect("UNREGISTER old c")

	_ = peer.socket.Close()
	r.post("/topic/delete?topic=old")
	peer = acceptRegistration(t, l, fleet.Listener.Addr().String())
	peer.expect("REGISTER new", "REGISTER new elsewhere")

	same(t, r.call("PUT /config/"+lookupdsOption, "[]"), "200 []")
	if _, err := io.ReadAll(peer.in); err != nil && !strings.Contains(err.Error(), "reset") {
		t.Fatalf("the registration did not end: %v", err)
	}
}

func TestStatsd(t *testing.T) {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	_ = socket.SetDeadline(time.Now().Add(time.Minute))
	statsd := StatsdOptions{Address: socket.LocalAddr().String(), Prefix: "nsq.%s", Interval: 20 * time.Millisecond, PacketSize: 200, ExcludeEphemeral: true}
	r := newRig(t, Options{BroadcastAddress: "a.b", BroadcastHTTPPort: 2, Statsd: statsd})
	r.consumer("t:c", 0)
	r.consumer("t:tail#ephemeral", 0)
	await := func(line string) {
		for packet := make([]byte, 1000); ; {
			n, _, err := socket.ReadFrom(packet)
			text := string(packet[:n])
			if err != nil || n > statsd.PacketSize || strings.Contains(text, "ephemeral") {
				t.Fatalf("waiting for %s: %q, %v", line, text, err)
			}
			if strings.Contains(text, "nsq.a_b_2."+line) {
				return
			}
		}
	}
	await("mem.heap_objects:")
	r.publish("t", "a", "b")
	await("topic.t.channel.c.depth:2|g\n")
}

func TestStatsdCountersAreDifferences(t *testing.T) {
	r := report{before: map[string]uint64{"rose": 5, "made anew": 5}, totals: map[string]uint64{}}
	r.count("rose", 7)
	r.count("made anew", 1)
	r.count("new", 3)
	same(t, strings.Join(r.lines, ""), "rose:2|c\nmade anew:1|c\nnew:3|c\n")
}
