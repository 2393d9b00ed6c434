// Package web serves the dashboard that `make build` puts in static/app.
//
// A binary that was built without it still works: its pages say how to get the dashboard.
package web

import (
	"bytes"
	"embed"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"time"
)

//go:embed static
var static embed.FS

// sections are the first segments of the pages in src/app/pages.ts.
var sections = []string{
	"", "sessions", "records", "traces", "problems", "search", "heart", "trends", "scores", "agents", "tools", "usage",
	"compare", "checks", "suites", "learning", "network", "sql", "cypher", "setup", "pipeline", "alerts", "settings",
}

// policy lets a page load its own files and call its own API, and show images that it holds itself.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; " +
	"connect-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// Handler serves the dashboard's pages and files, and leaves every other request to next.
func Handler(next http.Handler) http.Handler { return handler(static, next) }

func handler(files fs.FS, next http.Handler) http.Handler {
	page, err := fs.ReadFile(files, "static/app/index.html")
	if err != nil {
		page, _ = fs.ReadFile(files, "static/unbuilt.html") // it is committed
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		section, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		case r.Method != http.MethodGet && r.Method != http.MethodHead, section == "api":
			next.ServeHTTP(w, r)
		case section == "assets":
			file, err := fs.ReadFile(files, "static/app"+r.URL.Path)
			if err != nil {
				next.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Cache-Control", "public, max-age=31536000, immutable") // its name holds its hash
			http.ServeContent(w, r, r.URL.Path, time.Time{}, bytes.NewReader(file))
		case slices.Contains(sections, section):
			writePage(w, http.StatusOK, page)
		case strings.Contains(r.Header.Get("Accept"), "text/html"):
			writePage(w, http.StatusNotFound, page) // which tells a person so
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func writePage(w http.ResponseWriter, status int, page []byte) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Cache-Control", "no-cache")
	w.WriteHeader(status)
	_, _ = w.Write(page)
}
