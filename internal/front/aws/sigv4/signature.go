// Package sigv4 checks AWS's Signature Version 4, in a header or a presigned URL.
package sigv4

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	algorithm  = "AWS4-HMAC-SHA256"
	timeFormat = "20060102T150405Z"

	maxSkew          = 15 * time.Minute
	maxLifetime      = 7 * 24 * time.Hour // of a presigned URL
	maxSignedHeaders = 100
)

// The ways in which Parse fails.
var (
	ErrUnsigned   = errors.New("the request is not signed")
	ErrIncomplete = errors.New("the signature is incomplete")
)

// A Signature is what a request claims about itself.
type Signature struct {
	KeyID   string
	Service string

	request  *http.Request
	query    url.Values
	scope    []string // date, region, service, "aws4_request"
	headers  []string
	digest   string
	made     time.Time
	lifetime time.Duration
}

// Parse reads a request's signature. It does not need the body, so a request
// from a stranger can be refused before that is read.
func Parse(r *http.Request) (*Signature, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrIncomplete, err)
	}
	s := &Signature{request: r, query: query, lifetime: maxSkew}
	var parts map[string]string
	switch header := r.Header.Get("Authorization"); {
	case header != "":
		parts = headerParts(header, r.Header)
	case query.Has("X-Amz-Signature"):
		parts = queryParts(query)
		query.Del("X-Amz-Signature")
	default:
		return nil, ErrUnsigned
	}
	if problem := s.read(parts); problem != "" {
		return nil, fmt.Errorf("%w: %s", ErrIncomplete, problem)
	}
	return s, nil
}

// Region returns the region that a request claims to be signed for, or "". It
// checks nothing, so it also serves a broker that has no keys.
func Region(r *http.Request) string {
	_, credential, found := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	if !found && r.URL.RawQuery != "" {
		credential = r.URL.Query().Get("X-Amz-Credential")
	}
	_, scope, _ := strings.Cut(credential, "/") // after the key's id
	_, scope, _ = strings.Cut(scope, "/")       // after the date
	region, _, _ := strings.Cut(scope, "/")
	return region
}

func headerParts(authorization string, header http.Header) map[string]string {
	scheme, rest, _ := strings.Cut(authorization, " ")
	parts := map[string]string{}
	for _, part := range strings.SplitN(rest, ",", 3) {
		name, value, _ := strings.Cut(strings.TrimSpace(part), "=")
		parts[name] = value
	}
	parts["Algorithm"], parts["Expires"] = scheme, ""
	parts["Date"] = cmp.Or(header.Get("X-Amz-Date"), header.Get("Date"))
	return parts
}

func queryParts(query url.Values) map[string]string {
	parts := map[string]string{}
	for _, name := range []string{"Algorithm", "Credential", "Date", "Expires", "SignedHeaders", "Signature"} {
		parts[name] = query.Get("X-Amz-" + name)
	}
	return parts
}

// read returns what is wrong with parts, if anything.
func (s *Signature) read(parts map[string]string) string {
	credential := strings.SplitN(parts["Credential"], "/", 5)
	s.headers, s.digest = strings.SplitN(parts["SignedHeaders"], ";", maxSignedHeaders+1), parts["Signature"]
	var err error
	if s.made, err = time.Parse(timeFormat, parts["Date"]); err != nil {
		s.made, err = http.ParseTime(parts["Date"])
	}
	switch {
	case parts["Algorithm"] != algorithm:
		return "its algorithm must be " + algorithm
	case len(credential) != 5 || credential[4] != "aws4_request":
		return "its credential must be KEY/DATE/REGION/SERVICE/aws4_request"
	case s.digest == "":
		return "it has no Signature"
	case err != nil:
		return "it needs a valid X-Amz-Date or Date"
	case len(s.headers) > maxSignedHeaders:
		return fmt.Sprintf("it signs more than %d headers", maxSignedHeaders)
	case !slices.Contains(s.headers, "host"):
		return "it must sign the Host header"
	case s.request.Header.Get("X-Amz-Target") != "" && !slices.Contains(s.headers, "x-amz-target"):
		return "it must sign the X-Amz-Target header"
	}
	s.KeyID, s.scope, s.Service = credential[0], credential[1:], credential[3]
	if expires := parts["Expires"]; expires != "" {
		seconds, err := strconv.Atoi(expires)
		if err != nil || seconds < 0 || seconds > int(maxLifetime/time.Second) {
			return "X-Amz-Expires must be at most a week, in seconds"
		}
		s.lifetime = time.Duration(seconds) * time.Second
	}
	return ""
}

// Verify returns nil if the request, with this body, was signed with secret
// and is still good. The body always counts: an unsigned payload is refused.
// It may be signed for the address at which it arrived, or for the public one.
func (s *Signature) Verify(secret string, body []byte, now time.Time, public *url.URL) error {
	stamp := func(t time.Time) string { return t.UTC().Format(timeFormat) }
	made := stamp(s.made)
	switch earliest, latest := now.Add(-s.lifetime), now.Add(maxSkew); {
	case s.made.Before(earliest):
		// SDKs look for these words, and then correct their clocks.
		return fmt.Errorf("Signature expired: %s is now earlier than %s (%s - %.0f min.)",
			made, stamp(earliest), stamp(now), s.lifetime.Minutes())
	case s.made.After(latest):
		return fmt.Errorf("Signature not yet current: %s is still later than %s (%s + %.0f min.)",
			made, stamp(latest), stamp(now), maxSkew.Minutes())
	case s.scope[0] != made[:len("20060102")]:
		return errors.New("the date in the credential is not that of the request")
	}
	key := []byte("AWS4" + secret)
	for _, part := range s.scope {
		key = sign(key, part)
	}
	bodyHash := hash(body)
	for _, to := range s.addresses(public) {
		toSign := strings.Join([]string{algorithm, made, strings.Join(s.scope, "/"), hash([]byte(s.canonical(to, bodyHash)))}, "\n")
		if hmac.Equal([]byte(hex.EncodeToString(sign(key, toSign))), []byte(s.digest)) {
			return nil
		}
	}
	return errors.New("the signature does not match: check the secret, and behind a proxy that changes the host or the path, the broker's --public-url")
}

func sign(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
