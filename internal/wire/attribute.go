package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"unicode/utf8"
)

// An Attribute is a value beside a body. In JSON it is a plain string, or an
// object if it is binary or has one of SQS's other types.
type Attribute struct {
	Type  string // empty means "String", or "Binary" if Value is not UTF-8
	Value []byte
}

// StoredType is Type, or "Binary" for bytes that have none and are not text.
func (a Attribute) StoredType() string {
	if a.Type == "" && !utf8.Valid(a.Value) {
		return "Binary"
	}
	return a.Type
}

type typedAttribute struct {
	Type        string  `json:"type,omitzero"`
	Value       *string `json:"value,omitzero"`
	ValueBase64 []byte  `json:"value_base64,omitzero"`
}

// MarshalJSON picks the plainest form that loses nothing.
func (a Attribute) MarshalJSON() ([]byte, error) {
	typed := typedAttribute{Type: a.Type}
	typed.Value, typed.ValueBase64 = textOrBinary(a.Value)
	var plainest any = typed
	if typed.Value != nil && (a.Type == "" || a.Type == "String") {
		plainest = typed.Value
	}
	var text bytes.Buffer
	err := Encode(&text, plainest) // json.Marshal would take six bytes for each <, > and &
	return text.Bytes(), err
}

// UnmarshalJSON reads both forms.
func (a *Attribute) UnmarshalJSON(data []byte) (err error) {
	var typed typedAttribute
	switch {
	case bytes.HasPrefix(data, []byte(`"`)):
		err = json.Unmarshal(data, &typed.Value)
	case bytes.HasPrefix(data, []byte(`{`)):
		err = Decode(data, &typed)
	default:
		err = errors.New("an attribute is a string, or an object with a type and a value")
	}
	if err == nil {
		a.Type = typed.Type
		a.Value, err = either("value", typed.Value, typed.ValueBase64)
	}
	return err
}

// TextAttributes turns plain values into attributes.
func TextAttributes(values map[string]string) map[string]Attribute {
	if len(values) == 0 {
		return nil
	}
	attributes := make(map[string]Attribute, len(values))
	for name, value := range values {
		attributes[name] = Attribute{Value: []byte(value)}
	}
	return attributes
}
