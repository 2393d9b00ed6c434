// Package demo puts sample runs through the pipeline, and tells what they turned into.
package demo

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/graph"
	"github.com/synapsee/synapsee/internal/kafka"
	"github.com/synapsee/synapsee/internal/otlp"
	"github.com/synapsee/synapsee/internal/resolve"
	"github.com/synapsee/synapsee/internal/session"
	"github.com/synapsee/synapsee/internal/source"
	"github.com/synapsee/synapsee/internal/store"
	"github.com/synapsee/synapsee/parsers"
)

// Workspace is where the samples go, apart from real runs.
const Workspace = "demo"

// Load sends the samples, and returns once the pipeline has dealt with them. Loading them again changes nothing.
func Load(ctx context.Context, cfg kafka.Config, sources *source.Set, admin *kafka.Admin) error {
	records, err := samples(sources)
	if err != nil {
		return err
	}
	producer, err := cfg.NewClient()
	if err != nil {
		return err
	}
	defer producer.Close()
	if err := kafka.Produce(ctx, producer, records...); err != nil {
		return err
	}
	// Under other traffic the pipeline is never idle, and by then it has long since taken these.
	const patience = 20 * time.Second
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if progress, err := admin.Progress(ctx); err != nil || progress.Idle {
			return err
		}
	}
	return nil
}

func samples(sources *source.Set) (records []*kgo.Record, err error) {
	names, _ := fs.Glob(parsers.Samples, "*/testdata/*/*.pb") // the pattern is valid
	for _, name := range names {
		var signal otlp.Signal
		if err := signal.UnmarshalText([]byte(path.Ext(strings.TrimSuffix(name, ".pb"))[1:])); err != nil {
			return nil, err
		}
		body, err := parsers.Samples.ReadFile(name)
		if err != nil {
			return nil, err
		}
		topic, _ := sources.TopicOf(source.Default, signal) // it always exists
		records = append(records, &kgo.Record{Topic: topic.Name, Value: body, Headers: source.Envelope{Workspace: Workspace, Encoding: source.Proto}.Headers()})
	}
	return records, nil
}

// Report prints the workspace's sessions as ClickHouse has them, and the size of its network as FalkorDB has it.
func Report(ctx context.Context, to io.Writer, tables *store.Store, graphs *graph.DB) error {
	units, err := tables.SummariesWhere(ctx, Workspace, "active")
	if err != nil {
		return err
	}
	network, err := graphs.Network(ctx, Workspace, graph.Filter{})
	if err != nil {
		return err
	}
	sessions := map[string][]*resolve.Summary{}
	for i, u := range units {
		sessions[u.Session] = append(sessions[u.Session], &units[i].Summary)
	}
	delete(sessions, "")
	kinds := map[string]int{}
	for _, node := range network.Nodes {
		kinds[node.Kind]++
	}
	fmt.Fprintf(to, "The demo runs became %d sessions, and a graph of %d agents, %d tools and %d compositions:\n\n",
		len(sessions), kinds[graph.KindAgent], kinds[graph.KindTool], kinds[graph.KindComposition])
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  RUNTIME\tMODEL CALLS\tTOOL CALLS\tDELEGATIONS\tERRORS\tAGENTS")
	var lines []string
	for summaries := range maps.Values(sessions) {
		sum := resolve.Sum(summaries)
		f := session.FiguresOf(&sum)
		var calls, delegations int64
		for _, t := range f.Tools {
			calls += t.Calls
		}
		for _, d := range f.Delegations {
			delegations += d.Count
		}
		agents := strings.Trim(fmt.Sprintf("%q", strings.Join(f.Agents, ", ")), `"`)
		lines = append(lines, fmt.Sprintf("  %s\t%d\t%d\t%d\t%d\t%s\n", sum.Runtime, f.ModelCalls, calls, delegations, f.Errors, agents))
	}
	slices.Sort(lines)
	fmt.Fprint(table, strings.Join(lines, ""))
	return table.Flush()
}
