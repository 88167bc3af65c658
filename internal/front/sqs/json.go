package sqs

import (
	"bytes"
	"encoding/json"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// maxJSONValues bounds both the nesting of a request and the memory that
// decoding it takes. The largest valid call has under 1,000.
const maxJSONValues = 4096

// decodeJSON may change body. encoding/json would turn broken text into U+FFFD
// without a word, so such text is dealt with first.
func decodeJSON(body []byte, into any) error {
	if len(body) == 0 {
		return nil
	}
	if !utf8.Valid(body) {
		return invalidContents.with("The request is not valid UTF-8.")
	}
	if len(body) > maxJSONValues && countJSONValues(body) > maxJSONValues {
		return malformedJSON.with("A request holds at most %d JSON values.", maxJSONValues)
	}
	forbidLoneSurrogates(body)
	if err := json.Unmarshal(body, into); err != nil {
		return malformedJSON.with("The request is not valid: %.300v.", err)
	}
	return nil
}

func countJSONValues(text []byte) (count int) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == ',' || c == '[' || c == '{'):
			count++
		}
	}
	return count
}

// forbidLoneSurrogates rewrites each escape of half a surrogate pair as U+FFFF.
// SQS forbids both, so the very message that holds one is refused.
func forbidLoneSurrogates(text []byte) {
	const length = len(`\uXXXX`)
	escaped := func(text []byte) rune {
		if len(text) < length || text[0] != '\\' || text[1] != 'u' {
			return 0
		}
		unit, _ := strconv.ParseUint(string(text[2:length]), 16, 16) // zero if malformed
		return rune(unit)
	}
	for i := bytes.IndexByte(text, '\\'); i >= 0; i = bytes.IndexByte(text, '\\') {
		text = text[i:]
		switch first := escaped(text); {
		case !utf16.IsSurrogate(first):
			text = text[min(2, len(text)):]
		case utf16.DecodeRune(first, escaped(text[length:])) != unicode.ReplacementChar:
			text = text[2*length:]
		default:
			text = text[copy(text, `\uffff`):]
		}
	}
}

func writeJSON(out *bytes.Buffer, v any) {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // our own types, into a buffer
	out.Truncate(out.Len() - len("\n"))
}

func jsonText(v any) string {
	var out bytes.Buffer
	writeJSON(&out, v)
	return out.String()
}

// sameJSON compares two texts by meaning if both are JSON, and otherwise as they are.
func sameJSON(a, b string) bool {
	var x, y any
	return a == b || json.Unmarshal([]byte(a), &x) == nil && json.Unmarshal([]byte(b), &y) == nil && jsonText(x) == jsonText(y)
}
