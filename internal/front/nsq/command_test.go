package nsq

import (
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/budget"
	"github.com/vowq/vowq/internal/queue"
)

var smallLimits = Options{MaxMsgSize: 100, MaxBodySize: 1000, MaxRdyCount: 50}

const (
	sub      = "SUB t c\n"
	unknown  = "0123456789abcdef"
	okSub    = "OK|"
	lastWord = "|" + closed
)

// transcripts are what a client sends after the magic, and the frames that it gets.
var transcripts = []struct{ send, get string }{
	{pub("t", "x") + "NOP\n" + "PUB t surplus\r\n" + sized("y"), "OK|OK"},
	{mpub("t", "a", "b") + "DPUB t 3600000\n" + sized("c") + "DPUB t 0\n" + sized("d"), "OK|OK|OK"},
	{"MPUB t\n" + number(1) + list("the outer size is not compared"), "OK"},
	{pub(".", "x") + pub(strings.Repeat("t", 54)+"#ephemeral", "x"), "OK|OK"},
	{"ASDF\n", "E_INVALID invalid command ASDF" + lastWord},
	{"pub t\n", "E_INVALID invalid command pub" + lastWord},
	{"\n", "E_INVALID invalid command " + lastWord},
	{pub("t", "x") + "ASDF\n" + pub("t", "y"), "OK|E_INVALID invalid command ASDF" + lastWord},
	{strings.Repeat("x", maxLineLength), closed},

	{"PUB\n", "E_INVALID PUB insufficient number of parameters" + lastWord},
	{pub("", "x"), `E_BAD_TOPIC PUB topic name "" is not valid` + lastWord},
	{pub("a:b", "x"), `E_BAD_TOPIC PUB topic name "a:b" is not valid` + lastWord},
	{pub("#ephemeral", "x"), `E_BAD_TOPIC PUB topic name "#ephemeral" is not valid` + lastWord},
	{pub(strings.Repeat("t", 65), "x"), `E_BAD_TOPIC PUB topic name "` + strings.Repeat("t", 65) + `" is not valid` + lastWord},
	{pub("t", ""), "E_BAD_MESSAGE PUB invalid message body size 0" + lastWord},
	{"PUB t\n" + number(-1), "E_BAD_MESSAGE PUB invalid message body size -1" + lastWord},
	{pub("t", strings.Repeat("x", 100)) + "PUB t\n" + number(105), "OK|E_BAD_MESSAGE PUB message too big 105 > 100" + lastWord},

	{"MPUB t\n" + number(0), "E_BAD_BODY MPUB invalid body size 0" + lastWord},
	{"MPUB t\n" + number(1148), "E_BAD_BODY MPUB body too big 1148 > 1000" + lastWord},
	{mpub("t"), "E_BAD_BODY MPUB invalid message count 0" + lastWord},
	{"MPUB t\n" + sized(number(200)), "E_BAD_BODY MPUB invalid message count 200" + lastWord},
	{mpub("t", "a", "b", "c", "d", "e", ""), "E_BAD_MESSAGE MPUB invalid message(5) body size 0" + lastWord},
	{mpub("t", "a", strings.Repeat("x", 101)), "E_BAD_MESSAGE MPUB message too big 101 > 100" + lastWord},
	{"MPUB t\n" + number(1) + number(11) + strings.Repeat(sized(strings.Repeat("x", 100)), 11), "E_BAD_BODY MPUB body too big 1044 > 1000" + lastWord},

	{"DPUB t\n", "E_INVALID DPUB insufficient number of parameters" + lastWord},
	{"DPUB t -1\n", "E_INVALID DPUB could not parse timeout -1" + lastWord},
	{"DPUB t 3600100\n", "E_INVALID DPUB timeout 3600100 out of range 0-3600000" + lastWord},
	{"DPUB t 18446744073709551617\n", "E_INVALID DPUB timeout 9223372036854 out of range 0-3600000" + lastWord},

	{"SUB t\n", "E_INVALID SUB insufficient number of parameters" + lastWord},
	{"SUB t$ c\n", `E_BAD_TOPIC SUB topic name "t$" is not valid` + lastWord},
	{"SUB t c$\n", `E_BAD_CHANNEL SUB channel name "c$" is not valid` + lastWord},
	{sub + sub, okSub + "E_INVALID cannot SUB in current state" + lastWord},
	{identify(`"heartbeat_interval":-1`) + sub, "OK|E_INVALID cannot SUB with heartbeats disabled" + lastWord},
	{"RDY 1\n", "E_INVALID cannot RDY in current state" + lastWord},
	{sub + "RDY 50\nRDY\nRDY 51\n", okSub + "E_INVALID RDY count 51 out of range 0-50" + lastWord},
	{sub + "RDY 1.5\n", okSub + "E_INVALID RDY could not parse count 1.5" + lastWord},
	{"CLS\n", "E_INVALID cannot CLS in current state" + lastWord},
	{sub + "CLS\nRDY 999\n" + pub("t", "x"), okSub + "CLOSE_WAIT|OK"},
	{sub + "CLS\nCLS\n", okSub + "CLOSE_WAIT|E_INVALID cannot CLS in current state" + lastWord},

	{"FIN " + unknown + "\n", "E_INVALID cannot FIN in current state" + lastWord},
	{sub + "FIN\n", okSub + "E_INVALID FIN insufficient number of params" + lastWord},
	{sub + "FIN short\n", okSub + "E_INVALID invalid message ID" + lastWord},
	{sub + "REQ " + unknown + "\n", okSub + "E_INVALID REQ insufficient number of params" + lastWord},
	{sub + "REQ " + unknown + " soon\n", okSub + "E_INVALID REQ could not parse timeout soon" + lastWord},
	{sub + pub("u", "x") + "FIN " + unknown + "\n" + pub("u", "y"), okSub + "OK|E_FIN_FAILED FIN " + unknown + " failed ID not in flight|OK"},
	{sub + "REQ " + unknown + " 0\n", okSub + "E_REQ_FAILED REQ " + unknown + " failed ID not in flight"},
	{sub + "TOUCH not-hexadecimal!\n", okSub + "E_TOUCH_FAILED TOUCH not-hexadecimal! failed ID not in flight"},

	{identify(`"short_id":"x","msg_timeout":null`) + identify(""), "OK|OK"},
	{sub + identify(""), okSub + "E_INVALID cannot IDENTIFY in current state" + lastWord},
	{"IDENTIFY\n" + number(0), "E_BAD_BODY IDENTIFY invalid body size 0" + lastWord},
	{"IDENTIFY\n" + number(1<<30), "E_BAD_BODY IDENTIFY body too big 1073741824 > 1000" + lastWord},
	{"IDENTIFY\n" + sized("{"), "E_BAD_BODY IDENTIFY failed to decode JSON body" + lastWord},
	{identify(`"heartbeat_interval":100`), "E_BAD_BODY IDENTIFY heartbeat interval (100) is invalid" + lastWord},
	{identify(`"output_buffer_size":63`), "E_BAD_BODY IDENTIFY output buffer size (63) is invalid" + lastWord},
	{identify(`"output_buffer_timeout":30001`), "E_BAD_BODY IDENTIFY output buffer timeout (30001) is invalid" + lastWord},
	{identify(`"sample_rate":100`), "E_BAD_BODY IDENTIFY sample rate (100) is invalid" + lastWord},
	{identify(`"msg_timeout":-1`), "E_BAD_BODY IDENTIFY msg timeout (-1) is invalid" + lastWord},
	{identify(`"feature_negotiation":true,"snappy":true,"deflate":true`), "E_IDENTIFY_FAILED cannot enable both deflate and snappy compression" + lastWord},
	{
		identify(`"feature_negotiation":true,"tls_v1":true,"output_buffer_size":-1`),
		`{"max_rdy_count":50,"version":"1.3.0","max_msg_timeout":900000,"msg_timeout":60000,"tls_v1":false,"deflate":false,"deflate_level":6,` +
			`"max_deflate_level":6,"snappy":false,"sample_rate":0,"auth_required":false,"output_buffer_size":1,"output_buffer_timeout":0}`,
	},
	{"AUTH\n" + sized("secret"), "E_AUTH_DISABLED AUTH disabled" + lastWord},
	{"AUTH secret\n", "E_INVALID AUTH invalid number of parameters" + lastWord},
}

