package server

import (
	"io"
	"net/http"
	"strings"

	"github.com/vowq/vowq/internal/console"
)

// routes is the handler of the HTTP port. It matches by hand because a
// ServeMux would redirect paths that hold names such as "..".
func (s *Server) routes() http.Handler {
	cluster, backup, metrics, pages := s.clusterRoutes(), s.backupRoute(), s.metricsRoute(), console.Handler()
	leaders := s.toLeader(mainPort)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case path == "/readyz" && !s.ready():
			http.Error(w, "not ready", http.StatusServiceUnavailable)
		case path == "/healthz" || path == "/readyz":
			_, _ = io.WriteString(w, "ok\n")
		case under(r, "/v1/cluster"):
			cluster.ServeHTTP(w, r)
		case path == "/v1/backup":
			backup.ServeHTTP(w, r)
		case under(r, "/console"):
			pages.ServeHTTP(w, r)
		case path == "/" && r.Method == http.MethodGet && r.URL.RawQuery == "":
			http.Redirect(w, r, s.config.PublicURL.url.Path+"/console/", http.StatusFound)
		case path == "/metrics":
			metrics.ServeHTTP(w, r)
		default:
			leaders.ServeHTTP(w, r)
		}
	})
}

func under(r *http.Request, dir string) bool {
	rest, found := strings.CutPrefix(r.URL.Path, dir)
	return found && (rest == "" || rest[0] == '/')
}
