//go:build heavy && linux

// Package faults checks that nothing acknowledged is lost, whatever breaks. docs/operations.md gives the long schedule.
package faults

import (
	"flag"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/test/stack"
)

var (
	faultCount = flag.Int("faults", 0, "faults for each deployment; 0 is one of each kind")
	seed       = flag.Uint64("seed", 1, "decides the load and the schedule")
	longStop   = flag.Duration("stop", 2*time.Second, "how long each engine is stopped the first time")
	rate       = flag.Float64("rate", 100, "events a second")
	noMount    = flag.Bool("no-mount", false, "as without root: fill the disk by a file-size limit, and cut no power")
	only       = flag.String("only", "", "only the faults whose name holds this")
)

const patience = 3 * time.Minute

func TestMain(m *testing.M) {
	localstack.RunChild()
	stack.Main(m)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
