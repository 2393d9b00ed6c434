// Command bench measures Synapsee beside its peers, as docs/performance.md describes. It needs Linux.
//
// Tables go to standard output as Markdown, and progress to standard error. A lost event fails the run; a missed target does not.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/test/load"
)

type flags struct {
	Rows    []string `default:"${default_rows}" enum:"${default_rows},tune" help:"What to measure: ${enum}."`
	Loads   []string `enum:"${loads}" help:"Loads to use in place of each row's own: ${enum}."`
	Seed    uint64   `default:"1" help:"Seed of the loads. Tune on one and report another."`
	Events  int      `help:"Events in a run, in place of each load's own size."`
	Chats   string   `type:"existingfile" help:"A gzipped file of runs, as for import chat, from which to make the long loads."`
	Runs    int      `default:"3" help:"Runs of each measurement."`
	NoPeers bool     `help:"Measure Synapsee alone."`
	Binary  string   `type:"existingfile" help:"The synapsee to measure. By default it is built from this source tree."`
	Stores  string   `type:"path" placeholder:"DIR" help:"Keep the filled stores of the rows reads and sustained here, and use them again."`
	Only    string   `placeholder:"REGEXP" help:"Of the row reads, time only the ways that match, as in 'routes GET /search.* idle'."`
	Profile string   `type:"path" placeholder:"DIR" help:"Save CPU profiles of Synapsee here. Profiling costs a few percent."`
}

func main() {
	localstack.RunChild()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var err error
	if len(os.Args) > 1 && os.Args[1] == enginesCommand {
		err = serveEngines(ctx, os.Args[2:])
	} else {
		err = run(ctx)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	b := &bench{measured: map[trial][]result{}}
	var names []string
	for _, r := range rows {
		if r.name != "tune" {
			names = append(names, r.name)
		}
	}
	kong.Parse(&b.flags, kong.Name("bench"), kong.Vars{"default_rows": strings.Join(names, ","), "loads": strings.Join(load.Names, ",")})
	if runtime.GOOS != "linux" || b.Runs < 1 {
		return errors.New("it needs Linux, for /proc, and at least one run")
	}
	if b.NoPeers && slices.Contains(b.Rows, "tune") {
		return errors.New("the row tune measures the Collector, which --no-peers leaves out")
	}
	if b.dir, err = os.MkdirTemp("", "synapsee-bench-"); err != nil {
		return err
	}
	b.source, b.Stores = load.Source(), cmp.Or(b.Stores, filepath.Join(b.dir, "stores"))
	if b.Binary == "" {
		b.Binary = filepath.Join(b.dir, "synapsee")
		build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", b.Binary, "github.com/synapsee/synapsee/cmd/synapsee")
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("build synapsee: %w: %s", err, out)
		}
	}

	start := time.Now()
	fmt.Printf("Seed %d, %d cores, %s. Each figure is the median of %d runs, with the least and the greatest.\n", b.Seed, runtime.NumCPU(), runtime.Version(), b.Runs)
	for _, r := range rows {
		if !slices.Contains(b.Rows, r.name) {
			continue
		}
		loads := r.loads
		if len(b.Loads) > 0 {
			loads = b.Loads
		}
		fmt.Printf("\n### %s\n", r.title)
		if err := r.measure(b, ctx, loads); err != nil {
			return fmt.Errorf("%s: %w\nThe logs are in %s", r.name, err, b.dir)
		}
	}
	fmt.Fprintln(os.Stderr, "done in", time.Since(start).Round(time.Second))
	return os.RemoveAll(b.dir)
}
