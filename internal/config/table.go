package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A place is a key of the file, with its value.
type place struct {
	source *source
	path   []string
	value  any
}

// A source knows on which line each key of a file first stands.
type source struct {
	name  string
	lines map[string]int
}

func pathKey(path []string) string { return strings.Join(path, "\x00") }

// newSource indexes text that has been decoded without an error.
func newSource(name string, text []byte) *source {
	s := &source{name, map[string]int{}}
	var parser unstable.Parser
	var table []string
	line, counted := 1, 0
	for parser.Reset(text); parser.NextExpression(); {
		expression := parser.Expression()
		path := slices.Clone(table)
		if expression.Kind != unstable.KeyValue {
			path = nil
		}
		for parts := expression.Key(); parts.Next(); {
			offset := int(parts.Node().Raw.Offset)
			line, counted = line+strings.Count(string(text[counted:offset]), "\n"), offset
			if path = append(path, string(parts.Node().Data)); s.lines[pathKey(path)] == 0 {
				s.lines[pathKey(path)] = line
			}
		}
		if expression.Kind != unstable.KeyValue {
			table = path
		}
	}
	return s
}

func (p place) name() string { return p.path[len(p.path)-1] }

// line is where the key stands, or the inline table that holds it.
func (p place) line() (line int) {
	for n := len(p.path); n > 0 && line == 0; n-- {
		line = p.source.lines[pathKey(p.path[:n])]
	}
	return line
}

func (p place) origin() string {
	return fmt.Sprintf("%s:%d: %s", p.source.name, p.line(), strings.Join(p.path, "."))
}

func (p place) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p.origin(), fmt.Errorf(format, args...))
}

// each visits the keys of a table in the order of their names.
func (p place) each(visit func(place) error) error {
	table, ok := p.value.(map[string]any)
	if !ok {
		return p.errorf("this must be a table, as in [%s]", strings.Join(p.path, "."))
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if err := visit(place{p.source, append(slices.Clip(p.path), name), table[name]}); err != nil {
			return err
		}
	}
	return nil
}

// word is the key as a setting's name: letter case, - and _ make no difference.
func (p place) word() string { return strings.ReplaceAll(strings.ToLower(p.name()), "-", "_") }

func (p place) text() (string, error) {
	if text, ok := p.value.(string); ok {
		return text, nil
	}
	return "", p.errorf("this must be text in quotes")
}

// list reads a list of plain values, or one of them, as text.
func (p place) list() (texts []string, err error) {
	values, ok := p.value.([]any)
	if !ok {
		values = []any{p.value}
	}
	for _, value := range values {
		switch value.(type) {
		case string, int64, float64, bool:
			texts = append(texts, fmt.Sprint(value))
		default:
			return nil, p.errorf("this must be text, a number, true or false, or a list of them")
		}
	}
	return texts, nil
}
