// Package textfile is the one place that knows of byte order marks, which some
// editors put at the start of a file.
package textfile

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// UTF8Mark is the byte order mark of UTF-8.
const UTF8Mark = "\uFEFF"

// Decode returns a file's text in UTF-8, without a mark. Text that is marked as
// UTF-16 is converted. Any other bytes stay as they are, for the parser to judge.
func Decode(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	// The decoder puts U+FFFD in the place of what it cannot read.
	if err == nil && IsUTF16(data) && bytes.ContainsRune(text, utf8.RuneError) {
		return nil, errors.New("the text is marked as UTF-16, but holds a broken character")
	}
	return text, err
}

// NewReader is [Decode] for a stream. It cannot refuse broken UTF-16, which comes as U+FFFD.
func NewReader(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
}

// TrimMark is for bytes that must never be converted, such as message bodies and
// secrets. It only removes a [UTF8Mark] from their start.
func TrimMark(data []byte) []byte { return bytes.TrimPrefix(data, []byte(UTF8Mark)) }

// IsUTF16 reports whether data starts with a mark of UTF-16.
func IsUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
}
