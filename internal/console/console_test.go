package console

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func request(method, path, etag string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, path, nil), httptest.NewRecorder()
	r.Header.Set("If-None-Match", etag)
	Handler().ServeHTTP(w, r)
	return w
}

func TestEveryFileIsServedWithItsTypeAndRevalidated(t *testing.T) {
	var paths []string
	err := fs.WalkDir(files, "static", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, prefix+strings.TrimPrefix(name, "static/"))
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		t.Fatalf("%d files, %v", len(paths), err)
	}
	for _, path := range paths {
		w := request(http.MethodGet, path, "")
		if w.Code != http.StatusOK || w.Header().Get("Content-Type") == "" || w.Body.Len() == 0 {
			t.Errorf("%s: status %d, type %q, %d bytes", path, w.Code, w.Header().Get("Content-Type"), w.Body.Len())
		}
		if again := request(http.MethodGet, path, w.Header().Get("ETag")); again.Code != http.StatusNotModified {
			t.Errorf("%s with its ETag: status %d", path, again.Code)
		}
	}
}

func TestEveryAnswerCarriesThePolicy(t *testing.T) {
	for _, c := range []struct {
		method, path string
		status       int
	}{
		{http.MethodGet, "/console/", http.StatusOK},
		{http.MethodHead, "/console/", http.StatusOK},
		{http.MethodGet, "/console", http.StatusFound},
		{http.MethodGet, "/console/missing.js", http.StatusNotFound},
		{http.MethodGet, "/console/.", http.StatusNotFound},
		{http.MethodGet, "/console/../console.go", http.StatusNotFound},
		{http.MethodPost, "/console/", http.StatusMethodNotAllowed},
	} {
		w := request(c.method, c.path, "")
		got := w.Header().Get("Content-Security-Policy")
		if w.Code != c.status || !strings.HasPrefix(got, "default-src 'none';") || strings.Contains(got, "unsafe") {
			t.Errorf("%s %s: status %d, want %d; policy %q", c.method, c.path, w.Code, c.status, got)
		}
	}
}
