//go:build heavy

package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/test/bench/ways"
)

// It judges no time: it keeps the scripts in step with the product.
func TestEveryWayInIsTimed(t *testing.T) {
	bench := exec.CommandContext(t.Context(), "go", "run", ".", "--rows=reads", "--events=6000", "--runs=1", "--only=idle")
	bench.Stderr = os.Stderr
	out, err := bench.Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, script := range ways.Scripts {
		for _, w := range script.Ways {
			if !strings.Contains(string(out), "| `"+w.Call+"` | ") {
				t.Errorf("no figure for %s", w.Call)
			}
		}
	}
}
