package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/usage"
	"github.com/synapsee/synapsee/internal/base/page"
)

const csvType = "text/csv; charset=utf-8"

func (s *Server) usageRoutes() {
	route(s, access.Usage,
		op("GET /agents", "listAgents", "List agents with their runs, latency, tokens and cost, the busiest first"),
		s.listAgents)
	route(s, access.Usage, op("GET /tools", "listTools", "List tools with their calls and latency, the busiest first"),
		s.listTools)
	route(s, access.Usage, op("GET /usage", "getUsage", "Report tokens and cost, in groups"), s.getUsage)
	download := op("GET /usage.csv", "getUsageCSV", "Report tokens and cost as CSV")
	download.Responses = map[string]*huma.Response{
		"200": {Content: map[string]*huma.MediaType{"text/csv": {Schema: &huma.Schema{Type: huma.TypeString}}}},
	}
	rawRoute(s, access.Usage, download, s.getUsageCSV)
}

// UsageScope picks the calls that are added up.
type UsageScope struct {
	TimeRange
	AllFilters
	Agent string `query:"agent"`
}

func (in UsageScope) scope(caller access.Caller) usage.Scope {
	return usage.Scope{
		Workspace: caller.Workspace, From: in.from, To: in.to, Provenance: in.provenance, Among: in.among, Agent: in.Agent,
	}
}

func (s *Server) usage() usage.Reader { return usage.Reader{Store: s.Store, Prices: s.prices} }

type statsInput struct {
	UsageScope
	page.Request
	Interval string `query:"interval" default:"day" enum:"hour,day" doc:"The step of the series, in UTC."`
}

var intervals = map[string]time.Duration{"hour": time.Hour, "day": 24 * time.Hour}

func (s *Server) listAgents(ctx context.Context, caller access.Caller, in *statsInput) (apitypes.AgentList, error) {
	agents, counted, err := s.usage().Agents(ctx, in.scope(caller), intervals[in.Interval])
	if err != nil {
		return apitypes.AgentList{}, err
	}
	list, err := page.Cut(agents, in.Request)
	return apitypes.AgentList{List: list, CountedRange: counted}, err
}

func (s *Server) listTools(ctx context.Context, caller access.Caller, in *statsInput) (apitypes.ToolList, error) {
	tools, counted, err := s.usage().Tools(ctx, in.scope(caller), intervals[in.Interval])
	if err != nil {
		return apitypes.ToolList{}, err
	}
	list, err := page.Cut(tools, in.Request)
	return apitypes.ToolList{List: list, CountedRange: counted}, err
}

type usageInput struct {
	UsageScope
	Month   string   `query:"month" doc:"A month in UTC, in place of from and to. With none of the three, all time." example:"2027-01"`
	GroupBy []string `query:"group_by" default:"model" maxItems:"4" doc:"Any of person, team, agent, model, service, runtime, environment, build, session, day, hour and attribute:KEY."`
}

func (s *Server) getUsage(ctx context.Context, caller access.Caller, in *usageInput) (apitypes.UsageReport, error) {
	scope := in.scope(caller)
	scope.Model = in.Model
	grouped := map[string]string{}
	for _, key := range usage.AttributesOf(in.GroupBy) {
		grouped[key] = ""
	}
	if _, err := s.useAttributes(ctx, caller, grouped); err != nil {
		return apitypes.UsageReport{}, err
	}
	if in.Month != "" {
		first, err := time.Parse("2006-01", in.Month)
		if err != nil || in.From+in.To+in.Range != "" {
			return apitypes.UsageReport{}, huma.Error422UnprocessableEntity("validation failed",
				badParameter("month", in.Month, "expected a month like 2027-01, and neither from nor to beside it"))
		}
		scope.From, scope.To = withinNanoseconds(first), withinNanoseconds(first.AddDate(0, 1, 0))
	}
	return s.usage().Report(ctx, scope, in.GroupBy)
}

// file is an answer to save.
type file struct {
	Type        string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

func (s *Server) getUsageCSV(ctx context.Context, caller access.Caller, in *usageInput) (*file, error) {
	if err := s.audit(ctx, caller, "usage.export", "usage.csv"); err != nil {
		return nil, err
	}
	report, err := s.getUsage(ctx, caller, in)
	return &file{csvType, `attachment; filename="usage.csv"`, usage.CSV(report)}, err
}
