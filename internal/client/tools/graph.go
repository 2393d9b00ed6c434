package tools

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"
)

type networkInput struct {
	Period
	SessionID string `json:"session_id,omitempty"`
	Agent     string `json:"agent,omitempty"`
	Service   string `json:"service,omitempty"`
	Paging
}

// network is what the tool reads of the API's answer.
type network struct {
	Nodes []struct {
		ID, Kind, Name, Service string
		Count, Failures         int64
		Folded                  int
	}
	Edges []struct {
		From, To, Kind  string
		Count, Failures int64
	}
	OmittedEdges int `json:"omitted_edges"`
	Horizon      time.Time
	Partial      bool
}

func (r reader) getNetwork() Tool {
	return Define("get_network", "Get the agents and tools, which agent uses which tool and who delegates to whom, "+
		"with counts and failures.",
		func(ctx context.Context, in networkInput) (string, error) {
			return in.Whole(func(out *Text) error {
				network, err := Get[network](ctx, r.api,
					Path("/network", "from", in.From, "to", in.To, "session", in.SessionID, "agent", in.Agent, "service",
						in.Service))
				if len(network.Nodes) == 0 {
					out.Linef("No run matches.")
				}
				if network.Partial {
					out.Block("runs are left out until an upgrade is done", Pairs("before", network.Horizon))
				}
				for _, n := range network.Nodes {
					if n.Folded > 0 {
						out.Linef("The %d least busy %ss are folded into one. Narrow the call to see them.",
							n.Folded, n.Kind)
					}
				}
				if network.OmittedEdges > 0 {
					out.Linef("The %d least busy edges are left out. Narrow the call to see them.", network.OmittedEdges)
				}
				names := map[string]string{}
				for _, n := range network.Nodes {
					names[n.ID] = n.Name
					out.Linef("%s", Pairs(n.Kind, n.Name, "service", n.Service, "count", n.Count, "failures", n.Failures))
				}
				for _, e := range network.Edges {
					out.Linef("%s -%s-> %s %s", names[e.From], e.Kind, names[e.To],
						Pairs("count", e.Count, "failures", e.Failures))
				}
				return err
			})
		})
}

type queryInput struct {
	Query  string         `json:"query"`
	Params map[string]any `json:"params,omitempty" jsonschema:"Values for the query's $names."`
	Paging
}

const queryDescription = `Run read-only Cypher (FalkorDB) on the graph of agent runs:
(:Agent {name, service})-[:PARTICIPATES_IN]->(:Session {id})-[:FORMS]->(:Composition {name})<-[:MEMBER_OF]-(:Agent)
(:Trace), one run of one agent: -[:IN_SESSION]->(:Session), -[:RUN_BY]->(:Agent), -[:CHILD_OF]->(:Trace)
(:ToolCall {tool, denied}): -[:MADE_BY]->(:Agent), -[:USES]->(:Tool {name}), -[:IN_TRACE]->(:Trace)
(:Message {kind: delegation, message or reply}): -[:SENT_BY]->(:Agent), -[:SENT_TO]->(:Agent), -[:IN_TRACE]->(:Trace)
Trace, ToolCall and Message also have ok, agent, session, started_at, ended_at, and the trace_id and span_id to cite. The graph holds no prompts or results.`

func (r reader) queryGraph() Tool {
	return Define("query_graph", queryDescription, func(ctx context.Context, in queryInput) (string, error) {
		return in.Whole(func(out *Text) error {
			var result struct {
				Columns   []string
				Rows      []json.RawMessage
				Truncated bool
				Horizon   time.Time
			}
			err := r.api.Do(ctx, http.MethodPost, Path("/graph/query"),
				map[string]any{"query": in.Query, "params": in.Params}, &result)
			out.Linef("%d rows of [%s]", len(result.Rows), strings.Join(result.Columns, ", "))
			if result.Truncated {
				out.Linef("There are more than these: narrow the query, or use SKIP.")
			}
			if !result.Horizon.IsZero() {
				out.Block("older runs have left the graph and are not counted; SQL has them",
					Pairs("before", result.Horizon))
			}
			for _, row := range result.Rows {
				out.Linef("%s", row)
			}
			return err
		})
	})
}
