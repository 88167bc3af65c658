package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/vowq/vowq/internal/settings"
)

// functions are what the templates call.
var functions = template.FuncMap{
	"stored":     func() []*settings.Setting { return pointers(settings.All) },
	"public":     func() []*settings.Setting { return settings.Public(settings.Both) },
	"ofQueues":   func() []*settings.Setting { return settings.Public(settings.Queues) },
	"counters":   counters,
	"goType":     goType,
	"scriptType": scriptType,
	"shower":     shower,
	"schema":     schema,
	"meaning":    meaning,
	"amount":     amount,
	"span":       span,
	"quote":      quote,
}

func pointers[T any](rows []T) (list []*T) {
	for i := range rows {
		list = append(list, &rows[i])
	}
	return list
}

func counters(classes ...settings.Class) []*settings.Counter {
	return slices.DeleteFunc(pointers(settings.Counters), func(c *settings.Counter) bool { return !slices.Contains(classes, c.Class) })
}

// goType is the type of a setting's field, in a struct whose durations have the type period.
func goType(s *settings.Setting, period string) string {
	if s.Int64 {
		return "int64"
	}
	if s.Type.IsText() {
		return "string"
	}
	return map[settings.Type]string{
		settings.Period: period, settings.Count: "int", settings.Size: "int", settings.Rate: "float64",
		settings.Switch: "bool", settings.Pairs: "map[string]string", settings.Headers: "map[string]string",
	}[s.Type]
}

func scriptType(s *settings.Setting) string {
	switch {
	case s.Type == settings.Switch:
		return "boolean"
	case s.Type.IsText():
		return "string"
	case s.Type.IsMap():
		return "Record<string, string>"
	}
	return "number"
}

// shower names the function that makes a reply's value of a setting's, if it takes one.
func shower(s *settings.Setting) string {
	return map[settings.Type]string{
		settings.Period: "Duration", settings.Pairs: "orEmpty",
		settings.URL: "ShowURL", settings.Secret: "ShowSecret", settings.Headers: "showHeaders",
	}[s.Type]
}

// schema is a setting's OpenAPI schema, in a change or in a reply.
func schema(s *settings.Setting, inChange bool) string {
	var fields string
	switch s.Type {
	case settings.Period:
		// Beside a $ref, OpenAPI 3.0 would ignore the description.
		if fields = "type: number, minimum: 0"; inChange {
			fields = "allOf: [{$ref: '#/components/schemas/Duration'}]"
		}
	case settings.Count, settings.Size:
		if fields = fmt.Sprintf("type: integer, format: int64, minimum: %d", s.Min); s.Max > 0 {
			fields = fmt.Sprintf("type: integer, minimum: %d, maximum: %d", s.Min, s.Max)
		}
	case settings.Rate:
		fields = fmt.Sprintf("type: number, minimum: 0, maximum: %d", settings.MaxRate)
	case settings.Switch, settings.QueueName, settings.URL, settings.Secret:
		fields = "type: " + scriptType(s)
	case settings.Pairs, settings.Headers:
		if fields = "type: object, additionalProperties: {type: string}"; inChange {
			fields = "type: object, additionalProperties: {type: string, nullable: true}"
		}
	}
	description := meaning(s)
	if s.For != settings.Both {
		description += fmt.Sprintf(" For %s.", s.For)
	}
	return fmt.Sprintf("{%s, description: %s}", fields, quote(description))
}

// meaning is all that the table says about a setting in words.
func meaning(s *settings.Setting) string {
	text := strings.TrimSpace(s.Help + " " + s.Detail)
	if s.Needs != "" {
		text += fmt.Sprintf(" It needs `%s`.", s.Needs)
	}
	if s.NotShorterThan != "" {
		text += fmt.Sprintf(" It may not be shorter than `%s`.", s.NotShorterThan)
	}
	if s.Fixed {
		text += " Fixed at creation."
	}
	return text
}

// amount shows a setting's Default or Max, unless it is zero.
func amount(s *settings.Setting, n int64) string {
	switch {
	case n == 0:
		return ""
	case s.Type == settings.Period:
		return settings.Duration(n).String()
	case s.Type == settings.Size && n%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprint(n)
}

// span shows a setting's range, if it has one.
func span(s *settings.Setting) string {
	switch {
	case s.Type == settings.Rate:
		return fmt.Sprintf("%v to %d", settings.MinRate, settings.MaxRate)
	case s.Max > 0:
		return "up to " + amount(s, s.Max)
	}
	return ""
}

// quote makes text a string of JavaScript or YAML, both of which read JSON's.
func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
