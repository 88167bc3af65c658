package server

import "net/http"

// ClusterConfig is the settings of a node in a cluster.
type ClusterConfig struct{}

// ready reports whether a call would be served.
func (s *Server) ready() bool {
	f := s.fronts.Load()
	return f != nil && f.broker.Err() == nil
}

func (s *Server) clusterRoutes() http.Handler { return http.NotFoundHandler() }

// toLeader has serve answer with the fronts of the broker that is in charge.
func (s *Server) toLeader(serve func(*fronts, http.ResponseWriter, *http.Request)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f := s.fronts.Load(); f != nil {
			serve(f, w, r)
			return
		}
		w.Header().Set("Retry-After", "1")
		http.Error(w, "the broker is not ready", http.StatusServiceUnavailable)
	})
}
