// Package upgrade_test holds today's binary to what the release promised: programs that follow the docs keep working,
// and stored data opens whole. It knows both binaries from the outside only.
package upgrade_test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

const (
	releaseCommit = "d329e14c9cb13ae3101882201891fd08509cd2ac"
	repository    = "../.."
)

func TestMain(m *testing.M) { stack.Main(m) }

var building sync.Mutex

// releaseTree gives a folder with the release's files and its binary. It is built once, and kept in the user's cache.
func releaseTree(t *testing.T) string {
	t.Helper()
	building.Lock()
	defer building.Unlock()
	cache := filepath.Join(must.Get(os.UserCacheDir()), "synapsee-releases")
	tree := filepath.Join(cache, releaseCommit)
	if _, err := os.Stat(tree); err == nil {
		return tree
	}
	requireReleaseCommit(t)
	check(t, os.MkdirAll(cache, 0o755))
	scratch := must.Get(os.MkdirTemp(cache, "building"))
	defer os.RemoveAll(scratch)

	unpack := exec.Command("tar", "-x", "-C", scratch)
	unpack.Stdin = strings.NewReader(git(t, "archive", releaseCommit))
	output(t, unpack)
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", "synapsee", "./cmd/synapsee")
	build.Dir = scratch
	output(t, build)

	// The folder appears whole or not at all. Another run of the tests may have put it there meanwhile.
	if err := os.Rename(scratch, tree); !os.IsExist(err) {
		check(t, err)
	}
	return tree
}

func releaseBinary(t *testing.T) string {
	t.Helper()
	return filepath.Join(releaseTree(t), "synapsee")
}

func requireReleaseCommit(t *testing.T) {
	t.Helper()
	out, err := exec.Command("git", "-C", repository, "cat-file", "-e", releaseCommit).CombinedOutput()
	if err != nil {
		t.Fatalf("These tests need the release's commit %s in git's history. "+
			"In a shallow clone, run `git fetch --unshallow`.\n%v %s", releaseCommit, err, out)
	}
}

func git(t *testing.T, args ...string) string {
	t.Helper()
	return output(t, exec.Command("git", append([]string{"-C", repository}, args...)...))
}

// run gives what a command of synapsee prints. Its help is too wide to wrap.
func run(t *testing.T, binary string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, binary, args...)
	command.Env = append(os.Environ(), "COLUMNS=10000")
	return output(t, command)
}

func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, out, &stderr)
	}
	return string(out)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
