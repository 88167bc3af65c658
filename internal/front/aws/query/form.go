package query

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Limits of one form. The largest valid call has under 1,000 parameters, and
// its longest name has 8 parts.
const (
	MaxParameters = 4096
	MaxDepth      = 12
)

// A Form is a request's parameters, as the tree that their dotted names spell.
type Form struct {
	name     string // in full, for errors
	text     string
	given    bool
	children map[string]*Form
}

// Parse reads URL-encoded parameters. Of a repeated one, the first counts.
func Parse(sources ...string) (*Form, error) {
	root := new(Form)
	for _, source := range sources {
		if strings.Count(source, "&") >= MaxParameters {
			return nil, fmt.Errorf("a request has at most %d parameters", MaxParameters)
		}
		// A semicolon is text here, as in every form. net/url would refuse it.
		values, err := url.ParseQuery(strings.ReplaceAll(source, ";", "%3B"))
		if err != nil {
			return nil, err
		}
		for name, texts := range values {
			if strings.Count(name, ".") >= MaxDepth {
				return nil, fmt.Errorf("parameter %.80q has more than %d parts", name, MaxDepth)
			}
			root.add(name, texts[0])
		}
	}
	return root, nil
}

func (f *Form) add(name, text string) {
	end := -1
	for part := range strings.SplitSeq(name, ".") {
		end += 1 + len(part)
		if f.children == nil {
			f.children = map[string]*Form{}
		}
		if f.children[part] == nil {
			f.children[part] = &Form{name: name[:end]}
		}
		f = f.children[part]
	}
	if !f.given {
		f.text, f.given = text, true
	}
}

// Get returns a parameter's text, which is empty if it is absent.
func (f *Form) Get(name string) string {
	if found := f.find(name); found != nil {
		return found.text
	}
	return ""
}

func (f *Form) find(name string) *Form {
	for part := range strings.SplitSeq(name, ".") {
		if f = f.children[part]; f == nil {
			break
		}
	}
	return f
}

// items returns a list's members. Their numbers only order them, so a huge one
// costs nothing. A single member may go without.
func (f *Form) items() []*Form {
	var numbers []string
	for name := range maps.Keys(f.children) {
		if name != "" && strings.Trim(name, "0123456789") == "" {
			numbers = append(numbers, name)
		}
	}
	if len(numbers) == 0 && (f.text != "" || len(f.children) > 0) {
		return []*Form{f}
	}
	slices.SortFunc(numbers, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	items := make([]*Form, len(numbers))
	for i, number := range numbers {
		items[i] = f.children[number]
	}
	return items
}

// Decode fills the struct that into points to. It ignores unknown parameters.
func (f *Form) Decode(into any) error { return f.decode(reflect.ValueOf(into).Elem(), field{}) }

func (f *Form) decode(v reflect.Value, as field) error {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return f.decode(v.Elem(), as)
	case kind == reflect.Struct:
		return f.decodeStruct(v)
	case kind == reflect.Map:
		return f.decodeMap(v, as)
	case v.Type() == bytesType:
		raw, err := base64.StdEncoding.DecodeString(f.text)
		v.SetBytes(raw)
		return f.blame(err, "base64")
	case kind == reflect.Slice:
		return f.decodeList(v)
	case kind == reflect.Int:
		n, err := strconv.Atoi(f.text)
		v.SetInt(int64(n))
		return f.blame(err, "an integer")
	default:
		v.SetString(f.text)
		return nil
	}
}

func (f *Form) blame(err error, wanted string) error {
	if err != nil {
		return fmt.Errorf("parameter %.200s is not %s", f.name, wanted)
	}
	return nil
}

func (f *Form) decodeStruct(v reflect.Value) error {
	for as, value := range fields(v) {
		for _, name := range as.names {
			if child := f.find(name); child != nil {
				if err := child.decode(value, as); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (f *Form) decodeList(v reflect.Value) error {
	for _, item := range f.items() {
		member := reflect.New(v.Type().Elem()).Elem()
		if err := item.decode(member, field{}); err != nil {
			return err
		}
		v.Set(reflect.Append(v, member))
	}
	return nil
}

// decodeMap lets a repeated key replace a text, as AWS does for tags. It
// refuses one that would drop a structure, which is part of a message.
func (f *Form) decodeMap(v reflect.Value, as field) error {
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	for _, item := range f.items() {
		key, value := reflect.ValueOf(item.Get(as.key)), reflect.New(v.Type().Elem()).Elem()
		if value.Kind() == reflect.Struct && v.MapIndex(key).IsValid() {
			return fmt.Errorf("parameter %.200s repeats the name %.256q", item.name, key.String())
		}
		if child := item.find(as.value); child != nil {
			if err := child.decode(value, field{}); err != nil {
				return err
			}
		}
		v.SetMapIndex(key, value)
	}
	return nil
}
