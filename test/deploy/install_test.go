//go:build heavy && linux

package deploy

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

// TestInstall works on a clone, and so on what is committed.
func TestInstall(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("", "synapsee-install") // another user cannot enter t.TempDir
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	clone := filepath.Join(dir, "clone")
	run(t, dir, nil, "git", "clone", "--quiet", "--depth=1", "file://"+parsertest.Root(t), clone)
	run(t, clone, []string{"GOBIN=" + filepath.Join(dir, "go")}, "go", "install", "./cmd/synapsee")
	run(t, clone, nil, "make", "install", "dist", "PREFIX="+filepath.Join(dir, "make"), "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	run(t, filepath.Join(clone, "dist"), nil, "shasum", "--check", "SHA256SUMS")
	run(t, dir, nil, "sh", "-c", "mkdir archive && tar -xzf clone/dist/*.tar.gz --strip-components=1 -C archive")
	notices := read(t, dir, "archive/THIRD_PARTY_NOTICES")
	for _, part := range []string{"The Go Authors", "github.com/twmb/franz-go v", "tree-sitter@", "## react-dom"} {
		if !strings.Contains(notices, part) {
			t.Errorf("the notices lack %q", part)
		}
	}
	if prompt := read(t, dir, "archive/examples/helpdesk/prompt.md"); !strings.Contains(prompt, "Winter sale") {
		t.Errorf("the archive lacks the tutorial's prompt: %q", prompt)
	}
	commit := run(t, clone, nil, "git", "describe", "--tags", "--always")
	check(t, os.RemoveAll(clone))
	seedEngines(t, filepath.Join(dir, "cache", "synapsee"))

	for binary, want := range map[string]struct{ version, page string }{
		"go/synapsee": {"", "make build"}, "make/bin/synapsee": {commit, "/assets/"}, "archive/synapsee": {commit, "/assets/"},
	} {
		t.Run(binary, func(t *testing.T) {
			binary := filepath.Join(dir, binary)
			if version := run(t, dir, []string{"SYNAPSEE_VERSION=unrelated"}, binary, "--version"); !strings.HasPrefix(version, "synapsee "+want.version) {
				t.Errorf("the version is %q, at %s", version, commit)
			}
			if words := run(t, dir, []string{"COMP_LINE=synapsee up --de"}, binary); words != "--demo\n" {
				t.Errorf("completion gives %q", words)
			}
			c := upInEmptyHome(t, dir, binary)
			if _, got := c.Do(http.MethodGet, c.API+"/", "", nil); !strings.Contains(string(got), want.page) {
				t.Errorf("the first page lacks %q:\n%s", want.page, got)
			}
			stack.Eventually(t, patience, func() error {
				if len(c.Sessions()) == 0 {
					return os.ErrNotExist
				}
				return nil
			})
		})
	}
}

// seedEngines spares the test a second download.
func seedEngines(t *testing.T, into string) {
	cache := engineCache(t)
	_, err := cache.ClickHouse(t.Context())
	check(t, err)
	_, err = cache.FalkorDB(t.Context())
	check(t, err)
	check(t, os.MkdirAll(into, 0o700))
	run(t, cache.Dir, []string{"INTO=" + into}, "sh", "-c", `cp -r chdb* falkordb* "$INTO"`)
}

func upInEmptyHome(t *testing.T, dir, binary string) *stack.Client {
	home, err := os.MkdirTemp(dir, "home")
	check(t, err)
	api := stack.FreeAddress(t)
	args := []string{
		"/usr/bin/env", "HOME=" + home, "XDG_CACHE_HOME=" + filepath.Join(dir, "cache"), "PATH=/usr/bin:/bin",
		binary, "up", "--demo", "--listen", api, "--otlp-http", stack.FreeAddress(t), "--otlp-grpc", stack.FreeAddress(t),
	}
	if os.Getuid() == 0 {
		run(t, dir, nil, "chown", "-R", "65534:65534", dir)
		args = slices.Insert(args, 1, "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "env")
	}
	serve(t, home, func(ctx context.Context) error { return ops.Probe(ctx, "http://"+api+"/readyz") }, args[0], args...)
	return &stack.Client{T: t, API: "http://" + api, Workspace: "demo"}
}
