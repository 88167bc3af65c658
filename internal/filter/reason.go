package filter

import (
	"slices"
	"strings"
	"unicode"
)

const (
	// noReason is the reason of a message with no last error, such as one that timed out.
	noReason = "(no error given)"
	// maxReason is in characters.
	maxReason = 200
	// A status code has at most maxCode digits.
	maxCode = 3
)

// codeWords come before a number that says what went wrong, rather than with what.
var codeWords = []string{"status", "code", "http", "smtp", "answered"}

// Reason is what errors of one kind have in common: the first line, with # for
// each word that holds a digit or an @, since those are ids, addresses and times.
// A running redrive keeps a reason in its filter, so the rule must not change.
func Reason(lastError string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(lastError), "\n")
	var reason []rune
	previous := ""
	for rest := strings.TrimSpace(line); rest != "" && len(reason) < maxReason; {
		var between, word string
		between, rest = cutWhile(rest, func(r rune) bool { return !isAlphanumeric(r) })
		word, _ = cutWhile(rest, func(r rune) bool { return isAlphanumeric(r) || strings.ContainsRune("-_.@+", r) })
		word = strings.TrimRightFunc(word, func(r rune) bool { return !isAlphanumeric(r) }) // a full stop is no part of it
		rest = rest[len(word):]
		isCode := len(word) <= maxCode && strings.Trim(word, "0123456789") == "" && slices.Contains(codeWords, strings.ToLower(previous))
		if previous = word; !isCode && strings.ContainsAny(word, "0123456789@") {
			word = "#"
		}
		reason = append(reason, []rune(between+word)...)
	}
	if len(reason) == 0 {
		return noReason
	}
	return string(reason[:min(len(reason), maxReason)])
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func cutWhile(text string, holds func(rune) bool) (start, rest string) {
	rest = strings.TrimLeftFunc(text, holds)
	return text[:len(text)-len(rest)], rest
}
