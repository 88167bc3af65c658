package aws

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/jsonscan"
)

// maxJSONValues bounds both the nesting of a request and the memory that
// decoding it takes. The largest valid call has under 1,000.
const maxJSONValues = 4096

// DecodeJSON is json.Unmarshal with limits, and it may change body. It deals
// with broken text first, since encoding/json would silently turn that into U+FFFD.
func DecodeJSON(body []byte, into any) error {
	if len(body) == 0 {
		return nil
	}
	if !utf8.Valid(body) {
		return InvalidContents.With("The request is not valid UTF-8.")
	}
	if len(body) > maxJSONValues && countJSONValues(body) > maxJSONValues {
		return malformedJSON.With("A request holds at most %d JSON values.", maxJSONValues)
	}
	forbidLoneSurrogates(body)
	if err := json.Unmarshal(body, into); err != nil {
		return malformedJSON.With("The request is not valid: %.300v.", err)
	}
	return nil
}

func countJSONValues(text []byte) int {
	commas, containers := jsonscan.Count(text)
	return commas + containers
}

// forbidLoneSurrogates rewrites each escape of half a surrogate pair as U+FFFF.
// SQS forbids both, so the message that holds one is refused later, and the
// rest of its batch is not.
func forbidLoneSurrogates(text []byte) {
	for at := range jsonscan.LoneSurrogates(text) {
		copy(text[at:], `\uffff`)
	}
}

func writeJSON(out *bytes.Buffer, v any) {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // our own types always encode, and a buffer takes every write
	out.Truncate(out.Len() - len("\n"))
}

// JSONText encodes v without escaping HTML.
func JSONText(v any) string {
	var out bytes.Buffer
	writeJSON(&out, v)
	return out.String()
}

// SameJSON compares two texts by meaning if both are JSON, and otherwise as they are.
func SameJSON(a, b string) bool {
	var x, y any
	return a == b || json.Unmarshal([]byte(a), &x) == nil && json.Unmarshal([]byte(b), &y) == nil && JSONText(x) == JSONText(y)
}
