// Package console serves the web console: static files that call /v1 from the
// browser. The files hold no data, so they need no access key.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed static
var files embed.FS

const prefix = "/console/"

// policy allows the console's own files and its broker, and nothing else.
// Trusted Types with no policy make the browser refuse to parse any string as
// markup, so that a slip in the console cannot run a message's body.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

// mediaTypes does not ask the system's table, which may call a script plain
// text; a browser then refuses to load it.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Handler serves /console and the paths under it.
func Handler() http.Handler { return http.HandlerFunc(serve) }

func serve(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "the console's files are read with GET", http.StatusMethodNotAllowed)
		return
	}
	name, found := strings.CutPrefix(r.URL.Path, prefix)
	if !found {
		header.Set("Location", "console/") // relative, for a proxy that adds a prefix
		w.WriteHeader(http.StatusFound)
		return
	}
	if name == "" {
		name = "index.html"
	}
	data, err := files.ReadFile("static/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	header.Set("Content-Type", mediaTypes[path.Ext(name)])
	header.Set("Cache-Control", "no-cache") // an upgrade must not mix old files with new
	header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
}
