package sqsimport

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/vowq/vowq/internal/textfile"
)

// maxObjectSize fits a reply of ten messages of 1 MiB, with every byte escaped as \uXXXX.
const maxObjectSize = 64 << 20

// An objectScanner cuts a file into its outermost JSON objects, which may stand
// in lists. A json.Decoder would neither count lines, nor bound an object's size,
// nor pass the byte order marks in the midst of files that were joined.
type objectScanner struct {
	in    *bufio.Reader
	utf16 bool
	line  int
	lists int // that are open
}

func newObjectScanner(in io.Reader) *objectScanner {
	start := make([]byte, 2)
	n, err := io.ReadFull(in, start)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		in = failedReader{err}
	}
	text := textfile.NewReader(io.MultiReader(bytes.NewReader(start[:n]), in))
	return &objectScanner{in: bufio.NewReader(text), utf16: textfile.IsUTF16(start), line: 1}
}

type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }

var (
	errCutOff   = errors.New("the file ends in the middle of its JSON")
	errUnmarked = errors.New("the file looks like UTF-16 that lacks a byte order mark, or follows text in another encoding; save it as UTF-8")
)

// next returns an object and the line on which it starts, or io.EOF.
func (s *objectScanner) next() (object []byte, line int, err error) {
	for {
		ahead, err := s.in.Peek(len("null"))
		if len(ahead) == 0 || err != nil && !errors.Is(err, io.EOF) {
			if errors.Is(err, io.EOF) && s.lists > 0 {
				err = errCutOff
			}
			return nil, s.line, err
		}
		skip := 1
		switch c := ahead[0]; {
		case bytes.IndexByte(ahead, 0) >= 0:
			return nil, s.line, errUnmarked
		case c == '{':
			line = s.line
			object, err = s.object()
			return object, line, err
		case c == '\n':
			s.line++
		case c == '[':
			s.lists++
		case c == ']' && s.lists > 0:
			s.lists--
		case c == ' ', c == '\t', c == '\r', c == ',' && s.lists > 0:
		case bytes.HasPrefix(ahead, []byte(textfile.UTF8Mark)):
			skip = len(textfile.UTF8Mark)
		case string(ahead) == "null": // what --query Messages makes of an empty reply
			skip = len(ahead)
		default:
			ahead, _ = s.in.Peek(s.in.Buffered())
			return nil, s.line, notJSON(ahead)
		}
		_, _ = s.in.Discard(skip) // they are in the buffer
	}
}

// notJSON does not quote the text, which may be a body.
func notJSON(text []byte) error {
	if bytes.HasPrefix(text, []byte("An error occurred")) {
		return errors.New("this is an error that aws printed in the place of a reply; remove the line")
	}
	return errors.New("this is no reply or message in JSON; run aws with --output json, and with no --query that picks fields")
}

// object reads up to the brace that matches the next byte, and leaves the syntax to the decoder.
func (s *objectScanner) object() ([]byte, error) {
	var (
		text            []byte
		depth           int
		quoted, escaped bool
	)
	for len(text) < maxObjectSize {
		c, err := s.in.ReadByte()
		if errors.Is(err, io.EOF) {
			return nil, errCutOff
		} else if err != nil {
			return nil, err
		}
		switch text = append(text, c); {
		case c == '\n' && quoted:
			return nil, fmt.Errorf("a string does not end on line %d, as when the output was cut off or wrapped", s.line)
		case c == '\n':
			s.line++
		case escaped:
			escaped = false
		case quoted:
			quoted, escaped = c != '"', c == '\\'
		case c == '"':
			quoted = true
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth == 0 {
				return text, nil
			}
		}
	}
	return nil, fmt.Errorf("a reply or message is over the limit of %d MiB", maxObjectSize>>20)
}
