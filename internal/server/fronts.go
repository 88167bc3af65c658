package server

import (
	"io"
	"net/http"
	"strings"

	"github.com/vowq/vowq/internal/broker"
)

// fronts are the protocols in front of one broker.
type fronts struct {
	broker *broker.Broker
	sqs    http.Handler
	api    http.Handler
	nsq    *nsqFront
}

func (s *Server) newFronts(b *broker.Broker) (*fronts, error) {
	nsq, err := s.newNSQ(b)
	if err != nil {
		return nil, err
	}
	return &fronts{broker: b, sqs: s.newSQS(b), api: s.newAPI(b), nsq: nsq}, nil
}

// routes is the handler of the HTTP port.
func (s *Server) routes() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f := s.fronts.Load()
		switch path := r.URL.Path; {
		case path == "/healthz":
			_, _ = io.WriteString(w, "ok\n")
		case f == nil || path == "/readyz" && f.broker.Err() != nil:
			w.Header().Set("Retry-After", "1")
			http.Error(w, "the broker is not ready", http.StatusServiceUnavailable)
		case path == "/readyz":
			_, _ = io.WriteString(w, "ok\n")
		case path == "/v1" || strings.HasPrefix(path, "/v1/"):
			f.api.ServeHTTP(w, r)
		default:
			f.sqs.ServeHTTP(w, r)
		}
	})
}
