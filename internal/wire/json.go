package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/jsonscan"
)

// Encode writes v as one line of JSON, leaving <, > and & readable.
func Encode(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// Decode reads exactly one JSON object into v. It refuses a name that is not
// exactly a field's tag or that comes twice, and text that encoding/json would
// alter without a word.
func Decode(data []byte, v any) error {
	data = bytes.TrimSpace(data)
	if !utf8.Valid(data) {
		return errors.New("the JSON is not valid UTF-8; binary data goes in base64")
	}
	if len(data) == 0 || data[0] != '{' {
		return errors.New("expected a JSON object, which starts with {")
	}
	if err := checkText(data); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(v); err != nil {
		return explain(err)
	}
	if decoder.InputOffset() < int64(len(data)) {
		return errors.New("there is more text after the JSON object")
	}
	names := nameChecker{data}
	return names.value(names.next(), reflect.TypeOf(v))
}

// checkText refuses what decoding would alter, or would take too much memory for.
func checkText(data []byte) error {
	for at := range jsonscan.LoneSurrogates(data) {
		return fmt.Errorf("the JSON holds half of a surrogate pair at byte %d; binary data goes in base64", at)
	}
	if len(data) >= MaxValues { // a shorter text cannot hold that many
		if commas, _ := jsonscan.Count(data); commas >= MaxValues {
			return fmt.Errorf("the JSON holds more than %d values", MaxValues)
		}
	}
	return nil
}

// explain puts a decoder's error in terms of JSON rather than of Go.
func explain(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:]
		return fmt.Errorf("field %.100q takes %s, not this %.40s", field, describe(mismatch.Type), mismatch.Value)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("bad JSON at byte %d: %w", syntax.Offset, err)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the JSON ends too early")
	}
	return fmt.Errorf("%.300s", strings.TrimPrefix(err.Error(), "json: "))
}

func describe(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.String, t == reflect.TypeFor[[]byte]():
		return "a string"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Float64:
		return "a number"
	case kind == reflect.Slice:
		return "an array"
	case kind == reflect.Map, kind == reflect.Struct:
		return "an object"
	}
	return "a whole number in its range"
}
