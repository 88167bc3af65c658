package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"
)

// A nameChecker walks JSON that has been decoded without error, for the two
// things that encoding/json lets pass: a field's name in another case, which
// marks another program's format (SQS's "Attributes" are not our "attributes"),
// and a name given twice, of which it keeps only the last.
type nameChecker struct{ rest []byte }

// value passes over one value, which was decoded into a t. A nil t takes any names.
func (c *nameChecker) value(t reflect.Type) error {
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch c.next() {
	case '{':
		return c.object(t)
	case '[':
		for c.rest = c.rest[1:]; c.next() != ']'; {
			if err := c.value(elementOf(t)); err != nil {
				return err
			}
		}
		c.rest = c.rest[1:]
	case '"':
		c.text()
	default:
		c.rest = c.rest[bytes.IndexAny(c.rest, ",]}"):]
	}
	return nil
}

func (c *nameChecker) object(t reflect.Type) error {
	fields, seen := fieldsOf(t), map[string]bool{}
	for c.rest = c.rest[1:]; c.next() != '}'; {
		name, inner := c.name(), elementOf(t)
		if fields != nil {
			if inner = fields[name]; inner == nil {
				return fmt.Errorf("unknown field %.100q; the names of fields are in lower case", name)
			}
		}
		if seen[name] {
			return fmt.Errorf("%.100q is given twice", name)
		}
		seen[name] = true
		if err := c.value(inner); err != nil {
			return err
		}
	}
	c.rest = c.rest[1:]
	return nil
}

// next passes over space and separators, and returns the byte after them.
func (c *nameChecker) next() byte {
	c.rest = bytes.TrimLeft(c.rest, " \t\r\n,:")
	return c.rest[0]
}

// text passes over a string, and returns it with its quotes.
func (c *nameChecker) text() (quoted []byte) {
	end := 1
	for ; c.rest[end] != '"'; end++ {
		if c.rest[end] == '\\' {
			end++
		}
	}
	quoted, c.rest = c.rest[:end+1], c.rest[end+1:]
	return quoted
}

func (c *nameChecker) name() string {
	quoted := c.text()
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
