package push

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

const (
	// maxAnswer bounds an answer's headers, and what is read of its body.
	maxAnswer = 64 << 10
	// bodyWait is how long an answer's body is read. Its status has decided already.
	bodyWait = time.Second
	// settleTime is the end of a hold, which is kept for settling the message.
	settleTime = time.Second
)

// A Protocol says how a delivery becomes a request, and what an answer means.
// Its methods are called from many goroutines.
type Protocol interface {
	// Request returns the body to post, and adds to header, which has the queue's push_headers.
	// An error fails the attempt.
	Request(r *queue.PushRequest, header http.Header) (body []byte, err error)
	// Judge is given the result that is to be stored, and may change its Verdict, Wait
	// and GiveUp. With an answer, whose body is closed, the verdict so far is PushFailed.
	// Without one it says why there is none.
	Judge(result *queue.PushResult, answer *http.Response)
}

// attempt makes a request, if it still should be made.
func (s *service) attempt(j *job) queue.PushResult {
	untried := queue.PushResult{Request: j.PushRequest}
	if j.commit.Wait() != nil {
		return untried
	}
	switch sound, err := s.broker.ReadPush(j.PushRequest); {
	case err != nil: // the broker has logged it; a snooze would try again at once
		return queue.PushResult{Request: j.PushRequest, Verdict: queue.PushFailed, Error: "the broker cannot read the message"}
	case !sound:
		return untried
	}
	// If the disk has used up the hold's margin, the request gives way: nobody else may get the message during it.
	timeout := min(j.Timeout, time.Until(j.heldSince.Add(j.Timeout+queue.PushHoldMargin-settleTime)))
	if timeout <= 0 || s.isStopping() {
		return untried
	}
	protocol := s.protocolOf(j.PushRequest)
	result, answer := s.post(j.PushRequest, protocol, timeout) //nolint:bodyclose // post has closed it
	if result.Verdict == queue.PushUntried {
		return untried
	}
	if protocol.Judge(&result, answer); result.Verdict == queue.PushDone {
		return queue.PushResult{Request: j.PushRequest, Verdict: queue.PushDone}
	}
	result.Error, result.Detail = firstLine(result.Error, j.PushRequest), firstLine(result.Detail, j.PushRequest)
	s.logFailure(&result)
	return result
}

func (s *service) protocolOf(r *queue.PushRequest) Protocol {
	if s.options.ProtocolOf != nil {
		if protocol := s.options.ProtocolOf(r); protocol != nil {
			return protocol
		}
	}
	return webhook{}
}

// logFailure leaves out the URL, and the answer's text, which may quote the message.
func (s *service) logFailure(result *queue.PushResult) {
	r := result.Request
	if result.Verdict == queue.PushGone {
		s.logger.Warn("a push endpoint is gone, so its group or queue is paused", "queue", r.Queue, "group", r.Group)
	} else {
		s.logger.Debug("a push failed", "queue", r.Queue, "group", r.Group, "id", r.ID, "error", result.Error)
	}
}

// post returns an answer if there was one. The result's texts may still hold secrets.
func (s *service) post(r *queue.PushRequest, protocol Protocol, timeout time.Duration) (queue.PushResult, *http.Response) {
	result := queue.PushResult{Request: r, Verdict: queue.PushFailed}
	ctx, cancel := context.WithTimeout(s.requests, timeout)
	defer cancel()
	var connected atomic.Bool
	request, err := newRequest(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}), r, protocol)
	if err != nil {
		result.Error = err.Error()
		return result, nil
	}
	answer, err := s.transport.RoundTrip(request)
	switch {
	case err == nil:
		if result.Detail = readBody(answer, cancel); answer.StatusCode/100 != 2 {
			result.Error = fmt.Sprint(answer.StatusCode, " ", http.StatusText(answer.StatusCode))
		}
	case s.requests.Err() != nil:
		result.Verdict = queue.PushUntried
	case !connected.Load() && ctx.Err() != nil:
		result.Verdict, result.Error = queue.PushUnreached, fmt.Sprint("no connection within ", timeout.Round(time.Millisecond))
	case !connected.Load():
		result.Verdict, result.Error = queue.PushUnreached, "no connection: "+err.Error()
	case ctx.Err() != nil:
		result.Verdict, result.Error = queue.PushTimedOut, fmt.Sprint("no answer within ", timeout.Round(time.Millisecond))
	default: // the error may quote what the endpoint sent
		result.Error, result.Detail = "no valid answer", err.Error()
	}
	return result, answer
}

var errClosedTwice = errors.New("the endpoint closed the connection")

func newRequest(ctx context.Context, r *queue.PushRequest, protocol Protocol) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, http.NoBody)
	if err != nil {
		return nil, errors.New("push_url is not a URL") // err quotes it
	}
	request.Header["User-Agent"] = []string{"vowq"}
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	for name, value := range r.Headers {
		request.Header.Set(name, value)
	}
	body, err := protocol.Request(r, request.Header)
	if len(body) > 0 {
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		// A server may close an idle connection just as it is used, and then net/http takes
		// another. Left to itself it would repeat, on every one, a message that crashes the server.
		var repeated bool
		request.GetBody = func() (io.ReadCloser, error) {
			if repeated {
				return nil, errClosedTwice
			}
			repeated = true
			return io.NopCloser(bytes.NewReader(body)), nil
		}
	}
	return request, err
}

// readBody reads to the end if that comes soon, which lets the connection be used again.
func readBody(answer *http.Response, giveUp func()) string {
	defer answer.Body.Close()
	// After a 101 the body is the bare connection, which giveUp would not end.
	if answer.ContentLength == 0 || answer.StatusCode == http.StatusSwitchingProtocols {
		return ""
	}
	defer time.AfterFunc(bodyWait, giveUp).Stop()
	body := io.LimitReader(answer.Body, maxAnswer)
	if answer.StatusCode/100 == 2 {
		_, _ = io.Copy(io.Discard, body) // the status stands, however the body ends
		return ""
	}
	text, _ := io.ReadAll(body) // likewise
	return string(text)
}
