package server

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/vowq/vowq/internal/front/api"
	"github.com/vowq/vowq/internal/wire"
)

// refuseOtherSites keeps web pages from using a broker that has no keys. A page
// could call it directly, or, if it listens on loopback, through a name of its
// own that it has pointed there.
func refuseOtherSites(listener net.Addr, next http.Handler) http.Handler {
	origins, local := http.NewCrossOriginProtection(), isLoopback(listener)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The check lets every GET through, but the Query protocol acts on one.
		asPost := http.Request{Method: http.MethodPost, URL: r.URL, Host: r.Host, Header: r.Header}
		switch {
		case local && !isLoopbackHost(r.Host):
			api.WriteError(w, wire.Errorf(wire.Denied,
				"this broker has no key and listens on loopback, so it answers only to localhost, not to %.100q", r.Host))
		case !isPublic(r) && origins.Check(&asPost) != nil:
			api.WriteError(w, wire.Errorf(wire.Denied, "this broker has no key, so it refuses requests from other web sites"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) warnIfOpen(flag string, listener net.Addr) {
	if s.guard.Anonymous() != nil && !isLoopback(listener) {
		s.logger.Warn("no key is set, so this port is open to anyone who can reach it; see --key", "flag", flag, "address", listener.String())
	}
}

// isPublic reports whether r asks for something that anyone may have.
func isPublic(r *http.Request) bool {
	return r.URL.Path == "/healthz" || r.URL.Path == "/readyz" || under(r, "/console")
}

func isLoopback(listener net.Addr) bool {
	address, ok := listener.(*net.TCPAddr)
	return ok && address.IP.IsLoopback()
}

// isLoopbackHost takes an empty host too: browsers always send one.
func isLoopbackHost(host string) bool {
	name := strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
	if name == "" || name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return true
	}
	address, err := netip.ParseAddr(name)
	return err == nil && address.Unmap().IsLoopback()
}
