package server

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/vowq/vowq/internal/front/api"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/front/nsq"
	"github.com/vowq/vowq/internal/wire"
)

// refuseOtherSites keeps web pages from using a broker that has no keys. A page
// could call it directly, or through a name of its own that it has pointed there.
func refuseOtherSites(hosts hostNames, publicOrigin string, e portKind, next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	if publicOrigin != "" { // a proxy may have replaced the Host that the origin is compared with
		_ = origins.AddTrustedOrigin(publicOrigin) // a PublicURL has a valid one
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The check lets every GET through, but the Query protocol acts on one.
		asPost := http.Request{Method: http.MethodPost, URL: r.URL, Host: r.Host, Header: r.Header}
		switch name := hostName(r.Host); {
		case r.URL.Path == "/healthz" || r.URL.Path == "/readyz":
			next.ServeHTTP(w, r)
		case !hosts.allow(name):
			e.deny(w, r, fmt.Sprintf("this broker has no key, so it does not answer to the name %.253q; "+
				"start it with --allow-host for that name, or with --key", name))
		case !under(r, "/console") && origins.Check(&asPost) != nil:
			e.deny(w, r, "this broker has no key, so it refuses requests from other web sites")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// deny answers in the way that the request's kind of client shows to its user.
func (e portKind) deny(w http.ResponseWriter, r *http.Request, why string) {
	switch path := r.URL.Path; {
	case e == nsqPort:
		nsq.WriteDenied(w, why)
	case under(r, "/v1") || under(r, "/console") || path == "/metrics":
		api.WriteError(w, wire.Errorf(wire.Denied, "%s", why))
	default:
		aws.WriteDenied(w, r, why)
	}
}

// hostNames are the public names that a broker with no key answers to.
type hostNames []string

// privateDomains are not in the public DNS, so no stranger can own a name in them.
var privateDomains = []string{"localhost", "internal", "local", "svc"}

var hostAndPort = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*\.?(:\d+)?$`)

// newHostNames includes the names by which the broker itself tells NSQ's tools to call it.
func newHostNames(config Config) (hostNames, error) {
	machine, _ := os.Hostname() // if there is none, no tool is told it
	names := hostNames{hostName(machine), hostName(config.NSQ.Options.BroadcastAddress), hostName(config.PublicURL.url.Host)}
	for _, host := range config.AllowHosts {
		if host = strings.TrimSpace(host); !hostAndPort.MatchString(host) {
			return nil, fmt.Errorf("--allow-host takes a whole host name, such as queue.example.com, not %.300q", host)
		}
		names = append(names, hostName(host))
	}
	return names, nil
}

// hostName is a Host header without what does not change its meaning.
func hostName(host string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
}

// allow takes an empty name too: browsers always send one.
func (h hostNames) allow(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 || slices.Contains(privateDomains, name[dot+1:]) || slices.Contains(h, name) {
		return true
	}
	_, err := netip.ParseAddr(name)
	return err == nil
}

// whileKeyless serves with open until a reload gives the broker its first key.
func (s *Server) whileKeyless(open, guarded http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.guard.Anonymous() != nil {
			open.ServeHTTP(w, r)
		} else {
			guarded.ServeHTTP(w, r)
		}
	})
}
