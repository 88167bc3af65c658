//go:build linux

package manual

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"mvdan.cc/sh/v3/syntax"
)

// A step is one thing that the reader does: type a command, or save a file.
type step struct {
	line   int    // in the page
	text   string // the command, or the file's content
	shows  string // what the page says that the command prints
	action string // from a mark; empty for an ordinary command
	file   string // for the action "save"
}

// A mark is a comment before a code block. docs/testing.md lists the actions.
type mark struct {
	action  string
	command string // how the commands that it is about begin; empty for the whole block
	detail  string // the reason for a skip, or the name of a file
}

var (
	markPattern    = regexp.MustCompile("^<!-- test: (serve|interrupt|crash-before|skip|save)(?: `([^`]+)`)?(?:: (.+))? -->$")
	promisePattern = regexp.MustCompile(`^ shows ([^;]+)`)
	commandPattern = regexp.MustCompile(`(?m)^\s*(\$ )?(vowq|curl|aws|go|sudo|docker|export) `)
	shellLanguages = []string{"sh", "bash", "shell", "console"}
)

// readSteps returns a page's steps in reading order.
func readSteps(page []byte) ([]step, error) {
	var steps []step
	var marks []mark
	err := ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(page)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering || node.Type() != ast.TypeBlock || node.Lines().Len() == 0 {
			return ast.WalkContinue, nil
		}
		content := string(node.Lines().Value(page))
		line := 1 + strings.Count(string(page[:node.Lines().At(0).Start]), "\n")
		if node.Kind() == ast.KindHTMLBlock && strings.HasPrefix(content, "<!-- test") {
			m := markPattern.FindStringSubmatch(strings.TrimSpace(content))
			if m == nil || (m[3] != "") != (m[1] == "skip" || m[1] == "save") {
				return ast.WalkStop, fmt.Errorf("line %d: not a valid mark; docs/testing.md lists them", line)
			}
			marks = append(marks, mark{action: m[1], command: m[2], detail: m[3]})
			return ast.WalkContinue, nil
		}
		found, err := blockSteps(node, page, line, marks)
		if err != nil {
			return ast.WalkStop, fmt.Errorf("line %d: %w", line, err)
		}
		steps, marks = append(steps, found...), nil
		return ast.WalkContinue, nil
	})
	if err == nil && len(marks) > 0 {
		err = fmt.Errorf("the mark %q is before no shell block", marks[0].action)
	}
	return steps, err
}

func blockSteps(node ast.Node, page []byte, line int, marks []mark) ([]step, error) {
	content, language := string(node.Lines().Value(page)), ""
	fenced, isFenced := node.(*ast.FencedCodeBlock)
	if isFenced {
		language = string(fenced.Language(page))
	}
	isCode := isFenced || node.Kind() == ast.KindCodeBlock
	switch {
	case isCode && len(marks) == 1 && marks[0].action == "save":
		return []step{{line: line, text: content, action: "save", file: marks[0].detail}}, nil
	case isCode && len(marks) == 1 && marks[0].action == "skip" && marks[0].command == "":
		return nil, nil
	case slices.Contains(shellLanguages, language):
		return commandSteps(content, line, marks)
	case len(marks) > 0:
		return nil, fmt.Errorf("the mark %q is before no shell block", marks[0].action)
	case isCode && (language == "" || language == "text") && commandPattern.MatchString(content):
		return nil, fmt.Errorf("these commands are neither run nor marked; begin their block with %s", "```sh")
	}
	return nil, nil
}

func commandSteps(script string, firstLine int, marks []mark) ([]step, error) {
	parsed, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	var steps []step
	for _, statement := range parsed.Stmts {
		s := step{line: firstLine + int(statement.Pos().Line()) - 1, text: script[statement.Pos().Offset():statement.End().Offset()]}
		syntax.Walk(statement, func(node syntax.Node) bool {
			if comment, ok := node.(*syntax.Comment); ok {
				if promise := promisePattern.FindStringSubmatch(comment.Text); promise != nil {
					s.shows = promise[1]
				}
			}
			return true
		})
		steps = append(steps, s)
	}
	for _, m := range marks {
		matched := false
		for i := range steps {
			if strings.HasPrefix(steps[i].text, m.command) {
				steps[i].action, matched = m.action, true
			}
		}
		if !matched {
			return nil, fmt.Errorf("no command begins with %q", m.command)
		}
	}
	return slices.DeleteFunc(steps, func(s step) bool { return s.action == "skip" }), nil
}
