//go:build heavy && linux

package deploy

import (
	"slices"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/parsers/parsertest"
)

// The Dockerfile builds the root module alone, from what .dockerignore lets through.
func TestImageGetsEverySource(t *testing.T) {
	root := parsertest.Root(t)
	allowed := strings.Fields(read(t, root, ".dockerignore"))
	listed := run(t, root, []string{"GOWORK=off", "CGO_ENABLED=0"}, "go", "list", "-deps", "./cmd/synapsee")
	for name := range strings.FieldsSeq(listed) {
		path, ours := strings.CutPrefix(name, "github.com/synapsee/synapsee/")
		if folder, _, _ := strings.Cut(path, "/"); ours && !slices.Contains(allowed, "!"+folder) {
			t.Errorf(".dockerignore leaves out %s", path)
		}
	}
}
