package aws

import (
	"strings"
	"unicode/utf8"
)

// IsText reports whether s holds only what XML can carry, which is what SQS allows.
func IsText(s string) bool {
	for i := 0; i < len(s); {
		if c := s[i]; c < utf8.RuneSelf {
			if i++; c < ' ' && c != '\t' && c != '\n' && c != '\r' {
				return false
			}
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if i += size; size == 1 || r == 0xfffe || r == 0xffff {
			return false
		}
	}
	return true
}

// isName reports whether s is 1 to limit letters, digits, hyphens and underscores.
func isName(s string, limit int) bool {
	return s != "" && len(s) <= limit && !strings.ContainsFunc(s, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	})
}

const maxTokenLength = 128

// CheckToken checks a group, deduplication or attempt id that may be absent.
func CheckToken(parameter string, token *string) error {
	if token == nil {
		return nil
	}
	if *token == "" || len(*token) > maxTokenLength || strings.ContainsFunc(*token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return BadValue(parameter, *token, parameter+" can only include alphanumeric and punctuation characters. 1 to 128 in length.")
	}
	return nil
}

// ValueOr returns an optional parameter, or fallback if it is absent.
func ValueOr[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}

// ParseBool reads true or false in any letter case, as AWS does.
func ParseBool(text string) (value, ok bool) {
	value = strings.EqualFold(text, "true")
	return value, value || strings.EqualFold(text, "false")
}
