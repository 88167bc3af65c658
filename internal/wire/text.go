package wire

import (
	"fmt"
	"unicode/utf8"
)

// UTF-8 goes into JSON as text, so that a script reads a body from the field in
// which it sent it. But a control character takes six bytes there, and the
// limits on replies and batches count on far less. So base64, whose growth is
// known, is for the largest values and for those that are mostly such characters.
const (
	maxTextSize    = 8 << 20
	alwaysTextSize = 4 << 10 // up to this size, growth does not matter
	maxTextGrowth  = 3
)

func textOrBinary(data []byte) (*string, []byte) {
	if !isText(data) {
		return nil, data
	}
	return new(string(data)), nil
}

func isText(data []byte) bool {
	if len(data) > maxTextSize || !utf8.Valid(data) {
		return false
	}
	return len(data) <= alwaysTextSize || escapedSize(data) <= maxTextGrowth*len(data)
}

// escapedSize is the size of valid UTF-8 in a JSON string that [Encode] writes.
func escapedSize(text []byte) int {
	size := len(text)
	for i, c := range text {
		switch {
		case c == '"', c == '\\', c == '\b', c == '\f', c == '\n', c == '\r', c == '\t':
			size++
		case c < ' ':
			size += len(`\u0000`) - 1
		case c == 0xe2 && text[i+1] == 0x80 && (text[i+2] == 0xa8 || text[i+2] == 0xa9): // U+2028 and U+2029
			size += len(`\u2028`) - 3
		}
	}
	return size
}

func either(field string, text *string, binary []byte) ([]byte, error) {
	switch {
	case (text == nil) == (binary == nil):
		return nil, fmt.Errorf("give exactly one of %s and %[1]s_base64", field)
	case text != nil:
		return []byte(*text), nil
	}
	return binary, nil
}
