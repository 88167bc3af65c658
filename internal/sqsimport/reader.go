// Package sqsimport reads the messages in what `aws sqs receive-message` printed.
package sqsimport

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/jsonscan"
	"github.com/vowq/vowq/internal/wire"
)

const (
	maxMessages = 10_000_000 // a Reader remembers each
	maxValues   = 1_000_000  // in one reply or message

	// idKeyPrefix starts the keys that are made of a MessageId.
	idKeyPrefix = "sqs:"
)

// A Message is one message of the file.
type Message struct {
	wire.Message // it has no key if the file gives no id for it
	// Line is where its reply starts, or the message if it stands alone.
	Line int
}

// A Reader takes any number of replies, of messages, and of lists of either.
type Reader struct {
	// Again counts the messages that were left out because an earlier reply had
	// them too, as happens when a visibility timeout ends while a queue is read.
	Again int

	objects *objectScanner
	pending []printed // the rest of the current reply
	line    int
	read    int

	first map[fingerprint]appearance // by MessageId
	taken map[fingerprint]bool       // the deduplication ids that are keys
}

type fingerprint [16]byte

func fingerprintOf(text []byte) fingerprint {
	sum := sha256.Sum256(text)
	return fingerprint(sum[:])
}

type appearance struct {
	content fingerprint
	line    int
}

// NewReader takes UTF-8, or UTF-16 with a byte order mark.
func NewReader(in io.Reader) *Reader {
	return &Reader{objects: newObjectScanner(in), first: map[fingerprint]appearance{}, taken: map[fingerprint]bool{}}
}

// Next returns the next message that has not come before, or io.EOF. Any other
// error names its line.
func (r *Reader) Next() (Message, error) {
	m, err := r.next()
	if err != nil && err != io.EOF { //nolint:errorlint // only the scanner's own means the end
		err = fmt.Errorf("line %d: %w", r.line, err)
	}
	return Message{m, r.line}, err
}

func (r *Reader) next() (m wire.Message, err error) {
	for {
		for len(r.pending) == 0 {
			var object []byte
			if object, r.line, err = r.objects.next(); err != nil {
				return m, err
			}
			if r.pending, err = r.decode(object); err != nil {
				return m, err
			}
		}
		p := &r.pending[0]
		r.pending = r.pending[1:]
		m, isNew, err := r.take(p)
		if err != nil && p.MessageID != "" {
			return m, fmt.Errorf("message %.100q: %w", p.MessageID, err)
		}
		if err != nil || isNew {
			return m, err
		}
		r.Again++
	}
}

// decode returns the messages of a reply, or a message that stands alone.
func (r *Reader) decode(object []byte) ([]printed, error) {
	if commas, containers := jsonscan.Count(object); commas+containers > maxValues {
		return nil, fmt.Errorf("a reply or message has over %d JSON values", maxValues)
	}
	// The decoder would put U+FFFD in the place of either.
	if !utf8.Valid(object) {
		return nil, errors.New("the text is not UTF-8; convert the file from the code page that it was saved in")
	}
	for range jsonscan.LoneSurrogates(object) {
		return nil, errors.New(`a \u escape is half of a character`)
	}
	var either struct {
		Messages         []printed
		ResponseMetadata json.RawMessage // in a reply that boto3 got
		printed
	}
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.DisallowUnknownFields() // or another format would lose its groups and attributes unseen
	if err := decoder.Decode(&either); err != nil {
		return nil, explain(err)
	}
	messages := either.Messages
	if alone := either.printed; alone.Body != nil || alone.MessageID+alone.ReceiptHandle+alone.MD5OfBody+alone.MD5OfMessageAttributes != "" ||
		alone.Attributes != nil || alone.MessageAttributes != nil {
		messages = append(messages, alone)
	}
	for _, p := range messages {
		// UTF-16's decoder does the same, and only a digest can tell that from the real character.
		if r.objects.utf16 && p.MD5OfBody == "" && bytes.ContainsRune(object, utf8.RuneError) {
			return nil, errors.New("the text is marked as UTF-16, but holds a broken character")
		}
	}
	return messages, nil
}

// explain rewords the errors that would speak of Go's types.
func explain(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		kind, _, _ := strings.Cut(wrong.Value, " ")
		return fmt.Errorf("%.200s cannot be a JSON %s", strings.TrimPrefix(wrong.Field, "printed."), kind)
	}
	return fmt.Errorf("this is not what aws sqs receive-message prints: %.200s", strings.TrimPrefix(err.Error(), "json: "))
}

// take converts a message and chooses its key.
func (r *Reader) take(p *printed) (m wire.Message, isNew bool, err error) {
	if m, err = p.message(); err != nil {
		return m, false, err
	}
	if p.MessageID != "" {
		id := fingerprintOf([]byte(p.MessageID))
		content := fingerprintOf(appendSized(appendSized(p.encode(m.Attributes), m.Group), *p.Body))
		if first, again := r.first[id]; again && first.content != content {
			return m, false, fmt.Errorf("line %d has it with another body, group or attributes; remove one of the two", first.line)
		} else if again {
			return m, false, nil
		}
		r.first[id], m.Key = appearance{content, r.line}, idKeyPrefix+p.MessageID
	}
	if r.read++; r.read > maxMessages {
		return m, false, fmt.Errorf("one import takes at most %d messages; split the file", maxMessages)
	}
	// Two messages share a deduplication id if they were sent over five minutes apart, or to
	// two groups. They arrive here together, so under one key the second would be dropped.
	if key := p.Attributes["MessageDeduplicationId"]; key != "" && !r.taken[fingerprintOf([]byte(key))] {
		m.Key, r.taken[fingerprintOf([]byte(key))] = key, true
	}
	return m, true, m.Check()
}
