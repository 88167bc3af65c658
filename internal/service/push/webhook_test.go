package push

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

var secret, otherSecret = "whsec_" + strings.Repeat("A", 32), "whsec_" + strings.Repeat("B", 32)

func TestARequestCarriesTheMessageAndKeepsItsIDThroughAttempts(t *testing.T) {
	settings := queue.Settings{
		PushURL: "http://ann:sesame@example.com/hook?a=1", PushSecret: secret + " " + otherSecret,
		PushHeaders: map[string]string{"x-token": "t", "Content-Type": "text/plain"},
	}
	withRig(t, settings, func(r *rig) {
		r.handle(answer(500))
		id := r.send(queue.Message{Body: []byte("\x00\xff"), Key: "order-7", Group: "acme", Attributes: []queue.Attribute{{Name: "content-type", Value: []byte("image/png")}}})[0].ID
		r.pass(time.Millisecond)
		r.handle(nil)
		r.pass(time.Second)
		r.send(queue.Message{})
		all := r.requests()
		if len(all) != 3 {
			r.Fatalf("%d requests", len(all))
		}
		for i, s := range all[:2] {
			user, password, _ := s.BasicAuth()
			h := s.Header.Get
			equal(r, "request", fmt.Sprintln(s.Method, s.Host, s.URL, s.body, user, password, h("X-Token"), h("Content-Type"), h("Idempotency-Key"), h("Vowq-Group"), h("Webhook-Id"), h("Vowq-Attempts")),
				fmt.Sprintln("POST example.com /hook?a=1 \x00\xff ann sesame t image/png order-7 acme", id, i+1))
			equal(r, "timestamp", h("Webhook-Timestamp"), fmt.Sprint(s.at.Unix()))
			equal(r, "signatures", strings.Count(h("Webhook-Signature"), "v1,"), 2)
		}
		equal(r, "key of a message without one", all[2].Header.Get("Idempotency-Key"), all[2].Header.Get("Webhook-Id"))
		equal(r, "its type", all[2].Header.Get("Content-Type"), "text/plain")
		info := r.info()
		equal(r, "counts", fmt.Sprint(info.Deleted, info.PushRequests, info.PushFailures, info.FailingEndpoints), "2 3 1 0")
	})
}

func TestARequestTellsTheLastAttemptAndAReplay(t *testing.T) {
	withRig(t, queue.Settings{PushURL: hook}, func(r *rig) {
		r.create("dead", queue.Settings{})
		r.configure(func(s *queue.Settings) { s.DeadLetter, s.MaxAttempts = "dead", 3 })
		r.send(new(queue.Message).CopyForReplay(7))
		h := r.requests()[0].Header.Get
		equal(r, "headers", h("Vowq-Max-Attempts")+" "+h("Vowq-Replay-Of"), "3 "+queue.ID(7).String())
	})
}

func TestAMessageCannotAddAHeader(t *testing.T) {
	const text = "a\r\nX-Added: 1"
	withRig(t, queue.Settings{PushURL: hook}, func(r *rig) {
		r.send(queue.Message{Key: text, Group: text, Attributes: []queue.Attribute{{Name: "Content-Type", Value: []byte(text)}, {Name: "X-Added", Value: []byte("1")}}})
		h := r.requests()[0].Header.Get
		equal(r, "headers", fmt.Sprint([]string{h("X-Added"), h("Content-Type"), h("Idempotency-Key")}), "[ application/octet-stream a%0D%0AX-Added:%201]")
		equal(r, "deleted", r.info().Deleted, 1)
	})
}

func TestAGroupWithItsOwnURLInheritsNoSecrets(t *testing.T) {
	withRig(t, queue.Settings{PushURL: hook, PushSecret: secret, PushHeaders: map[string]string{"X-Token": "t"}}, func(r *rig) {
		r.ownURL("bare")
		r.override("signed", queue.GroupOverride{PushURL: "http://example.com/signed", PushSecret: otherSecret + " " + otherSecret})
		r.override("shared", queue.GroupOverride{PushSecret: otherSecret + " " + otherSecret})
		want := map[string]string{"bare": "/bare  0", "signed": "/signed  2", "shared": "/hook t 2", "other": "/hook t 1", "": "/hook t 1"}
		for group := range want {
			r.send(queue.Message{Group: group})
		}
		equal(r, "requests", len(r.requests()), len(want))
		for _, s := range r.requests() {
			h := s.Header.Get
			equal(r, h("Vowq-Group"), fmt.Sprintf("%s %s %d", s.URL, h("X-Token"), strings.Count(h("Webhook-Signature"), "v1,")), want[h("Vowq-Group")])
		}
	})
}

