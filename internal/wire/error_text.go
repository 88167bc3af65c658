package wire

import (
	"encoding/json"
	"slices"

	"github.com/vowq/vowq/internal/jsonscan"
)

// maxErrorLiteral is how much of an error's JSON string is read. Even if that is
// all escapes, it holds more than the 4,096 bytes that the broker keeps.
const maxErrorLiteral = 32 << 10

// MendErrorText returns the JSON of a [Release] or a [Rejection] with an error
// text that [Decode] takes: shortened, and with U+FFFD for whatever is not UTF-8.
// Such texts are common, as when JavaScript cuts a string inside an emoji. The
// rest of the JSON stays as it is, and so does JSON that is malformed.
func MendErrorText(data []byte) []byte {
	start, end := findErrorText(data)
	if start == end {
		return data
	}
	text, ok := decodeStart(data[start:end])
	if !ok {
		return data
	}
	mended, _ := json.Marshal(text) // a string cannot fail
	return slices.Concat(data[:start], mended, data[end:])
}

// findErrorText returns the span, with its quotes, of the string that is the
// member "error" of the outermost object. The span is empty if there is none.
func findErrorText(data []byte) (start, end int) {
	var depth int
	var name, previous []byte
	for token, rest := jsonscan.Next(data); len(token) > 0; token, rest = jsonscan.Next(rest) {
		switch token[0] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case ':':
			name = previous
		case '"':
			if depth == 1 && string(previous) == ":" && isString(name) && unquote(name) == "error" && isString(token) {
				end = len(data) - len(rest)
				return end - len(token), end
			}
		}
		previous = token
	}
	return 0, 0
}

func isString(token []byte) bool {
	return len(token) >= 2 && token[0] == '"' && token[len(token)-1] == '"'
}

// decodeStart decodes a JSON string, or only its start if it is long.
func decodeStart(literal []byte) (text string, ok bool) {
	if len(literal) <= maxErrorLiteral {
		err := json.Unmarshal(literal, &text)
		return text, err == nil
	}
	for back := range len(`\u0000`) { // the cut may fall inside an escape
		if json.Unmarshal(slices.Concat(literal[:maxErrorLiteral-back], []byte(`"`)), &text) == nil {
			return text, true
		}
	}
	return "", false
}
