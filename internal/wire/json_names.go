package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/vowq/vowq/internal/jsonscan"
)

// A nameChecker walks JSON that has been decoded without error, for the two
// things that encoding/json lets pass: a field's name in another case, which
// marks another program's format (SQS's "Attributes" are not our "attributes"),
// and a name given twice, of which it keeps only the last.
type nameChecker struct{ rest []byte }

// next returns the next token that is not a separator.
func (c *nameChecker) next() (token []byte) {
	for {
		if token, c.rest = jsonscan.Next(c.rest); token[0] != ',' && token[0] != ':' {
			return token
		}
	}
}

// value passes over the value that starts with first, and was decoded into a t.
// A nil t takes any names.
func (c *nameChecker) value(first []byte, t reflect.Type) error {
	if t == reflect.TypeFor[*Filter]() && string(first) == "null" { // decoding has taken it for no filter at all
		return errNoCondition
	}
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch first[0] {
	case '{':
		return c.object(t)
	case '[':
		for token := c.next(); token[0] != ']'; token = c.next() {
			if err := c.value(token, elementOf(t)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *nameChecker) object(t reflect.Type) error {
	fields, seen := fieldsOf(t), map[string]bool{}
	for token := c.next(); token[0] != '}'; token = c.next() {
		name, inner := unquote(token), elementOf(t)
		if fields != nil {
			if inner = fields[name]; inner == nil {
				return fmt.Errorf("unknown field %.100q; the names of fields are in lower case", name)
			}
		}
		if seen[name] {
			return fmt.Errorf("%.100q is given twice", name)
		}
		seen[name] = true
		first := c.next()
		if fields != nil && name == "dry_run" && string(first) == "null" { // decoding has taken it for a real run
			return errors.New("dry_run is true or false, not null")
		}
		if err := c.value(first, inner); err != nil {
			return err
		}
	}
	return nil
}

func unquote(quoted []byte) string {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	var name string
	_ = json.Unmarshal(quoted, &name) // the decoder has read it
	return name
}

func elementOf(t reflect.Type) reflect.Type {
	if t == nil || t.Kind() != reflect.Map && t.Kind() != reflect.Slice {
		return nil
	}
	return t.Elem()
}

var knownFields sync.Map // what fieldsOf has found for each type

// fieldsOf gives a struct's fields by their names in JSON. It is nil for other
// types, and for one that decodes itself.
func fieldsOf(t reflect.Type) (fields map[string]reflect.Type) {
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	if known, ok := knownFields.Load(t); ok {
		fields, _ = known.(map[string]reflect.Type)
		return fields
	}
	if !reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		fields = map[string]reflect.Type{}
		for _, field := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				fields[name] = field.Type
			}
		}
	}
	knownFields.Store(t, fields)
	return fields
}
