package web

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func serve(files fstest.MapFS, method, path, accept string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(method, path, nil), httptest.NewRecorder()
	request.Header.Set("Accept", accept)
	handler(files, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "next", http.StatusTeapot) })).ServeHTTP(answer, request)
	return answer
}

func TestPagesFilesAndTheRest(t *testing.T) {
	files := fstest.MapFS{"static/app/index.html": {Data: []byte("page")}, "static/app/assets/a-1.js": {Data: []byte("script")}}
	for _, c := range []struct {
		method, path, accept string
		status               int
		body, cache          string
	}{
		{"GET", "/", "", 200, "page", "no-cache"},
		{"GET", "/sessions/a%2Fb.js", "", 200, "page", "no-cache"},
		{"GET", "/assets/a-1.js", "", 200, "script", "immutable"},
		{"GET", "/nowhere", "text/html", 404, "page", "no-cache"},
		{"GET", "/nowhere", "", 418, "next", ""},
		{"GET", "/assets/gone.js", "text/html", 418, "next", ""},
		{"GET", "/assets/../index.html", "", 418, "next", ""},
		{"GET", "/api/v1/nowhere", "text/html", 418, "next", ""},
		{"POST", "/sessions", "", 418, "next", ""},
	} {
		got := serve(files, c.method, c.path, c.accept)
		if got.Code != c.status || strings.TrimSpace(got.Body.String()) != c.body || !strings.Contains(got.Header().Get("Cache-Control"), c.cache) {
			t.Errorf("%s %s: got %d %q %v", c.method, c.path, got.Code, got.Body, got.Header())
		}
		if c.body == "page" && !strings.HasPrefix(got.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s has no strict policy", c.path)
		}
	}
}

func TestWithoutABuildThePageSaysHowToGetOne(t *testing.T) {
	unbuilt, err := static.ReadFile("static/unbuilt.html")
	if err != nil {
		t.Fatal(err)
	}
	if got := serve(fstest.MapFS{"static/unbuilt.html": {Data: unbuilt}}, "GET", "/network", ""); !strings.Contains(got.Body.String(), "make build") {
		t.Errorf("got %s", got.Body)
	}
}

func TestEveryPageHasItsSection(t *testing.T) {
	source, err := os.ReadFile("src/app/pages.ts")
	paths := regexp.MustCompile(`path: "/(\w*)`).FindAllSubmatch(source, -1)
	if len(paths) == 0 {
		t.Fatalf("found no pages: %v", err)
	}
	for _, path := range paths {
		if !slices.Contains(sections, string(path[1])) {
			t.Errorf("sections lacks %q", path[1])
		}
	}
}
