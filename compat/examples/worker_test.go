package examples

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

func job(kind, body string) object {
	return object{"body": body, "attributes": object{"vowq.kind": kind}}
}

func linkJob(url string) object { return job("check_link", fmt.Sprintf(`{"url": %q}`, url)) }

func TestEachJobEndsAsItShould(t *testing.T) {
	inEachLanguage(t, func(s *setup) {
		s.call(http.MethodPatch, object{"backoff": "1h"}, nil)
		site := s.serve(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/broken" {
				w.WriteHeader(http.StatusBadGateway)
			}
		})
		s.send(linkJob(site+"/broken"), job("check_link", "{"), job("from_a_later_release", "{}"), linkJob(site+"/good"))
		worker := s.script("worker")
		s.await("the last job", func() bool { return s.count("deleted") == 1 })
		worker.terminate()
		if output := worker.succeeds(); !strings.Contains(output, "/good works") {
			s.Error("the good link was not checked")
		}
		left := s.peek()
		if len(left) != 3 {
			s.Fatalf("the queue holds %+v", left)
		}
		if m := left[0]; m.State != wire.Delayed || m.Attempts != 1 || !strings.Contains(m.LastError, "502") {
			s.Errorf("the job that failed is %+v", m)
		}
		if m := left[1]; m.State != wire.Delayed || m.Attempts != 1 || !strings.Contains(m.LastError, "JSON") {
			s.Errorf("the job with bad arguments is %+v", m)
		}
		if m := left[2]; m.State == wire.InFlight || m.Attempts != 0 || s.count("snoozed") == 0 {
			s.Errorf("the job of an unknown kind is %+v", m)
		}
	})
}

func TestALongJobIsExtendedAndFinishedAtAStop(t *testing.T) {
	inEachLanguage(t, func(s *setup) {
		const visibility = 4 * time.Second
		s.call(http.MethodPatch, object{"visibility": visibility.Seconds()}, nil)
		var started atomic.Int32
		finish := make(chan struct{})
		site := s.serve(func(_ http.ResponseWriter, r *http.Request) {
			started.Add(1)
			select {
			case <-finish:
			case <-r.Context().Done():
			}
		})
		s.send(linkJob(site), linkJob(site), linkJob(site))
		worker := s.script("worker")
		s.await("the first job", func() bool { return started.Load() == 1 })
		time.Sleep(visibility) // the first deadline passes
		for _, m := range s.peek() {
			if m.State != wire.InFlight {
				s.Errorf("the worker lost hold of %+v", m)
			}
		}

		worker.terminate()
		s.await("the other jobs to be snoozed", func() bool { return s.count("snoozed") == 2 })
		extended := s.count("extended")
		s.await("an extension during the stop", func() bool { return s.count("extended") > extended })
		close(finish)
		worker.succeeds()
		s.expectUntried(2)
		if started.Load() != 1 || s.count("deleted") != 1 || s.count("timed_out") != 0 {
			s.Errorf("%d jobs started, %d were deleted and %d timed out", started.Load(), s.count("deleted"), s.count("timed_out"))
		}
	})
}

func (s *setup) expectUntried(n int) {
	s.Helper()
	left := s.peek()
	if len(left) != n {
		s.Errorf("the queue holds %d messages, want %d", len(left), n)
	}
	for _, m := range left {
		if m.State != wire.Ready || m.Attempts != 0 {
			s.Errorf("want a ready message with no attempts, got %+v", m)
		}
	}
}

func endsAReceive(r *http.Request) bool { return strings.Contains(r.URL.Path, "/receives/") }

func TestAStopEndsAWaitingReceive(t *testing.T) {
	inEachLanguage(t, func(s *setup) {
		var ended atomic.Bool
		requests := s.intercept(func(answer *http.Response) error {
			if endsAReceive(answer.Request) && answer.StatusCode == http.StatusNoContent {
				ended.Store(true)
			}
			return nil
		})
		worker := s.script("worker")
		s.await("a receive", func() bool { return requests.Load() > 0 })
		worker.terminate()
		worker.succeeds()
		s.await("the broker to confirm the end of the receive", ended.Load)
	})
}

func TestAnAnswerThatCrossesTheStopIsSnoozed(t *testing.T) {
	inEachLanguage(t, func(s *setup) {
		stopped := make(chan struct{})
		noteStop := sync.OnceFunc(func() { close(stopped) })
		s.intercept(func(answer *http.Response) error {
			if endsAReceive(answer.Request) {
				noteStop()
			}
			select {
			case <-stopped:
			case <-s.Context().Done():
			}
			return nil
		})
		s.send(job("check_link", "{}"), job("check_link", "{}"))
		worker := s.script("worker")
		s.await("a receive", func() bool { return s.count("delivered") == 2 })
		worker.terminate()
		worker.succeeds()
		s.expectUntried(2)
	})
}

func TestAWorkerOutlivesARestartOfTheBroker(t *testing.T) {
	inEachLanguage(t, func(s *setup) {
		site := s.serve(func(http.ResponseWriter, *http.Request) {})
		worker := s.script("worker")
		s.send(linkJob(site))
		s.await("the first job", func() bool { return s.count("deleted") == 1 })
		s.broker.Kill()
		s.broker.Restart()
		s.send(linkJob(site))
		s.await("the second job", func() bool { return s.count("deleted") == 2 })
		worker.terminate()
		worker.succeeds()
	})
}