func TestTranscripts(t *testing.T) {
	for _, transcript := range transcripts {
		for name, size := range map[string]int{"at once": len(transcript.send), "byte by byte": 1} {
			t.Run(transcript.get+"/"+name, func(t *testing.T) {
				inBubble(t, smallLimits, func(r *rig) {
					c := r.dial()
					for rest := transcript.send; rest != ""; rest = rest[size:] {
						c.send(rest[:size])
					}
					c.expect(strings.Split(transcript.get, "|")...)
					if !strings.HasSuffix(transcript.get, closed) {
						c.silence()
					}
				})
			})
		}
	}
}

func TestWrongMagic(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) { r.listen(false).send("GET / HTTP/1.1\r\n").expect("E_BAD_PROTOCOL", closed) })
}

func TestHeartbeats(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		c := r.listen(true).send(magic + identify(`"heartbeat_interval":1000`))
		c.expect("OK")
		began := time.Now()
		c.expect("_heartbeat_")
		same(r, time.Since(began), time.Second)
		time.Sleep(time.Second / 2)
		c.send("NOP\n").expect("_heartbeat_", "_heartbeat_", closed)
		same(r, time.Since(began), 3500*time.Millisecond)
	})
}

func TestACommandThatTricklesIsCutOff(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		c := r.dial().send(identify(`"heartbeat_interval":-1`))
		c.expect("OK")
		time.Sleep(time.Hour)
		c.silence()
		c.send("PUB t\n" + number(1000))
		for range 6 {
			time.Sleep(11 * time.Second)
			c.send("x")
		}
		began := time.Now()
		c.expect(closed)
		same(r, time.Since(began), 0)
	})
}

