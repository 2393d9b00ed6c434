package demo

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Report prints the recorded sessions as ClickHouse has them, and the size of the network as FalkorDB has it.
func Report(ctx context.Context, to io.Writer, tables *store.Store, graphs *graph.DB) error {
	sessions, err := sessionsIn(ctx, tables)
	if err != nil {
		return err
	}
	network, err := graphs.Network(ctx, Workspace, graph.Filter{})
	if err != nil {
		return err
	}
	kinds := map[string]int{}
	for _, node := range network.Nodes {
		kinds[node.Kind]++
	}
	fmt.Fprintf(to, "The demo runs became %d sessions, and a graph of %d agents, %d tools and %d compositions.\n",
		len(sessions), kinds[graph.KindAgent], kinds[graph.KindTool], kinds[graph.KindComposition])
	maps.DeleteFunc(sessions, func(id string, _ []*resolve.Summary) bool { return sessionPattern.MatchString(id) })
	fmt.Fprintf(to, "Those of %s and %s are made up, with their builds, people and scores. The other %d were\n"+
		"recorded from real runtimes, on scripted models:\n\n", shopService, docsService, len(sessions))
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  RUNTIME\tMODEL CALLS\tTOOL CALLS\tDELEGATIONS\tERRORS\tAGENTS")
	var lines []string
	for _, summaries := range sessions {
		sum := resolve.Sum(summaries)
		f := apitypes.FiguresOf(&sum)
		var calls, delegations int64
		for _, t := range f.Tools {
			calls += t.Calls
		}
		for _, d := range f.Delegations {
			delegations += d.Count
		}
		agents := strings.Trim(fmt.Sprintf("%q", strings.Join(f.Agents, ", ")), `"`)
		lines = append(lines, fmt.Sprintf("  %s\t%d\t%d\t%d\t%d\t%s\n", sum.Runtime, f.ModelCalls, calls, delegations,
			f.Errors, agents))
	}
	slices.Sort(lines)
	fmt.Fprint(table, strings.Join(lines, ""))
	return table.Flush()
}

func sessionsIn(ctx context.Context, tables *store.Store) (map[string][]*resolve.Summary, error) {
	units, err := tables.SummariesWhere(ctx, Workspace, "active")
	sessions := map[string][]*resolve.Summary{}
	for i, u := range units {
		sessions[u.Session] = append(sessions[u.Session], &units[i].Summary)
	}
	delete(sessions, "")
	return sessions, err
}
