package sns

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/diagnosis"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

func (s *site) wantSummary(name, want string) {
	s.Helper()
	synctest.Wait()
	both := []queue.Info{{Kind: queue.Queue, Name: name}, {Kind: queue.Topic, Name: "t"}}
	s.Broker.Diagnose(both, diagnosis.Anyone{}, func(i int, d wire.Diagnosis) {
		if d.Summary != want {
			s.Errorf("%s is %+v, want %s", both[i].Name, d, want)
		}
	})
}

func TestADiscardedMessageIsFoundAndDiagnosed(t *testing.T) {
	withSite(t, func(s *site) {
		s.confirmed(hook)
		s.answerWith(http.StatusNotFound)
		s.Publish("t", "lost").OK()
		e, _ := s.envelope("Notification")
		time.Sleep(time.Hour)
		q := s.wantQueues(1)[0]
		if at := q.Push.Endpoint; q.Rejected != 1 || at.State != queue.EndpointFailing || at.LastError != "404 Not Found" {
			t.Errorf("%d are rejected, and the endpoint is %+v", q.Rejected, at)
		}
		s.wantSummary(q.Name, "Push is failing")

		page, err := s.Broker.SearchHistory(t.Context(), q.Name, broker.HistoryQuery{})
		_, token, _ := strings.Cut(e["UnsubscribeURL"], "Token=")
		if found := fmt.Sprintf("%+v", page); err != nil || !strings.Contains(found, "404 Not Found") ||
			!strings.Contains(found, "Token=***") || strings.Contains(found, token) {
			t.Errorf("the history has %s, %v", found, err)
		}

		s.answerWith(http.StatusOK)
		s.Publish("t", "taken").OK()
		s.wantSummary(q.Name, "OK")
	})
}

func TestAProbeThatRunsOutOfRetriesCostsTheOthersNone(t *testing.T) {
	withSite(t, func(s *site) {
		s.confirmed(hook, deliveryPolicyAttribute, `{"healthyRetryPolicy":{"numRetries":0}}`)
		s.answerWith(0)
		for range 100 {
			s.Publish("t", "m").OK()
		}
		time.Sleep(10 * time.Second)
		// Five failures, and the probes after 1, 3 and 7 s.
		if q := s.wantQueues(1)[0]; q.Rejected != 8 || q.Push.Endpoint.State != queue.EndpointProbing {
			t.Errorf("%d are discarded, and the endpoint is %+v", q.Rejected, q.Push.Endpoint)
		}
		s.answerWith(http.StatusOK)
		time.Sleep(time.Minute)
		s.got(92)
	})
}
