// Package jsonscan looks through the text of JSON for what encoding/json does not
// report: how much it holds, and what decoding would alter. It takes any bytes,
// and leaves syntax to the decoder.
package jsonscan

import (
	"bytes"
	"iter"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// Next returns the first token of text, and what follows it. A token is a string
// with its quotes, one of {}[], and :, or a run of anything else, such as a number.
// It is empty only at the end of the text.
func Next(text []byte) (token, rest []byte) {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	end := min(1, len(text))
	switch {
	case end == 0 || isPunctuation(text[0]):
	case text[0] == '"':
		for ; end < len(text) && text[end] != '"'; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		end = min(end+1, len(text))
	default:
		for end < len(text) && text[end] != '"' && !isSpace(text[end]) && !isPunctuation(text[end]) {
			end++
		}
	}
	return text[:end], text[end:]
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func isPunctuation(c byte) bool {
	return c == ',' || c == ':' || c == '{' || c == '}' || c == '[' || c == ']'
}

// Count returns the number of commas outside strings, and that of objects and
// arrays. They bound the memory that decoding takes.
func Count(text []byte) (commas, containers int) {
	for token, rest := Next(text); len(token) > 0; token, rest = Next(rest) {
		switch token[0] {
		case ',':
			commas++
		case '{', '[':
			containers++
		}
	}
	return commas, containers
}

const escapeLength = len(`\u0000`)

// LoneSurrogates yields the offset of each \u escape that is half of a surrogate
// pair, which encoding/json silently turns into U+FFFD. The caller may overwrite
// that escape.
func LoneSurrogates(text []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; at < len(text); {
			skip := bytes.IndexByte(text[at:], '\\')
			if skip < 0 {
				return
			}
			at += skip
			switch first := escapedRune(text[at:]); {
			case !utf16.IsSurrogate(first):
				at += 2 // past an escaped backslash too
			case utf16.DecodeRune(first, escapedRune(text[at+escapeLength:])) != utf8.RuneError:
				at += 2 * escapeLength
			case yield(at):
				at += escapeLength
			default:
				return
			}
		}
	}
}

// escapedRune returns what a \u escape at the start of text stands for, or zero.
func escapedRune(text []byte) rune {
	if len(text) < escapeLength || text[0] != '\\' || text[1] != 'u' {
		return 0
	}
	n, _ := strconv.ParseUint(string(text[2:escapeLength]), 16, 16) // zero if malformed
	return rune(uint16(n))
}
