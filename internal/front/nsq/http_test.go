package nsq

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestHTTPTranscript(t *testing.T) {
	inBubble(t, smallLimits, func(r *rig) {
		for _, step := range []struct{ call, body, want string }{
			{"GET /ping", "", "200 OK"},
			{"GET /ping/", "", "200 OK"},
			{"GET /config/", "", "404 NOT_FOUND"},
			{"GET /nothing", "", "404 NOT_FOUND"},
			{"GET /pub?topic=t", "", "405 METHOD_NOT_ALLOWED"},
			{"POST /pub?topic=%zz", "x", "400 INVALID_REQUEST"},
			{"POST /pub", strings.Repeat("x", 101), "413 MSG_TOO_BIG"},
			{"POST /pub", "", "400 MSG_EMPTY"},
			{"POST /pub", "x", "400 MISSING_ARG_TOPIC"},
			{"POST /pub?topic=a:b", "x", "400 INVALID_TOPIC"},
			{"POST /pub?topic=t&defer=3600001", "x", "400 INVALID_DEFER"},
			{"POST /pub?topic=t&defer=-1", "x", "400 INVALID_DEFER"},
			{"POST /mpub?topic=t", strings.Repeat("x\n", 501), "413 BODY_TOO_BIG"},
			{"POST /mpub?topic=t", "a\n" + strings.Repeat("x", 101), "413 MSG_TOO_BIG"},
			{"POST /mpub?topic=t&binary=true", "", "413 BAD_BODY"},
			{"POST /mpub?topic=t&binary=true", list(), "413 BAD_BODY"},
			{"POST /mpub?topic=t&binary=true", list("a", ""), "413 BAD_MESSAGE"},
			{"POST /mpub?topic=t&binary", number(2) + sized("a"), "413 BAD_MESSAGE"},

			{"GET /lookup", "", "400 MISSING_ARG_TOPIC"},
			{"GET /lookup?topic=t", "", "404 TOPIC_NOT_FOUND"},
			{"GET /topics", "", `200 {"topics":[]}`},
			{"GET /channels?topic=t", "", `200 {"channels":[]}`},
			{"POST /topic/delete?topic=t", "", "404 TOPIC_NOT_FOUND"},
			{"POST /topic/pause?topic=t", "", "404 TOPIC_NOT_FOUND"},
			{"POST /topic/delete?topic=t%24", "", "404 TOPIC_NOT_FOUND"},
			{"POST /topic/unpause?topic=", "", "404 TOPIC_NOT_FOUND"},
			{"POST /topic/empty?topic=t%24", "", "400 INVALID_TOPIC"},
			{"POST /topic/create?topic=t%24", "", "400 INVALID_TOPIC"},
			{"POST /channel/create?topic=t&channel=c", "", "404 TOPIC_NOT_FOUND"},
			{"POST /channel/pause?topic=t&channel=c", "", "404 TOPIC_NOT_FOUND"},
			{"POST /topic/create?topic=t", "", "200"},
			{"POST /topic/create?topic=t", "", "200"},
			{"POST /topic/create?topic=t2", "", "200"},
			{"POST /channel/create?topic=t", "", "400 MISSING_ARG_CHANNEL"},
			{"POST /channel/create?topic=t&channel=", "", "400 INVALID_ARG_CHANNEL"},
			{"POST /channel/create?topic=&channel=c", "", "400 INVALID_ARG_TOPIC"},
			{"POST /channel/delete?topic=t&channel=c", "", "404 CHANNEL_NOT_FOUND"},
			{"POST /channel/create?topic=t&channel=c", "", "200"},
			{"GET /topics", "", `200 {"topics":["t","t2"]}`},
			{"GET /channels?topic=t", "", `200 {"channels":["c"]}`},

			{"GET /config/max_msg_size", "", "200 100"},
			{"GET /config/nsqlookupd_tcp_addresses", "", "200 []"},
			{"GET /config/nothing", "", "400 INVALID_OPTION"},
			{"PUT /config/max_msg_size", "1", "400 INVALID_OPTION"},
			{"PUT /config/nsqlookupd_tcp_addresses", "", "413 INVALID_VALUE"},
			{"PUT /config/nsqlookupd_tcp_addresses", `["no port"]`, "400 INVALID_VALUE"},

			{"POST /pub?topic=t&defer=2000", "late", "200 OK"},
			{"POST /mpub?topic=t", "", "200 OK"},
			{"POST /mpub?topic=t&binary=false", "a\r\n\nb", "200 OK"},
		} {
			want := step.want
			if status, code, _ := strings.Cut(want, " "); status != "200" {
				want = status + ` {"message":"` + code + `"}`
			}
			if got := r.call(step.call, step.body); got != want {
				r.Errorf("%s: got %s, want %s", step.call, got, want)
			}
		}
		c := r.consumer("t:c", 5)
		c.message("a\r", 1)
		c.message("b", 1)
		c.messageAfter(2*time.Second, "late", 1)
	})
}

func TestABodyOfUnknownLengthIsBounded(t *testing.T) {
	r, recorder := newRig(t, smallLimits), httptest.NewRecorder()
	body := strings.NewReader(strings.Repeat("x", 1<<20))
	r.front.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "/pub?topic=t", io.MultiReader(body)))
	same(t, recorder.Body.String(), `{"message":"MSG_TOO_BIG"}`)
	same(t, recorder.Header().Get("X-NSQ-Content-Type"), "nsq; version=1.0")
	same(t, body.Len(), 1<<20-restingBuffer)
}

