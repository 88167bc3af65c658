package filter

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestErrorsOfOneKindHaveOneReason(t *testing.T) {
	for text, want := range map[string]string{
		"":        noReason,
		" \r\n\t": noReason,
		"order 4127: no mailbox ann.lee@example.com.":     "order #: no mailbox #.",
		"dial tcp 10.0.0.7:443: i/o timeout after 1.5s":   "dial tcp #:#: i/o timeout after #",
		"job 6f1c2a9e-aaaa-bbbb failed\r\n  at main.go:7": "job # failed",
		"/hooks/17 answered 503 Service Unavailable":      "/hooks/# answered 503 Service Unavailable",
		"exit status 2; Code: 20001":                      "exit status 2; Code: #",
		"größe \xff7":                                     "größe \ufffd#",
		strings.Repeat("é", 300):                          strings.Repeat("é", maxReason),
	} {
		if got := Reason(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// A reason has to come back unchanged as a filter's value.
func FuzzReason(f *testing.F) {
	f.Add("order 7: a@b.c answered 503 \xff\n-")
	f.Fuzz(func(t *testing.T, text string) {
		if got := Reason(text); got == "" || !utf8.ValidString(got) || utf8.RuneCountInString(got) > maxReason {
			t.Errorf("%q gives %q", text, got)
		}
	})
}
