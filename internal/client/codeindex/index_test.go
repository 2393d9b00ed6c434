package codeindex

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func write(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string) *Index {
	t.Helper()
	index, err := Open(dir, "")
	must(t, err)
	t.Cleanup(func() { index.Close() })
	return index
}

func look(t testing.TB, index *Index) *Snapshot {
	t.Helper()
	snapshot, err := index.Snapshot(t.Context())
	must(t, err)
	return snapshot
}

func snapshotOf(t testing.TB, files map[string]string) *Snapshot {
	t.Helper()
	return look(t, open(t, write(t, t.TempDir(), files)))
}

func brief(hits []Hit) (lines []string) {
	for _, h := range hits {
		line := strings.TrimSpace(fmt.Sprintf("%s:%d %s %s", h.Path, h.Line, h.Kind, h.Symbol))
		if h.Guessed {
			line += "?"
		}
		lines = append(lines, line)
	}
	return lines
}

func same(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func finds(t *testing.T, s *Snapshot, query, kind string, want ...string) {
	t.Helper()
	hits, err := s.Search(query, kind)
	must(t, err)
	same(t, kind+" "+query, brief(hits), want...)
}

func (s *Snapshot) allPaths() (paths []string) {
	for _, f := range s.files {
		paths = append(paths, f.path)
	}
	slices.Sort(paths)
	return paths
}

func TestFollowsEdits(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{"a.py": "def old(): pass\n", "b.go": "package b\nfunc Gone() {}\n"})
	index := open(t, dir)
	finds(t, look(t, index), "old", "function", "a.py:1 function old")

	// The same size and, as on a file system with coarse times, the same time.
	before, err := os.Stat(filepath.Join(dir, "a.py"))
	must(t, err)
	write(t, dir, map[string]string{"a.py": "def new(): pass\n", "sub/c.ts": "function added() {}\n"})
	must(t, os.Chtimes(filepath.Join(dir, "a.py"), before.ModTime(), before.ModTime()))
	must(t, os.Remove(filepath.Join(dir, "b.go")))
	s := look(t, index)
	finds(t, s, "old", "")
	finds(t, s, "Gone", "")
	finds(t, s, "new", "function", "a.py:1 function new")
	finds(t, s, "added", "function", "sub/c.ts:1 function added")

	write(t, dir, map[string]string{".gitignore": "sub/\n"})
	finds(t, look(t, index), "added", "")
}

func TestIgnoresAsGitDoes(t *testing.T) {
	files := map[string]string{
		".gitignore":     "\ufeff*.log\r\n!keep.log\n/top.txt\nbuild/\n# note\n\\#hash\ndocs/**/draft*\nout/**\n!out/kept\n{a,b}\n[x-z]1\n[!x-z]2\nspace \n**/deep/er\nshut/\n!shut/in\nstar/*\n!star/in/\n",
		"sub/.gitignore": "!again.log\n/here\nnested/file\n",
	}
	for name := range strings.FieldsSeq(`a.log keep.log sub/again.log again.log sub/b.log top.txt sub/top.txt build/x sub/build/x other/build
		#hash docs/draft1 docs/a/b/draft2 docs/final out/x out/kept a {a,b} y1 a1 y2 a2 space deep/er one/deep/er/x deep/est
		shut/in star/x star/in/x sub/here sub/more/here here sub/nested/file nested/file`) {
		files[name] = "x"
	}
	dir := write(t, t.TempDir(), files)
	must(t, exec.Command("git", "init", "-q", dir).Run())
	listed, err := exec.Command("git", "-C", dir, "ls-files", "--others", "--exclude-per-directory=.gitignore").Output()
	must(t, err)
	same(t, "files", look(t, open(t, dir)).allPaths(), strings.Fields(string(listed))...)
}

func TestPassesOver(t *testing.T) {
	outside := write(t, t.TempDir(), map[string]string{"private.py": "def outside(): pass\n"})
	dir := write(t, t.TempDir(), map[string]string{
		"kept.py": "x = 1\n", "secrets.py": "x = 1\n", "empty.go": "", "prompt.txt": strings.Repeat("one long line ", 500),
		".env": "A=1", "sub/.env.local": "A=1", "prod.env": "A=1", "tls.key": "k", "secrets.yaml": "a: b",
		"account.json": `{"private_key": "-----BEGIN PRIVATE KEY-----"}`,
		"image.png":    "\x89PNG\x00", "huge.txt": strings.Repeat("line\n", maxFileBytes), "app.min.js": "f()", "bundle.js": strings.Repeat("f();", 1000),
		"node_modules/m/index.js": "f()", "env/pyvenv.cfg": "", "env/lib/m.py": "x = 1",
	})
	must(t, os.Symlink(outside, filepath.Join(dir, "folder")))
	must(t, os.Symlink(filepath.Join(outside, "private.py"), filepath.Join(dir, "link.py")))
	must(t, os.Symlink(".", filepath.Join(dir, "loop")))
	same(t, "files", look(t, open(t, dir)).allPaths(), "empty.go", "kept.py", "prompt.txt", "secrets.py")
}

func TestReadsFilesAsPeopleSaveThem(t *testing.T) {
	wide := "\xff\xfe"
	for _, c := range "\r\ndef wide(): pass\r\n" {
		wide += string(c) + "\x00"
	}
	s := snapshotOf(t, map[string]string{
		"bom.go": "\ufeffpackage a\r\nfunc Marked() {}\r\n", "wide.py": wide, "latin.py": "# caf\xe9\ndef latin(): pass", "notes.md": "İ\nÜber uns\n",
	})
	finds(t, s, "Marked", "function", "bom.go:2 function Marked")
	finds(t, s, "wide", "function", "wide.py:2 function wide")
	finds(t, s, "latin", "function", "latin.py:2 function latin")
	finds(t, s, "über", "text", "notes.md:2 text")
}

func TestIdentity(t *testing.T) {
	for _, c := range []struct {
		files map[string]string
		want  Identity
	}{
		{nil, Identity{Scale: "micro"}},
		{
			map[string]string{"go.mod": "module example.com/acme/shop/v2\n\nrequire github.com/gin-gonic/gin v1.0.0\nrequire github.com/go-chi/chi v1.0.0 // indirect\n", "a.go": "package a" + strings.Repeat("\n", 2500)},
			Identity{"shop", []string{"Go"}, []string{"Gin"}, "small", 1, 2500},
		},
		{
			map[string]string{"pyproject.toml": "[tool.x]\nname = 'no'\n[project]\nversion = '1'\nname = \"desk\"\ndependencies = [\"fastapi>=1\"]\n", "a.py": "from langgraph.graph import END\n\n", "b.sh": "ls\n"},
			Identity{"desk", []string{"Python", "Shell"}, []string{"LangGraph", "FastAPI"}, "micro", 2, 3},
		},
		{
			map[string]string{"package.json": `{"author": {"name": "no"}, "name": "site", "dependencies": {"react": "1", "expressive": "1"}}`, "a.tsx": "\n"},
			Identity{"site", []string{"TypeScript"}, []string{"React"}, "micro", 1, 1},
		},
	} {
		if diff := cmp.Diff(c.want, snapshotOf(t, c.files).Identity()); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}