func TestStats(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		c := r.consumer("t:c", 1, `"hostname":"h\u001b","user_agent":"agent"`)
		r.dial().send(mpub("t", "a", "b", "c")+"DPUB t 9000\n"+sized("d")+pub("u", "e")).expect("OK", "OK", "OK")
		c.send("FIN "+c.message("a", 1)+"\n").message("b", 1)
		r.post("/channel/pause?topic=t&channel=c")
		synctest.Wait()

		const latency = `"e2e_processing_latency":{"count":0,"percentiles":null}`
		same(r, r.call("GET /stats?format=json&channel=c&include_clients=false&include_mem=0", ""),
			`200 {"version":"1.3.0","health":"OK","start_time":946684800,"topics":[{"topic_name":"t","channels":[{"channel_name":"c",`+
				`"depth":1,"backend_depth":1,"message_count":4,"paused":true,`+latency+`,"in_flight_count":1,"deferred_count":1,`+
				`"requeue_count":0,"timeout_count":0,"client_count":1,"clients":null}],`+
				`"depth":0,"backend_depth":0,"message_count":4,"paused":false,`+latency+`,"message_bytes":4}],"producers":null}`)
		holds(r, r.call("GET /stats?format=json&topic=t", ""), `"user_agent":"agent"`, `"heap_objects"`, `"pub_counts":[{"topic":"t","count":4}]`,
			`"state":3,"ready_count":1,"in_flight_count":1,"message_count":2,"finish_count":1,"requeue_count":0`)
		holds(r, r.call("GET /stats?format=json&topic=none", ""), `"topics":null`)
		holds(r, r.call("GET /stats?format=json&topic=t&channel=none", ""), `"topics":[]`)
		holds(r, strings.Join(strings.Fields(r.call("GET /stats", "")), " "), "nsqd v1.3.0", "Health: OK Memory: heap_objects",
			"*P [c ] depth: 1 be-depth: 1 inflt: 1 def: 1 re-q: 0 timeout: 0 msgs: 4 e2e%:",
			"[V2 h: agent ] state: 3 inflt: 1 rdy: 1 fin: 1 re-q: 0 msgs: 2 connected: 0s",
			"[u ] depth: 1 be-depth: 1 msgs: 1 e2e%:", "msgs: 5 topics: t=4,u=1")
	})
}

func TestLookupGivesAnAddressThatTheAskerCanReach(t *testing.T) {
	for _, test := range []struct{ tcp, http, broadcast, askedAs, want string }{
		{"0.0.0.0:4150", "0.0.0.0:4151", "", "queue:9151", `"queue","tcp_port":4150,"http_port":9151`},
		{"[::]:4150", "[::]:4151", "", "[::1]:4151", `"::1","tcp_port":4150,"http_port":4151`},
		{"127.0.0.1:4150", "127.0.0.1:4151", "", "localhost", `"localhost","tcp_port":4150,"http_port":4151`},
		{"127.0.0.2:4150", "127.0.0.1:4151", "", "localhost:4151", `"127.0.0.2","tcp_port":4150,"http_port":4151`},
		{"0.0.0.0:4150", "0.0.0.0:4151", "public", "queue:9151", `"public","tcp_port":4150,"http_port":4151`},
	} {
		r := newRig(t, Options{
			TCPAddress: netip.MustParseAddrPort(test.tcp), HTTPAddress: netip.MustParseAddrPort(test.http), BroadcastAddress: test.broadcast,
		})
		r.post("/topic/create?topic=t")
		for _, path := range []string{"/lookup?topic=t", "/nodes", "/info"} {
			holds(t, r.call("GET http://"+test.askedAs+path, ""), `"broadcast_address":`+test.want)
		}
	}
}

func TestATombstoneHidesTheNodeForAWhile(t *testing.T) {
	inBubble(t, Options{BroadcastAddress: "node", BroadcastTCPPort: 1, BroadcastHTTPPort: 2}, func(r *rig) {
		r.post("/topic/create?topic=t")
		r.post("/topic/tombstone?topic=t&node=other:2")
		holds(r, r.call("GET /nodes", ""), `"topics":["t"],"tombstones":[false]`)
		r.post("/topic/tombstone?topic=t&node=node:2")
		same(r, r.call("GET /lookup?topic=t", ""), `200 {"channels":[],"producers":[]}`)
		time.Sleep(tombstoneLifetime)
		holds(r, r.call("GET /lookup?topic=t", ""), `"broadcast_address":"node"`)
	})
}

func TestTheLogLevelCanBeChanged(t *testing.T) {
	var level slog.LevelVar
	r := newRig(t, Options{LogLevel: &level})
	same(t, r.call("GET /config/log_level", ""), "200 2")
	same(t, r.call("PUT /config/log_level", "DEBUG\r\n"), "200 1")
	same(t, r.call("PUT /config/log_level", "loud"), `400 {"message":"INVALID_VALUE"}`)
	same(t, level.Level(), slog.LevelDebug)
	same(t, r.call("PUT /config/log_level", "warn"), "200 3")
	same(t, level.Level(), slog.LevelWarn)
	same(t, r.call("PUT /config/log_level", "fatal"), "200 4")
	same(t, level.Level(), slog.LevelError)
}

// Only a broker that can still commit knows that a topic is missing: in a cluster another may lead by now.
func TestABrokerThatHasEndedCallsNoTopicMissing(t *testing.T) {
	r := newRig(t, smallLimits)
	_ = r.broker.Abandon() // the answer shows it
	if got := r.call("POST /channel/pause?topic=t&channel=c", ""); !strings.HasPrefix(got, "503") {
		t.Errorf("got %s", got)
	}
}
