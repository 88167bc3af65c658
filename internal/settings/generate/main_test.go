package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestGeneratedFilesAreUpToDate(t *testing.T) {
	const root = "../../.."
	files, err := generate(root)
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		if got, err := os.ReadFile(filepath.Join(root, path)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is stale or missing: run `go generate ./internal/settings`", path)
		}
	}
}

func TestAPartIsReplacedOnlyBetweenItsOwnMarkers(t *testing.T) {
	const start, end = "before\n# Code generated: gauges\n", "# End of generated code\nafter\n"
	got, err := replacePart([]byte(start+"stale\n"+end), "gauges")
	if err != nil || !bytes.HasPrefix(got, []byte(start)) || !bytes.HasSuffix(got, []byte(end)) || bytes.Contains(got, []byte("stale")) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, page := range []string{start, end, start + "written\n# Code generated: exits\n" + end} {
		if got, err := replacePart([]byte(page), "gauges"); err == nil {
			t.Errorf("%q became %q", page, got)
		}
	}
}
