package api

import (
	"context"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/problems"
	"github.com/synapsee/synapsee/internal/base/page"
)

// trackingRoutes follow findings across runs.
func (s *Server) trackingRoutes() {
	route(s, access.Read, op("GET /problems", "listProblems", "List problems, the most pressing first"), s.listProblems)
	route(s, access.Read, op("GET /problems/{id}", "getProblem", "Get a problem with its remediation brief"),
		s.getProblem)
	route(s, access.Write,
		op("PATCH /problems/{id}", "markProblem", "Mark a problem open, acknowledged, fixed or dismissed"), s.markProblem)
	route(s, access.Read, op("GET /trends", "listTrends", "Count runs and findings over time, by area, agent or build"),
		s.listTrends)
}

func (s *Server) tracker(caller access.Caller) problems.Tracker {
	return problems.Tracker{Store: s.Store, Workspace: caller.Workspace}
}

type listProblemsInput struct {
	page.Request
	TimeRange
	Filters
	Status   []string `query:"status,explode" enum:"open,acknowledged,fixed,verified,dismissed" doc:"Repeatable."`
	Area     string   `query:"area" enum:"missing_tools,hallucination,unused_tools,error_recovery,context_loss,prompt_redundancy,delegation,unsupported_promises,efficiency,instructions,checks"`
	Severity string   `query:"severity" enum:"low,medium,high" doc:"At least this severe."`
	Agent    string   `query:"agent"`
	Words    string   `query:"q" maxLength:"4096" doc:"Words, of which the title must have one, or parts of words, of which title, service and agent must have all. The closest come first."`
}

func (s *Server) listProblems(
	ctx context.Context, caller access.Caller, in *listProblemsInput,
) (page.List[apitypes.Problem], error) {
	tracker := s.tracker(caller)
	tracker.Among = Runs{TimeRange: in.TimeRange, AllFilters: AllFilters{Filters: in.Filters}}.filter()
	all, err := tracker.All(ctx)
	if err != nil {
		return page.List[apitypes.Problem]{}, err
	}
	return page.Cut(problems.Filter{
		Statuses: page.Map(in.Status, func(s string) apitypes.ProblemStatus { return apitypes.ProblemStatus(s) }),
		Area:     record.Area(in.Area), Severity: record.Severity(in.Severity), Agent: in.Agent, Words: in.Words,
	}.Select(all), in.Request)
}

// ProblemPath names a problem.
type ProblemPath struct {
	ID      string `path:"id" maxLength:"200" doc:"A problem's id, or a finding's fingerprint."`
	Service string `query:"service" doc:"Picks one where several services have the fingerprint."`
}

func (p ProblemPath) ref() problems.Ref { return problems.Ref{ID: p.ID, Service: p.Service} }

func (s *Server) getProblem(
	ctx context.Context, caller access.Caller, in *ProblemPath,
) (apitypes.ProblemDetail, error) {
	return s.tracker(caller).Detail(ctx, s.records, in.ref())
}

type markProblemInput struct {
	ProblemPath
	Body apitypes.NewMark
}

func (s *Server) markProblem(
	ctx context.Context, caller access.Caller, in *markProblemInput,
) (apitypes.Problem, error) {
	in.Body.Note = s.Masker.Text(in.Body.Note)
	return s.tracker(caller).Mark(ctx, in.ref(), in.Body, caller.Name)
}

type listTrendsInput struct {
	page.Request
	problems.TrendQuery
	Runs
}

func (s *Server) listTrends(
	ctx context.Context, caller access.Caller, in *listTrendsInput,
) (page.List[apitypes.Trend], error) {
	trends, err := s.tracker(caller).Trends(ctx, in.TrendQuery, in.filter())
	if err != nil {
		return page.List[apitypes.Trend]{}, err
	}
	return page.Cut(trends, in.Request)
}
