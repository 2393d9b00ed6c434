package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/network"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/graph"
)

func (s *Server) networkRoutes() {
	route(s, access.Usage,
		op("GET /network", "getNetwork", "Get the agents, tools and compositions, and the traffic between them"),
		s.getNetwork)
	route(s, access.Usage,
		op("GET /network/steps", "listNetworkSteps",
			"List the runs, calls or messages behind a node or an edge, newest first"), s.listNetworkSteps)
	route(s, access.Usage, op("POST /graph/query", "queryGraph", "Run read-only Cypher on the workspace's graph"),
		s.queryGraph)
}

// NetworkPicks are the filters that only the network has.
type NetworkPicks struct {
	Session string `query:"session" doc:"A session's id or readable name."`
	Agent   string `query:"agent" doc:"An agent's name: its runs and calls, and the messages that it sent or was sent."`
}

// NetworkFilter picks the steps that a network adds up.
type NetworkFilter struct {
	TimeRange
	NetworkPicks
	Runtime string `query:"runtime"`
	Service string `query:"service"`
}

func (s *Server) graphFilter(ctx context.Context, caller access.Caller, in NetworkFilter) (graph.Filter, error) {
	filter := graph.Filter{
		From: in.from, To: in.to, Session: in.Session, Agent: in.Agent, Runtime: in.Runtime, Service: in.Service,
	}
	if in.Session == "" {
		return filter, nil
	}
	found, err := s.sessions.Find(ctx, caller.Workspace, in.Session)
	if err == nil {
		filter.Session = found.Session
	} else if errors.Is(err, sessions.ErrNotFound) { // like any other filter that nothing meets
		err = nil
	}
	return filter, err
}

// NetworkView is a network, and how far back the steps behind it can be listed.
type NetworkView struct {
	graph.Network
	Horizon time.Time `json:"horizon,omitzero" doc:"If set, runs that ended before this time have left the graph to bound its memory, so /network/steps lacks them. The network counts them, unless partial is set."`
	Partial bool      `json:"partial,omitempty" doc:"The network lacks the runs before the horizon, until data from an earlier release is brought up to date."`
}

type networkInput struct {
	TimeRange
	AllFilters
	NetworkPicks
}

func (s *Server) getNetwork(ctx context.Context, caller access.Caller, in *networkInput) (view NetworkView, err error) {
	scope := network.Scope{Workspace: caller.Workspace}
	scope.Filter, err = s.graphFilter(ctx, caller, NetworkFilter{in.TimeRange, in.NetworkPicks, in.Runtime, in.Service})
	if err != nil {
		return view, err
	}
	// These two pick steps, and the other filters whole sessions.
	in.selected.Runtime, in.selected.Service = "", ""
	in.selected.WithSuiteRuns = true
	if scope.Among, err = s.sessionsOf(ctx, caller, &in.Filters); err != nil {
		return view, err
	}
	lacksCalls, err := s.intake.LacksCalls(ctx, caller.Workspace)
	if err != nil {
		return view, err
	}
	if lacksCalls {
		return s.networkOfGraph(ctx, scope)
	}
	if view.Network, err = network.Read(ctx, s.Store, scope); err != nil {
		return view, err
	}
	// The network does not need the graph, so it does without the horizon while that is away.
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	view.Horizon, _ = s.Graph.Horizon(brief, caller.Workspace)
	return view, nil
}

// networkOfGraph answers while the table calls is filled after an upgrade.
func (s *Server) networkOfGraph(ctx context.Context, scope network.Scope) (view NetworkView, err error) {
	if scope.Among.SQL != "" {
		return view, huma.Error503ServiceUnavailable("until data from an earlier release is brought up to date, " +
			"the network takes only time, session, agent, runtime and service; status shows the progress")
	}
	if view.Network, err = s.Graph.Network(ctx, scope.Workspace, scope.Filter); err != nil {
		return view, err
	}
	view.Horizon, err = s.Graph.Horizon(ctx, scope.Workspace)
	view.Partial = !view.Horizon.IsZero()
	return view, err
}

type listNetworkStepsInput struct {
	NetworkFilter
	page.Request
	Node     string `query:"node" doc:"A node's id. Give it, or the three parameters of an edge."`
	EdgeFrom string `query:"edge_from"`
	EdgeTo   string `query:"edge_to"`
	EdgeKind string `query:"edge_kind" enum:"uses,delegation,message,reply,member_of"`
	Failed   bool   `query:"failed" doc:"Only the steps that failed."`
}

func (s *Server) listNetworkSteps(
	ctx context.Context, caller access.Caller, in *listNetworkStepsInput,
) (page.List[graph.Step], error) {
	filter, err := s.graphFilter(ctx, caller, in.NetworkFilter)
	if err != nil {
		return page.List[graph.Step]{}, err
	}
	of := graph.Selection{Node: in.Node, From: in.EdgeFrom, To: in.EdgeTo, Kind: in.EdgeKind, Failed: in.Failed}
	steps, next, err := s.Graph.Behind(ctx, caller.Workspace, of, filter, in.Limit, in.Cursor)
	return page.Of(steps, next), err
}

// GraphQuery is a user's Cypher.
type GraphQuery struct {
	Query  string         `json:"query" minLength:"1" example:"MATCH (a:Agent) RETURN a.name"`
	Params map[string]any `json:"params,omitempty" nullable:"true" doc:"Values for the query's $names."`
}

// UnmarshalJSON keeps whole numbers whole, which a float64 would not past 2^53.
func (q *GraphQuery) UnmarshalJSON(data []byte) error {
	type plain GraphQuery
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode((*plain)(q))
}

func (s *Server) queryGraph(
	ctx context.Context, caller access.Caller, in *struct{ Body GraphQuery },
) (graph.Result, error) {
	return s.Graph.Query(ctx, caller.Workspace, in.Body.Query, in.Body.Params)
}