func TestWhatAnAnswerMeans(t *testing.T) {
	const again = "1 attempt, 0 deleted, 0 rejected: "
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"204":               {answer(204), "0 attempt, 1 deleted, 0 rejected: "},
		"200 with a reject": {answer(200, "Vowq-Reject", "true"), "0 attempt, 1 deleted, 0 rejected: "},
		"reject":            {answer(422, "Vowq-Reject", "True"), "0 attempt, 0 deleted, 1 rejected: "},
		"no reject":         {answer(422, "Vowq-Reject", "false"), again + "422 Unprocessable Entity"},
		"redirect":          {answer(307, "Location", "/elsewhere"), again + "307 Temporary Redirect"},
		"429 alone":         {answer(429), again + "429 Too Many Requests"},
		"503, soon":         {answer(503, "Retry-After", "soon"), again + "503 Service Unavailable"},
		"500, in a minute":  {answer(500, "Retry-After", "60"), again + "500 Internal Server Error"},
		"101":               {answer(101, "Connection", "Upgrade", "Upgrade", "x"), again + "101 Switching Protocols"},
		"too late":          {hang, again + "no answer within 2s"},
		"text": {func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "\r\nout of\x1bpaper\r\nsecond line", http.StatusInternalServerError)
		}, again + "500 Internal Server Error: out of paper"},
		"crash":           {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, again + "no valid answer: EOF"},
		"200 without end": {func(w http.ResponseWriter, _ *http.Request) { flood(w) }, "0 attempt, 1 deleted, 0 rejected: "},
		"500 without end": {func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusInternalServerError)
			flood(w)
		}, again + "500 Internal Server Error: " + strings.Repeat("x", maxLine)},
		"trickling body":    {trickle("HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n"), "0 attempt, 1 deleted, 0 rejected: "},
		"trickling headers": {trickle("HTTP/1.1 200 OK\r\nX-Long: "), again + "no answer within 2s"},
		"headers without end": {func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nX-Long: ")
			flood(conn)
		}, again + "no valid answer: net/http: HTTP/1.x transport connection broken: net/http: server response headers exceeded"},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, queue.Settings{PushURL: hook, PushTimeout: 2 * time.Second, Backoff: time.Hour}, func(r *rig) {
				r.handle(c.handler)
				r.send(queue.Message{})
				r.pass(3 * time.Second)
				info, lastError := r.info(), ""
				for _, m := range r.waiting("q") {
					lastError = m.LastError
				}
				got := fmt.Sprintf("%d attempt, %d deleted, %d rejected: %s", r.attemptsSpent(), info.Deleted, info.Rejected, lastError)
				if !strings.HasPrefix(got, c.want) || len(lastError) > 600 {
					r.Errorf("got %q, want %q", got, c.want)
				}
				equal(r, "requests", len(r.requests()), 1)
				equal(r, "slots in use", info.PushInFlight, 0)
			})
		})
	}
}

func flood(w io.Writer) {
	for err := error(nil); err == nil; {
		_, err = io.WriteString(w, strings.Repeat("x", 4096))
	}
}

func trickle(start string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		for text := start; err == nil; text = "x" {
			_, err = io.WriteString(conn, text)
			time.Sleep(100 * time.Millisecond)
		}
	}
}

