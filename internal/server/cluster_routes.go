package server

import (
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/cluster"
	"github.com/vowq/vowq/internal/front/api"
	"github.com/vowq/vowq/internal/metrics"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/textfile"
	"github.com/vowq/vowq/internal/wire"
)

const maxClusterRequestSize = 4 << 10

// clusterRoutes serves /v1/cluster. Each node answers for itself.
func (s *Server) clusterRoutes() http.Handler {
	return api.Protect(s.guard, func(w http.ResponseWriter, r *http.Request, key *auth.Key) error {
		path := strings.TrimPrefix(r.URL.Path, wire.Path(wire.Cluster))
		name, isMember := strings.CutPrefix(path, "/members/")
		var change clusterChange
		var allowed string
		switch {
		case path == "":
			allowed = http.MethodGet
		case path == "/transfer":
			allowed, change = http.MethodPost, func(n *cluster.Node) (queue.Report, error) { return transfer(n, r) }
		case isMember:
			allowed, change = "DELETE, PUT", func(n *cluster.Node) (queue.Report, error) { return changeMember(n, r, name) }
		default:
			return wire.Errorf(wire.UnknownRoute, "there is no route %.300q; /v1/openapi.yaml lists them", r.URL.EscapedPath())
		}
		if !strings.Contains(", "+allowed+",", " "+r.Method+",") {
			w.Header().Set("Allow", allowed)
			return wire.Errorf(wire.MethodNotAllowed, "this route takes %s, not %.20s", allowed, r.Method)
		}
		if change != nil {
			if err := s.changeCluster(key, r, change); err != nil {
				return err
			}
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		_ = wire.Encode(w, s.clusterStatus()) // only a caller who has left can fail it
		return nil
	})
}

var clusterCodes = map[error]wire.Code{
	cluster.ErrUnavailable: wire.Unavailable,
	cluster.ErrUnknownNode: wire.NotFound,
	cluster.ErrInvalid:     wire.Invalid,
	cluster.ErrRefused:     wire.Conflict,
}

// A clusterChange also returns what the log is to say of it.
type clusterChange func(*cluster.Node) (queue.Report, error)

func (s *Server) changeCluster(key *auth.Key, r *http.Request, change clusterChange) error {
	if err := key.CheckAll(auth.Admin); err != nil {
		return err
	}
	if !s.config.Cluster.wanted() {
		return wire.Errorf(wire.Conflict, "this broker runs alone; start it with --node, --peers and --peer-secret-file")
	}
	err := cluster.ErrUnavailable
	if node := s.node.Load(); node != nil {
		var report queue.Report
		if report, err = change(node); err == nil {
			api.ActorOf(key, r).Log(s.logger, report, nil)
		}
	}
	for cause, code := range clusterCodes {
		if errors.Is(err, cause) {
			return wire.Errorf(code, "%v", err)
		}
	}
	return err
}

func transfer(n *cluster.Node, r *http.Request) (queue.Report, error) {
	var body wire.Transfer
	if err := decodeSmallBody(r, &body); err != nil {
		return queue.Report{}, err
	}
	return queue.Report{Action: "transfer leadership", Subject: "to", Name: body.To}, n.Transfer(r.Context(), body.To)
}

func changeMember(n *cluster.Node, r *http.Request, name string) (queue.Report, error) {
	if r.Method == http.MethodDelete {
		return queue.Report{Action: "remove", Subject: "node", Name: name}, n.Remove(r.Context(), name)
	}
	var body wire.MemberAddress
	if err := decodeSmallBody(r, &body); err != nil {
		return queue.Report{}, err
	}
	report := queue.Report{Action: "add", Subject: "node", Name: name, Details: []string{"address", body.Address}}
	return report, n.Add(r.Context(), cluster.Peer{Name: name, Address: body.Address})
}

// decodeSmallBody reads an empty body as {}.
func decodeSmallBody(r *http.Request, v any) error {
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxClusterRequestSize))
	if err == nil && len(body) > 0 {
		err = wire.Decode(textfile.TrimMark(body), v)
	}
	if err != nil {
		return wire.Errorf(wire.Invalid, "%v", err)
	}
	return nil
}

func (s *Server) clusterStatus() wire.ClusterStatus {
	status := wire.ClusterStatus{Node: s.config.Cluster.Node, Ready: s.ready(), Members: []wire.Member{}}
	if lone := s.store.Load(); lone != nil {
		status.Format = lone.Format()
	}
	if node := s.node.Load(); node != nil {
		own := node.Status()
		status.Leader, status.Term, status.Format = own.Leader, own.Term, own.Format
		for _, m := range own.Members {
			status.Members = append(status.Members, wire.Member(m))
		}
	}
	return status
}

// clusterReading is nil for a lone broker.
func (s *Server) clusterReading() *metrics.Cluster {
	if !s.config.Cluster.wanted() {
		return nil
	}
	status := s.clusterStatus()
	c := &metrics.Cluster{Leads: status.Leader == status.Node, HasLeader: status.Leader != "", Term: status.Term}
	for _, m := range status.Members {
		if m.Role == cluster.RoleLeader || m.Role == cluster.RoleVoter {
			c.Voters++
		}
		if c.Leads && m.Name != status.Node {
			c.Members = append(c.Members, metrics.Member{Name: m.Name, Reachable: m.Reachable, Lag: m.Lag})
		}
	}
	return c
}
