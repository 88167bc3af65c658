package sigv4

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"
)

// canonical is the request in the one spelling that both sides sign.
func (s *Signature) canonical(body []byte) string {
	lines := []string{s.request.Method, canonicalPath(s.request.URL.EscapedPath()), canonicalQuery(s.query)}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(s.headers))) {
		lines = append(lines, name+":"+s.canonicalHeader(name))
	}
	return strings.Join(append(lines, "", strings.Join(s.headers, ";"), hash(body)), "\n")
}

func (s *Signature) canonicalHeader(name string) string {
	if name == "host" {
		return s.request.Host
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