func TestAMessageThatCrashesTheServerIsNotRepeatedOnEveryConnection(t *testing.T) {
	withRig(t, queue.Settings{PushURL: hook, Backoff: time.Hour}, func(r *rig) {
		r.handle(func(http.ResponseWriter, *http.Request) { time.Sleep(time.Second) })
		r.send(messages(20, "")...)
		r.pass(2 * time.Second)
		r.handle(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		r.send(messages(1, "")...)
		equal(r, "requests", len(r.requests()), 20+2)
		equal(r, "attempts", r.only("q").Attempts, 1)
	})
}

func TestSecretsStayOutOfErrorsTriesAndLogs(t *testing.T) {
	settings := queue.Settings{
		PushURL: "http://SECRET1:SECRET2@example.com/hook?token=SECRET%203&SECRET4", PushSecret: secret,
		PushHeaders: map[string]string{"X-Token": "Bearer SECRET5"}, History: time.Hour, Backoff: time.Second, MaxBackoff: time.Second,
	}
	withRig(t, settings, func(r *rig) {
		r.handle(func(w http.ResponseWriter, request *http.Request) {
			user, password, _ := request.BasicAuth()
			echo := fmt.Sprint([]any{"echo", request.URL, request.URL.Query(), user, password, request.Header["Authorization"], request.Header.Get("X-Token")[7:], secret})
			switch request.Header.Get("Vowq-Attempts") {
			case "1":
				http.Error(w, echo, http.StatusNotFound)
			default:
				conn, _, _ := http.NewResponseController(w).Hijack()
				fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\n%s\r\n\r\n", strings.ReplaceAll(echo, ":", ""))
				r.locked(func() { r.down = true })
				conn.Close()
			}
		})
		r.send(messages(1, "")...)
		r.pass(3 * time.Second)
		r.stop(0)
		shown := fmt.Sprintf("%+v %+v %s", r.only("q"), r.info().Push.Endpoint, &r.log)
		if strings.Contains(shown, "SECRET") || strings.Contains(shown, "U0VDUkVU") || strings.Contains(shown, secret) {
			r.Errorf("a secret is in %s", shown)
		}
		if strings.Count(shown, "echo") != 2 || !strings.Contains(shown, "connection refused") || !strings.Contains(shown, "a push failed") {
			r.Errorf("an error is missing from %s", shown)
		}
	})
}

type lenient struct{}

func (lenient) Request(r *queue.PushRequest, header http.Header) ([]byte, error) {
	header.Set("X-Note", r.Notes["note"])
	return append([]byte("wrapped "), r.Body...), nil
}

func (lenient) Judge(result *queue.PushResult, answer *http.Response) {
	if result.Wait = time.Minute; answer != nil && answer.StatusCode == http.StatusNotFound {
		result.Verdict = queue.PushDone
	}
}

func TestAnotherProtocolMakesTheRequestAndJudgesTheAnswer(t *testing.T) {
	withRig(t, queue.Settings{PushURL: hook, Notes: map[string]string{"note": "n"}}, func(r *rig) {
		r.stop(0)
		r.options.ProtocolOf = func(*queue.PushRequest) Protocol { return lenient{} }
		r.startService()
		r.handle(answer(410))
		r.send(messages(1, "")...)
		r.pass(59 * time.Second)
		r.handle(answer(404))
		equal(r, "requests before the wait ends", len(r.requests()), 1)
		r.pass(time.Second)
		s := r.requests()[1]
		equal(r, "request", fmt.Sprint([]string{s.body, s.Header.Get("X-Note"), s.Header.Get("Webhook-Id")}), "[wrapped m n ]")
		equal(r, "deleted", r.info().Deleted, 1)
	})
}

func FuzzAnEndpointsText(f *testing.F) {
	f.Add("bad token sesame\nmore", "120")
	f.Add("\xff\x00", "Sun, 06 Nov 1994 08:49:37 GMT")
	f.Add("sesesamesame", "99999999999999999999")
	f.Fuzz(func(t *testing.T, text, wait string) {
		line := firstLine(text, &queue.PushRequest{URL: hook + "?t=sesame"})
		if len(line) > maxLine || strings.ContainsAny(line, "\r\n\x00") || strings.Contains(line, "sesame") {
			t.Errorf("%q became %q", text, line)
		}
		if d, given := retryAfter(wait, time.Unix(0, 0)); given && d < 0 && strings.Trim(wait, "0123456789") == "" {
			t.Errorf("%q became %s", wait, d)
		}
	})
}
