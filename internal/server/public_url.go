package server

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A PublicURL is the address at which clients reach the HTTP port through a
// proxy. It is a flag's value, and the zero value is none.
type PublicURL struct {
	// url is spelled as clients sign it: the host is in lower case with no default
	// port, and the path does not end in a slash.
	url url.URL
}

const maxPublicURLLength = 512

var (
	// prefixPattern takes only what no client or proxy spells in another way.
	prefixPattern = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*$`)
	publicHost    = regexp.MustCompile(`^([\w-]+(\.[\w-]+)*\.?|\[[0-9a-f:.]+\])(:\d+)?$`)
	defaultPorts  = map[string]string{"http": ":80", "https": ":443"}
	// ownPaths could not be told from a prefix that the proxy has left on.
	ownPaths = []string{"v1", "console", "metrics", "healthz", "readyz"}
)

// Set takes a URL such as https://example.com/queues, or "" for none.
func (p *PublicURL) Set(text string) error {
	if text = strings.TrimSpace(text); text == "" {
		*p = PublicURL{}
		return nil
	}
	if len(text) > maxPublicURLLength {
		return fmt.Errorf("a public URL has at most %d characters", maxPublicURLLength)
	}
	u, err := url.Parse(text)
	if err != nil || defaultPorts[u.Scheme] == "" || !publicHost.MatchString(strings.ToLower(u.Host)) {
		return errors.New("a public URL is http:// or https://, a host, and a path if there is one, as in https://example.com/queues")
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return errors.New("a public URL's port is 1 to 65535")
	}
	prefix := strings.TrimRight(u.EscapedPath(), "/")
	first, _, _ := strings.Cut(strings.TrimPrefix(prefix, "/"), "/")
	switch {
	case u.User != nil || strings.ContainsAny(text, "?#"):
		return errors.New("a public URL has no user, password, query or fragment")
	case !prefixPattern.MatchString(prefix):
		return errors.New("each part of a public URL's path is letters, digits and - _ ~ . and does not start with a dot")
	case slices.Contains(ownPaths, first):
		return fmt.Errorf("a public URL's path cannot start with /%s, which is one of the broker's own", first)
	}
	p.url = url.URL{Scheme: u.Scheme, Host: strings.TrimSuffix(strings.ToLower(u.Host), defaultPorts[u.Scheme]), Path: prefix}
	return nil
}

// String returns the URL with no slash at its end, or "" if there is none.
func (p *PublicURL) String() string { return p.url.String() }

// Type names the value in the flags' help.
func (*PublicURL) Type() string { return "URL" }

// origin is what a browser calls the site of the console.
func (p *PublicURL) origin() string { return strings.TrimSuffix(p.String(), p.url.Path) }

// withoutPrefix takes the URL's path off the requests that still have it, so that
// it makes no difference whether the proxy does.
func (p *PublicURL) withoutPrefix(next http.Handler) http.Handler {
	prefix := p.url.Path
	if prefix == "" {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if under(r, prefix) {
			inner := *r.URL
			inner.Path, inner.RawPath = inner.Path[len(prefix):], strings.TrimPrefix(inner.RawPath, prefix)
			if inner.Path == "" {
				inner.Path = "/"
			}
			r = r.WithContext(r.Context()) // a copy
			r.URL = &inner
		}
		next.ServeHTTP(w, r)
	})
}
