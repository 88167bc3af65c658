package settings

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// What a push setting of zero stands for, and the limits of the others.
const (
	DefaultPushTimeout     = 30 * time.Second
	DefaultPushConcurrency = 64

	maxURLLength   = 4096
	maxHeaders     = 32
	maxHeadersSize = 16 << 10
	maxSecrets     = 4
	minSecretBytes = 16
	maxSecretBytes = 128
)

// No error here quotes a value, since any of them may hold a secret.

// CheckURL accepts what push can post to, and the empty text.
func CheckURL(text string) error {
	if text == "" {
		return nil
	}
	if len(text) > maxURLLength {
		return fmt.Errorf("push_url is at most %d bytes long, not %d", maxURLLength, len(text))
	}
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return errors.New("push_url is UTF-8 without spaces or control characters; write a space as %20")
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return errors.New("push_url is a whole http or https URL, such as https://example.com/hook")
	case strings.Contains(text, "#"):
		return errors.New("push_url has a #, and what follows it would not be sent; write it as %23")
	case holdsHidden(u):
		return errors.New("push_url has " + Hidden + " in place of a hidden part; give the whole URL")
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return errors.New("push_url has a port that is not 1 to 65535")
	}
	return nil
}

// SigningKeys decodes a push_secret.
func SigningKeys(text string) (keys [][]byte, err error) {
	if text == Hidden {
		return nil, errors.New("push_secret is " + Hidden + ", which stands for a secret that is not shown; give the secret itself")
	}
	for secret := range strings.FieldsSeq(text) {
		encoded, prefixed := strings.CutPrefix(secret, "whsec_")
		key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
		if !prefixed || err != nil || len(key) < minSecretBytes || len(key) > maxSecretBytes {
			return nil, fmt.Errorf("push_secret is whsec_ and then %d to %d bytes in base64, as from `openssl rand -base64 32`", minSecretBytes, maxSecretBytes)
		}
		keys = append(keys, key)
	}
	if text != "" && (len(keys) == 0 || len(keys) > maxSecrets || len(text) > maxURLLength) {
		return nil, fmt.Errorf("push_secret is 1 to %d secrets, with a space between them", maxSecrets)
	}
	return keys, nil
}

// ownHeaders are those that HTTP or push itself sets, besides any that start with "vowq-".
var ownHeaders = []string{
	"connection", "content-length", "expect", "host", "keep-alive", "proxy-connection", "te", "trailer", "transfer-encoding", "upgrade",
	"idempotency-key", "webhook-id", "webhook-signature", "webhook-timestamp",
}

func checkHeaders(headers map[string]string) error {
	size, seen := 0, map[string]bool{}
	for name, value := range headers {
		lower := strings.ToLower(name)
		switch {
		case name == "" || strings.ContainsFunc(name, outsideToken):
			return errors.New("a name in push_headers is not one that HTTP allows: use letters, digits and dashes")
		case slices.Contains(ownHeaders, lower) || strings.HasPrefix(lower, "vowq-"):
			return fmt.Errorf("push_headers cannot have %.100s, which the broker sets itself", name)
		case seen[lower]:
			return fmt.Errorf("push_headers has %.100s twice", lower)
		case value == Hidden:
			return fmt.Errorf("push header %.100s is %s, which stands for a value that is not shown; give the value itself", name, Hidden)
		case !FitsHeader(value):
			return fmt.Errorf("the value of push header %.100s has a line break or another control character, or is not UTF-8", name)
		}
		size, seen[lower] = size+len(name)+len(value), true
	}
	if len(headers) > maxHeaders || size > maxHeadersSize {
		return fmt.Errorf("push_headers has at most %d headers, of %d bytes together", maxHeaders, maxHeadersSize)
	}
	return nil
}

func outsideToken(r rune) bool {
	return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
}

// FitsHeader reports whether text can be the value of an HTTP header.
func FitsHeader(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return r != '\t' && unicode.IsControl(r) })
}
