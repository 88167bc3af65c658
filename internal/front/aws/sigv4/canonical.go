package sigv4

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"
)

// An address is the host and the escaped path to which a client sent its request.
type address struct{ host, path string }

// addresses lists where the request may have been sent. A proxy may or may not have
// replaced the public host, and a client may have come past the proxy.
func (s *Signature) addresses(public *url.URL) []address {
	arrived := s.request.URL.EscapedPath()
	hosts, paths := []string{s.request.Host}, []string{arrived}
	if public.Host != "" && public.Host != s.request.Host {
		hosts = []string{public.Host, s.request.Host}
	}
	if public.Path != "" {
		if paths = []string{public.Path + arrived, arrived}; arrived == "/" {
			paths = append(paths, public.Path) // only some SDKs add a slash to their endpoint
		}
	}
	all := make([]address, 0, len(hosts)*len(paths))
	for _, host := range hosts {
		for _, path := range paths {
			all = append(all, address{host, path})
		}
	}
	return all
}

// canonical is the request in the one spelling that both sides sign.
func (s *Signature) canonical(to address, bodyHash string) string {
	lines := []string{s.request.Method, canonicalPath(to.path), canonicalQuery(s.query)}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(s.headers))) {
		lines = append(lines, name+":"+s.canonicalHeader(name, to.host))
	}
	return strings.Join(append(lines, "", strings.Join(s.headers, ";"), bodyHash), "\n")
}

func (s *Signature) canonicalHeader(name, host string) string {
	if name == "host" {
		return host
	}
	if name == "transfer-encoding" && len(s.request.TransferEncoding) > 0 { // net/http has taken it out of the headers
		return strings.Join(s.request.TransferEncoding, ",")
	}
	if name != strings.ToLower(name) {
		return "" // no signer writes this, and each spelling would repeat the value
	}
	var values []string
	for _, value := range s.request.Header.Values(name) {
		values = append(values, strings.Join(strings.Fields(value), " "))
	}
	return strings.Join(values, ",")
}

// canonicalPath escapes a path that is already escaped, as the standard asks.
func canonicalPath(escaped string) string {
	clean := path.Clean("/" + escaped)
	if strings.HasSuffix(escaped, "/") && clean != "/" {
		clean += "/"
	}
	return strings.ReplaceAll(escape(clean), "%2F", "/")
}

func canonicalQuery(query url.Values) string {
	var pairs [][2]string
	for name, values := range query {
		for _, value := range values {
			pairs = append(pairs, [2]string{escape(name), escape(value)})
		}
	}
	slices.SortFunc(pairs, func(a, b [2]string) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	joined := make([]string, len(pairs))
	for i, pair := range pairs {
		joined[i] = pair[0] + "=" + pair[1]
	}
	return strings.Join(joined, "&")
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
