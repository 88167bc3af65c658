package outbox

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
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
	if !utf8.Valid(encoded) || !json.Valid(encoded) || !bytes.HasPrefix(bytes.TrimSpace(encoded), []byte("{")) {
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

// groupOf also finds the group of a header whose other fields cannot be read.
func groupOf(encoded []byte) (group string, known bool) {
	var h *struct {
		Group string `json:"group"`
	}
	if json.Unmarshal(encoded, &h) != nil || h == nil || !utf8.Valid(encoded) {
		return "", false
	}
	return h.Group, true
}
