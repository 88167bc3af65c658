package examples

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
)

type link struct {
	URL string `json:"url"`
}

var checkLink = vowq.Kind[link]{Name: "check_link"}

const awkwardURL = "http://127.0.0.1/grüß😀?a='1'&b=\"\x1b\""

func (s *setup) goQueue() *vowq.Queue {
	client, err := vowq.NewClient(vowq.Config{URL: s.broker.URL, Key: accessKey})
	s.must(err)
	s.Cleanup(client.Close)
	return client.Queue(queueName)
}

// expectOnlyJob has a Go worker run the queue's one job.
func (s *setup) expectOnlyJob(id, url string) {
	s.Helper()
	if held := s.peek(); len(held) != 1 {
		s.Fatalf("the queue holds %+v", held)
	}
	queue := s.goQueue()
	sent, err := checkLink.Send(s.Context(), queue, link{url}, func(m *vowq.Message) { m.Key = id })
	if s.must(err); !sent.Repeat {
		s.Fatal("Go gives the same job another key")
	}
	ctx, stop := context.WithTimeout(s.Context(), patience)
	defer stop()
	var got link
	s.must(queue.Work(ctx, vowq.Dispatch(checkLink.Handle(func(_ context.Context, job vowq.Job[link]) error {
		got = job.Args
		stop()
		return nil
	})), vowq.WorkOptions{}))
	if got.URL != url {
		s.Errorf("the Go worker got %q, want %q", got.URL, url)
	}
}

func TestASendWhoseAnswerIsLostStoresOneJob(t *testing.T) {
	inEachLanguage(t, func(s *setup) {
		var answered atomic.Bool
		requests := s.intercept(func(*http.Response) error {
			if !answered.Swap(true) {
				return errors.New("the first answer is lost")
			}
			return nil
		})
		output := s.script("producer", "7", awkwardURL).succeeds()
		if id := s.peek()[0].ID; requests.Load() != 2 || !strings.Contains(output, id) {
			s.Errorf("it made %d requests, want 2, and should print %s", requests.Load(), id)
		}
		s.expectOnlyJob("7", awkwardURL)
	})
}

func TestARefusedSendFailsAtOnce(t *testing.T) {
	inEachLanguage(t, func(s *setup) {
		s.call(http.MethodDelete, nil, nil)
		requests := s.intercept(nil)
		if s.script("producer", "7", awkwardURL).failsWith("not_found"); requests.Load() != 1 {
			s.Errorf("it made %d requests", requests.Load())
		}
	})
}

func TestAnOutboxRowIsSentOnlyIfItsTransactionCommits(t *testing.T) {
	inEachLanguage(t, func(s *setup) {
		database := filepath.Join(s.TempDir(), "links.db")
		s.must(os.WriteFile(database, nil, 0o600))
		relay := func() { s.start(harness.Binary(s), "relay", "--database", "sqlite:"+database, "--once").succeeds() }
		relay() // creates the table

		s.script("producer", "--database", database, "7", awkwardURL).succeeds()
		s.script("producer", "--database", database, "7", "http://127.0.0.1/other").failsWith("UNIQUE constraint")
		if s.count("arrived") != 0 {
			s.Error("the job did not wait for the relay")
		}
		relay()
		if s.count("repeated_keys") != 0 {
			s.Error("the row of the failed transaction was sent")
		}
		s.expectOnlyJob("7", awkwardURL)
	})
}

func TestAJobFromGoIsUnderstood(t *testing.T) {
	inEachLanguage(t, func(s *setup) {
		site := s.serve(func(http.ResponseWriter, *http.Request) {})
		_, err := checkLink.Send(s.Context(), s.goQueue(), link{site})
		s.must(err)
		worker := s.script("worker")
		s.await("the job", func() bool { return s.count("deleted") == 1 })
		worker.terminate()
		if !strings.Contains(worker.succeeds(), site+" works") {
			s.Error("the link was not checked")
		}
	})
}
