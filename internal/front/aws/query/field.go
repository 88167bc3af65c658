// Package query is the codec of AWS's Query protocol: a form in, XML out, or
// the same tree as JSON.
//
// Both directions follow a struct's fields. A field goes by its own name unless
// it has a tag, which names it and, for a map, the two parts of an entry:
//
//	Names      []string          `query:"AttributeName"`              AttributeName.1=
//	Attributes map[string]string `query:"Attribute,Name,Value"`       Attribute.1.Name=
//	Keys       []string          `query:"TagKeys.member"`             TagKeys.member.1=
//	Tags       map[string]string `query:"Tag|Tags,Key,Value"`         either spelling
//
// A field that JSON leaves out when it is empty is left out of XML too.
package query

import (
	"cmp"
	"iter"
	"reflect"
	"slices"
	"strings"
)

type field struct {
	names      []string // the first is the one that is written
	key, value string   // of a map's entries
	member     string   // its name in JSON
	optional   bool
}

func (f field) omits(v reflect.Value) bool {
	isCollection := v.Kind() == reflect.Map || v.Kind() == reflect.Slice
	return f.optional && (v.IsZero() || isCollection && v.Len() == 0)
}

func fields(v reflect.Value) iter.Seq2[field, reflect.Value] {
	return func(yield func(field, reflect.Value) bool) {
		for _, declared := range reflect.VisibleFields(v.Type()) {
			if declared.Anonymous || !declared.IsExported() {
				continue
			}
			names, entry, _ := strings.Cut(declared.Tag.Get("query"), ",")
			member, option, _ := strings.Cut(declared.Tag.Get("json"), ",")
			f := field{
				names:  strings.Split(cmp.Or(names, declared.Name), "|"),
				member: cmp.Or(member, declared.Name), optional: option == "omitempty",
			}
			f.key, f.value, _ = strings.Cut(entry, ",")
			if !yield(f, v.FieldByIndex(declared.Index)) {
				return
			}
		}
	}
}

func sortedKeys(v reflect.Value) []reflect.Value {
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	return keys
}

var bytesType = reflect.TypeFor[[]byte]()
