package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/wire"
)

func lineAsBody(_ int, line []byte) (*wire.Message, error) {
	return &wire.Message{Content: wire.Content{BodyBase64: line}}, nil
}

func linesOf(t *testing.T, in io.Reader, limit int) (lines []string, batches int, err error) {
	err = readBatches(t.Context(), splitLines(in, limit, lineAsBody), func(batch lineBatch) error {
		for _, m := range batch.messages {
			lines = append(lines, string(m.BodyBase64))
		}
		batches++
		return nil
	})
	return lines, batches, err
}

func TestLinesAsPeopleSaveThem(t *testing.T) {
	for text, want := range map[string]string{
		"a\nb\n":                  `["a" "b"] <nil>`,
		"a\rb\r":                  `[] line 1: the input's lines end with CR alone; save it with LF or CRLF`,
		"a\n \t\nb":               `["a" "b"] <nil>`,
		"\uFEFFa\r\n\r\nb\r\n\n":  `["a" "b"] <nil>`,
		" a\t\n\xff\rb\n":         `[" a\t" "\xff\rb"] <nil>`,
		"\uFEFF12345\r\n123456\n": `["12345"] line 2: it is over the limit of 5 bytes`,
		"\xff\xfea\x00\n\x00":     `[] line 1: the input is UTF-16; save it as UTF-8`,
	} {
		lines, _, err := linesOf(t, strings.NewReader(text), 5)
		if got := fmt.Sprintf("%q %v", lines, err); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestBatchesAreBoundedInCountAndSize(t *testing.T) {
	long := strings.Repeat("x", batchBytes+1)
	lines, batches, err := linesOf(t, strings.NewReader(strings.Repeat("a\n", 2001)+long+"\nb\n"), len(long))
	if len(lines) != 2003 || lines[2001] != long || batches != 5 || err != nil {
		t.Errorf("got %d lines in %d batches, %v", len(lines), batches, err)
	}
}

type endlessLine struct{}

func (endlessLine) Read(p []byte) (int, error) { return len(p), nil }

func TestAnEndlessLineIsRefused(t *testing.T) {
	if _, _, err := linesOf(t, endlessLine{}, 1<<20); err == nil || !strings.Contains(err.Error(), "line 1: it is over") {
		t.Error(err)
	}
}

func TestALineIsSentWithoutWaitingForTheNext(t *testing.T) {
	in, out := io.Pipe()
	defer out.Close()
	go func() { _, _ = io.WriteString(out, "whole\npart") }()
	ctx, interrupt := context.WithCancel(t.Context())
	err := readBatches(ctx, splitLines(in, 10, lineAsBody), func(lineBatch) error {
		interrupt()
		return nil
	})
	if !errors.Is(err, errInterrupted) {
		t.Error(err)
	}
}

func FuzzLines(f *testing.F) {
	f.Add("a\r\n\nb\r\r\nc")
	f.Fuzz(func(t *testing.T, text string) {
		text = "first\n" + text
		var want []string
		for line := range strings.SplitSeq(text, "\n") {
			if line = strings.TrimSuffix(line, "\r"); strings.Trim(line, " \t") != "" {
				want = append(want, line)
			}
		}
		if got, _, err := linesOf(t, strings.NewReader(text), len(text)); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}
