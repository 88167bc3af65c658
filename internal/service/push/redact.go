package push

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/settings"
)

const (
	maxLine = 500
	// minSecret keeps a value such as "1" from being hidden wherever it occurs.
	minSecret = 4
)

// firstLine makes an error of an endpoint's text. Servers like to quote the
// request, so what was secret in that is hidden.
func firstLine(text string, r *queue.PushRequest) string {
	line, _, _ := strings.Cut(strings.TrimLeft(text, "\uFEFF \t\r\n"), "\n")
	if line == "" {
		return ""
	}
	for _, secret := range secretsOf(r) {
		line = strings.ReplaceAll(line, secret, settings.Hidden)
	}
	line = strings.ToValidUTF8(line[:min(len(line), maxLine)], "?")
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, line))
}

// secretsOf returns the longest first, since one may hold another.
func secretsOf(r *queue.PushRequest) (secrets []string) {
	for secret := range strings.FieldsSeq(r.Secret) {
		secrets = append(secrets, strings.TrimPrefix(secret, "whsec_"))
	}
	for _, value := range r.Headers {
		_, credentials, _ := strings.Cut(value, " ") // as after "Bearer"
		secrets = append(secrets, value, credentials)
	}
	for name, value := range r.Notes {
		if strings.HasSuffix(name, "_token") { // SNS's, which are in the links of its envelopes
			secrets = append(secrets, value)
		}
	}
	if u, err := url.Parse(r.URL); err == nil {
		if password, _ := u.User.Password(); u.User != nil {
			secrets = append(secrets, u.User.Username(), password, base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
		}
		for part := range strings.SplitSeq(u.RawQuery, "&") {
			value := part[strings.Index(part, "=")+1:]
			decoded, _ := url.QueryUnescape(value) // empty if the server cannot decode it either
			secrets = append(secrets, value, decoded)
		}
	}
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < minSecret })
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return secrets
}
