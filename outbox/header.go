package outbox

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/wire"
)

// errNewer is no reason to set a row aside: in a deploy, the next relay can send it.
var errNewer = errors.New("its header may be from a newer release")

// A header is all of a message but its body, as a row holds it in JSON.
type header struct {
	wire.Draft
	Base64Attributes map[string][]byte `json:"attributes,omitempty"` // values need not be text
}

func encodeHeader(m *vowq.Message) ([]byte, error) {
	h := header{wire.Draft(*m), map[string][]byte{}}
	h.Key = cmp.Or(m.Key, rand.Text())
	for name, value := range m.Attributes {
		h.Base64Attributes[name] = []byte(value)
	}
	return json.Marshal(h)
}

// decodeHeader returns a message without its body. Its error is errNewer for a
// field that would be lost, and [vowq.ErrInvalid] for damage.
func decodeHeader(encoded []byte) (vowq.Message, error) {
	if !isObject(encoded) {
		return vowq.Message{}, fmt.Errorf("%w: the header is not a JSON object in UTF-8", vowq.ErrInvalid)
	}
	var h header
	strict := json.NewDecoder(bytes.NewReader(encoded))
	strict.DisallowUnknownFields()
	if unknown := strict.Decode(&h); unknown != nil {
		if err := json.Unmarshal(encoded, &h); err != nil {
			return vowq.Message{}, fmt.Errorf("%w: the header cannot be read: %.200q", vowq.ErrInvalid, err.Error())
		}
		return vowq.Message{}, fmt.Errorf("%w: %w", errNewer, unknown)
	}
	m := vowq.Message(h.Draft)
	m.Attributes = map[string]string{}
	for name, value := range h.Base64Attributes {
		m.Attributes[name] = string(value)
	}
	return m, nil
}

// options are what a plain INSERT gives in place of a header: the fields of a
// message as the HTTP API takes them, with text for attributes and seconds for durations.
type options struct {
	Key        string            `json:"key"`
	Group      string            `json:"group"`
	Attributes map[string]string `json:"attributes"`
	Delay      *wire.Duration    `json:"delay"`
	At         wire.Time         `json:"at"`
	Priority   int               `json:"priority"`
	Unique     string            `json:"unique"`
	IfPending  string            `json:"if_pending"`
	MaxWait    wire.Duration     `json:"max_wait"`
}

// decodeOptions returns a message without its body, or a [vowq.ErrInvalid].
func decodeOptions(encoded []byte) (vowq.Message, error) {
	if !isObject(encoded) {
		return vowq.Message{}, fmt.Errorf("%w: the options are not a JSON object in UTF-8", vowq.ErrInvalid)
	}
	var o options
	strict := json.NewDecoder(bytes.NewReader(encoded))
	strict.DisallowUnknownFields()
	if err := strict.Decode(&o); err != nil {
		return vowq.Message{}, fmt.Errorf("%w: the options cannot be read: %.200q", vowq.ErrInvalid, err.Error())
	}
	m := vowq.Message{
		Key: o.Key, Group: o.Group, Attributes: o.Attributes, At: o.At.Time, Priority: o.Priority,
		Unique: o.Unique, IfPending: o.IfPending, MaxWait: time.Duration(o.MaxWait),
	}
	if o.Delay != nil {
		m.Delay = cmp.Or(time.Duration(*o.Delay), time.Nanosecond) // zero would mean the queue's delay
	}
	return m, nil
}

func isObject(encoded []byte) bool {
	return utf8.Valid(encoded) && json.Valid(encoded) && bytes.HasPrefix(bytes.TrimSpace(encoded), []byte("{"))
}

// An identity is what decides which other rows a row has to stay behind.
type identity struct {
	Group  string `json:"group"`
	Unique string `json:"unique"`
}

// identityOf also reads a header or options whose other fields are damaged. It
// returns nil if it cannot.
func identityOf(encoded []byte) (id *identity) {
	if !utf8.Valid(encoded) || json.Unmarshal(encoded, &id) != nil {
		return nil
	}
	return id
}
