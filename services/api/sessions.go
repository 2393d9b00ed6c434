package api

import (
	"context"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/inbox"
	"github.com/synapsee/synapsee/internal/app/learning"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
)

func (s *Server) sessionRoutes() {
	route(s, access.Usage, op("GET /sessions", "listSessions", "List sessions, newest first"), s.listSessions)
	route(s, access.Usage, op("GET /sessions/{id}", "getSession", "Get a session's summary"), s.getSession)
	route(s, access.Usage, op("GET /filters", "getFilterValues", "Get the values that sessions can be filtered by"),
		s.getFilterValues)
}

type listSessionsInput struct {
	page.Request
	TimeRange
	Range string `query:"range" enum:"1h,24h,7d,30d" doc:"In place of from: this long ago. It keeps a saved view current."`
	Provenance
	Agent     string   `query:"agent" doc:"An agent that took part."`
	Tool      string   `query:"tool" doc:"A tool that was called."`
	HasErrors string   `query:"has_errors" enum:"true,false" doc:"Whether a run, model call or tool call failed."`
	Kind      string   `query:"kind" enum:"observed,talk"`
	State     string   `query:"state" enum:"open,closed" doc:"closed lists the archived sessions."`
	Statuses  []string `query:"status,explode" maxItems:"50" doc:"Repeatable: any of them."`
	Labels    []string `query:"label,explode" maxItems:"16" doc:"Repeatable: all of them."`
	Flagged   string   `query:"flagged" enum:"true,false"`
	Assignee  string   `query:"assignee"`
	Assigned  string   `query:"assigned" enum:"true,false" doc:"Whether it has an assignee."`
	Area      string   `query:"area" enum:"missing_tools,hallucination,unused_tools,error_recovery,context_loss,prompt_redundancy,delegation,unsupported_promises,efficiency,instructions,checks" doc:"Of a finding in the latest record."`
	Severity  string   `query:"severity" enum:"low,medium,high" doc:"Of a finding in the latest record; with area, of the same one."`

	Scores []string `query:"score,explode" maxItems:"8" doc:"A condition on the latest value of a score: NAME<0.5, NAME>=3, NAME=true, NAME!=text, or NAME for any value. Repeatable: all of them."`
	Sort   string   `query:"sort" maxLength:"200" doc:"risk, or score.NAME, lists the sessions that have one, the least first. A leading - puts the greatest first."`
}

func (in *listSessionsInput) filter() inbox.Filter {
	optional := func(text string) *bool { return map[string]*bool{"true": new(true), "false": new(false)}[text] }
	const day = 24 * time.Hour
	if length, given := map[string]time.Duration{"1h": time.Hour, "24h": day, "7d": 7 * day,
		"30d": 30 * day}[in.Range]; given {
		in.from = time.Now().Add(-length)
	}
	return inbox.Filter{
		Filter: sessions.Filter{
			From: in.from, To: in.to, Provenance: in.provenance, Agent: in.Agent, Tool: in.Tool,
			HasErrors: optional(in.HasErrors), Kind: in.Kind,
		},
		State: in.State, Statuses: in.Statuses, Labels: in.Labels, Flagged: optional(in.Flagged), Assignee: in.Assignee,
		Assigned: optional(in.Assigned),
		Area:     in.Area, Severity: in.Severity,
	}
}

func (s *Server) listSessions(
	ctx context.Context, caller access.Caller, in *listSessionsInput,
) (page.List[apitypes.Session], error) {
	filter := in.filter()
	if by, greatestFirst := strings.CutPrefix(in.Sort, "-"); by == "risk" {
		filter.Order, in.Sort = learning.Order(caller.Workspace, greatestFirst), ""
	}
	if err := s.scores(caller).Narrow(ctx, &filter.Filter, in.Scores, in.Sort); err != nil {
		return page.List[apitypes.Session]{}, err
	}
	list, err := s.inbox.List(ctx, caller.Workspace, filter, in.Request)
	for i := range list.Items {
		hideContent(caller, &list.Items[i])
	}
	return list, err
}

func (s *Server) getSession(
	ctx context.Context, caller access.Caller, in *SessionPath,
) (apitypes.SessionDetail, error) {
	detail, err := s.sessions.Get(ctx, caller.Workspace, in.ID)
	hideContent(caller, &detail.Session)
	if !caller.Role.Allows(access.Read) {
		detail.Notices = apitypes.WithoutSamples(detail.Notices)
	}
	return detail, err
}

// hideContent keeps the start of a prompt, and scores that are text, from those who may read none.
func hideContent(caller access.Caller, s *apitypes.Session) {
	if !caller.Role.Allows(access.Read) {
		s.Title = ""
		s.Scored = s.WithoutTexts()
	}
}

func (s *Server) getFilterValues(
	ctx context.Context, caller access.Caller, _ *struct{},
) (apitypes.FilterValues, error) {
	return s.sessions.FilterValues(ctx, caller.Workspace)
}