func FuzzCommands(f *testing.F) {
	for _, transcript := range transcripts {
		f.Add([]byte(transcript.send))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		options := smallLimits
		options.Budget = &budget.Budget{Limit: 1 << 20}
		inBubble(t, options, func(r *rig) {
			socket := r.socket()
			answered := make(chan int64)
			go func() {
				n, _ := io.Copy(io.Discard, socket)
				answered <- n
			}()
			_, _ = socket.Write(append([]byte(magic), stream...)) // it may be refused halfway
			synctest.Wait()
			r.front.Close()
			topics, err := r.broker.List(queue.Topic, "", "", 10)
			if n := <-answered; err != nil || n == 0 && len(topics) > 0 {
				t.Fatalf("%d topics were made with %d bytes of answers: %v", len(topics), n, err)
			}
			same(r, options.Budget.Used(), 0)
		})
	})
}

// halfClosed is the socket of a client that has said all it will, and still reads.
type halfClosed struct {
	net.Conn
	said io.Reader
}

func (h halfClosed) Read(p []byte) (int, error) { return h.said.Read(p) }

func TestACommandThatIsCutShortIsRefused(t *testing.T) {
	r := newRig(t, Options{})
	for said, want := range map[string]string{
		"PUB t\n\x00":                  "E_BAD_MESSAGE PUB failed to read message body size",
		"DPUB t 1\n" + number(2) + "x": "E_BAD_MESSAGE DPUB failed to read message body",
		"MPUB t\n":                     "E_BAD_BODY MPUB failed to read body size",
		"MPUB t\n" + number(9):         "E_BAD_BODY MPUB failed to read message count",
		"MPUB t\n" + number(9) + number(2) + sized("x"): "E_BAD_MESSAGE MPUB failed to read message body",
		"IDENTIFY\n":         "E_BAD_BODY IDENTIFY failed to read body size",
		"AUTH\n" + number(1): "E_BAD_BODY AUTH failed to read body",
	} {
		ours, theirs := net.Pipe()
		go r.front.ServeConn(halfClosed{theirs, strings.NewReader(magic + said)})
		if got, err := readFrame(ours); got != (frame{errorFrame, want}) {
			t.Errorf("%q: got %q and %v, want %s", said, got.data, err, want)
		}
	}
	same(t, r.call("GET /topics", ""), `200 {"topics":[]}`)
}
