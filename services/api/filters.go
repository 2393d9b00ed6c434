package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/details"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/inbox"
	"github.com/synapsee/synapsee/internal/app/learning"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// filtered is an input that embeds Filters. rawRoute prepares it before the handler runs, so no route can forget what
// the caller may filter by.
type filtered interface {
	prepare(ctx context.Context, s *Server, caller access.Caller) error
}

// Filters select sessions, in the same way on every list, report and comparison.
type Filters struct {
	Runtime     string   `query:"runtime"`
	User        string   `query:"user"`
	Service     string   `query:"service"`
	Environment string   `query:"environment"`
	Build       string   `query:"build"`
	Attributes  []string `query:"attribute,explode" maxItems:"16" doc:"An attribute of a resource or a run, or a key of its metadata, as KEY=VALUE. Repeatable."`

	Tool          string   `query:"tool" doc:"A tool that was called."`
	Model         string   `query:"model" doc:"A model that was called."`
	Outcome       string   `query:"outcome" enum:"completed,failed,unknown" doc:"The real outcome if there is one, else the latest record's."`
	HasErrors     string   `query:"has_errors" enum:"true,false" doc:"Whether a run, model call or tool call failed."`
	MinCostUSD    float64  `query:"min_cost_usd" minimum:"0" doc:"Of the whole session."`
	MinDurationMS float64  `query:"min_duration_ms" minimum:"0" doc:"Of the whole session."`
	MinTokens     int64    `query:"min_tokens" minimum:"0" doc:"Input and output together, of the whole session."`
	Scores        []string `query:"score,explode" maxItems:"8" doc:"A condition on the latest value of a score: NAME<0.5, NAME>=3, NAME=true, NAME!=text, or NAME for any value. Repeatable: all of them."`

	State    string   `query:"state" enum:"open,closed" doc:"closed selects the archived sessions."`
	Labels   []string `query:"label,explode" maxItems:"16" doc:"Repeatable: all of them."`
	Flagged  string   `query:"flagged" enum:"true,false"`
	Assignee string   `query:"assignee"`
	Assigned string   `query:"assigned" enum:"true,false" doc:"Whether it has an assignee."`

	// selected is all of the above. A report applies provenance to each unit or record itself, and the rest by among.
	selected   sessions.Filter
	provenance apitypes.Provenance
	among      store.Condition
	warnings   []string
}

// AllFilters adds those whose names mean something else on the lists of problems and records, and in search.
type AllFilters struct {
	Filters
	Words    string   `query:"q" maxLength:"500" doc:"Part of a session's name or id, or words of its title, in any case."`
	Kind     string   `query:"kind" enum:"observed,talk"`
	Statuses []string `query:"status,explode" maxItems:"50" doc:"Repeatable: any of them."`
	Area     string   `query:"area" enum:"missing_tools,hallucination,unused_tools,error_recovery,context_loss,prompt_redundancy,delegation,unsupported_promises,efficiency,instructions,checks" doc:"Of a finding in the latest record."`
	Severity string   `query:"severity" enum:"low,medium,high" doc:"Of a finding in the latest record; with area, of the same one."`
}

// SessionFilter is all that the list of sessions takes, but for paging.
type SessionFilter struct {
	TimeRange
	AllFilters
	Agent        string `query:"agent" doc:"An agent that took part."`
	AgentService string `query:"agent_service" doc:"With agent: the service that it belongs to, which need not be the session's."`
	ByStart      bool   `query:"by_start" doc:"from and to bound the session's start. Otherwise it need only have run at some time between them."`
	Fingerprint  string `query:"fingerprint" maxLength:"200" doc:"Of a finding in the latest record. With service: the sessions of a problem."`
	Sort         string `query:"sort" maxLength:"200" doc:"started, cost_usd, duration_ms, tokens, risk or score.NAME, the least first. A leading - puts the greatest first. risk and score.NAME leave out the sessions that have none. Default: -started."`
}

func invalidParameter(name string, value any, message string) error {
	return huma.Error422UnprocessableEntity("validation failed", badParameter(name, value, message))
}

func (f *Filters) prepare(ctx context.Context, s *Server, caller access.Caller) error {
	return f.prepareWith(ctx, s, caller, inbox.Filter{})
}

// prepareWith adds the fields to a filter.
func (f *Filters) prepareWith(ctx context.Context, s *Server, caller access.Caller, filter inbox.Filter) (err error) {
	if err := f.readProvenance(); err != nil {
		return err
	}
	warnings, err := s.useAttributes(ctx, caller, f.provenance.Attributes)
	if err != nil {
		return err
	}
	f.warnings = append(f.warnings, warnings...)

	optional := map[string]*bool{"true": new(true), "false": new(false)}
	filter.Tool, filter.Model, filter.HasErrors = f.Tool, f.Model, optional[f.HasErrors]
	filter.State, filter.Labels, filter.Assignee = f.State, f.Labels, f.Assignee
	filter.Flagged, filter.Assigned = optional[f.Flagged], optional[f.Assigned]
	filter.Least = map[sessions.Figure]float64{
		sessions.Cost: f.MinCostUSD, sessions.Duration: f.MinDurationMS, sessions.Tokens: float64(f.MinTokens),
	}
	for figure, least := range filter.Least {
		if math.IsNaN(least) || math.IsInf(least, 0) {
			return invalidParameter("min_"+string(figure), fmt.Sprint(least), "expected a number")
		}
		if least == 0 {
			delete(filter.Least, figure)
		}
	}
	if err := s.scores(caller).Narrow(ctx, &filter.Filter, f.Scores, f.Outcome); err != nil {
		return err
	}
	f.selected, err = s.inbox.Narrow(ctx, caller.Workspace, filter)
	if err != nil {
		return err
	}
	rest := f.selected
	rest.WithSuiteRuns = true
	f.selected.Provenance = f.provenance
	f.among, err = s.sessions.Keys(ctx, caller.Workspace, rest)
	return err
}

func (f *Filters) readProvenance() error {
	f.provenance = apitypes.Provenance{
		Runtime: f.Runtime, User: f.User, Service: f.Service, Environment: f.Environment, Build: f.Build,
		Attributes: map[string]string{},
	}
	for _, attribute := range f.Attributes {
		key, value, _ := strings.Cut(attribute, "=")
		if key == "" || value == "" {
			return invalidParameter("attribute", attribute, "expected KEY=VALUE")
		}
		if f.provenance.Attributes[key] != "" {
			return invalidParameter("attribute", attribute, fmt.Sprintf("expected %q only once", key))
		}
		f.provenance.Attributes[key] = value
	}
	return nil
}

// sessionsOf gives a query for the session_key of each session that the filters select. It is zero if none is given.
func (s *Server) sessionsOf(ctx context.Context, caller access.Caller, f *Filters) (store.Condition, error) {
	return s.sessions.Keys(ctx, caller.Workspace, f.selected)
}

func (f *AllFilters) prepare(ctx context.Context, s *Server, caller access.Caller) error {
	filter := inbox.Filter{Statuses: f.Statuses, Area: f.Area, Severity: f.Severity}
	filter.Kind = f.Kind
	if strings.TrimSpace(f.Words) != "" {
		titles := caller.Role.Allows(access.Read)
		if titles {
			// Names and ids are matched all the same, so someone who is typing gets a warning and no refusal.
			err := s.catchUpDetails(ctx, caller, 2*time.Second)
			if errors.Is(err, details.ErrBehind) {
				f.warnings = append(f.warnings, "q may miss some titles: "+err.Error())
			} else if err != nil {
				return err
			}
		}
		filter.Lookups = append(filter.Lookups, sessions.Named(caller.Workspace, f.Words, titles))
	}
	return f.prepareWith(ctx, s, caller, filter)
}

func (f *SessionFilter) prepare(ctx context.Context, s *Server, caller access.Caller) error {
	if f.AgentService != "" && f.Agent == "" {
		return invalidParameter("agent_service", f.AgentService, "expected agent beside it")
	}
	by, greatestFirst := strings.CutPrefix(f.Sort, "-")
	score, isScore := strings.CutPrefix(by, "score.")
	order := sessions.Order{GreatestFirst: greatestFirst, Name: f.Sort}
	figures := []sessions.Figure{sessions.Started, sessions.Cost, sessions.Duration, sessions.Tokens}
	switch {
	case f.Sort == "" || f.Sort == "-started":
		order = sessions.Order{}
	case slices.Contains(figures, sessions.Figure(by)):
		order.By = sessions.Figure(by)
	case by == "risk":
		order.Values = learning.Values(caller.Workspace)
	case isScore && score != "":
		order.Values = s.scores(caller).Values(score)
	default:
		return invalidParameter("sort", f.Sort, "expected started, cost_usd, duration_ms, tokens, risk or "+
			"score.NAME, with a leading - for the greatest first")
	}
	err := f.AllFilters.prepare(ctx, s, caller)
	f.selected.From, f.selected.To, f.selected.Order = f.from, f.to, order
	f.selected.Agent, f.selected.AgentService, f.selected.ByStart = f.Agent, f.AgentService, f.ByStart
	if f.Fingerprint != "" {
		f.selected.Also = append(f.selected.Also, findings.SessionsWith(caller.Workspace, f.Fingerprint))
	}
	return err
}

// parseSessionFilter reads a query of GET /sessions that comes in a body. It has huma do that, so the rules and the
// errors are those of the list. The result is not yet prepared.
func parseSessionFilter(ctx context.Context, query string) (*SessionFilter, error) {
	var parsed *SessionFilter
	mux := http.NewServeMux()
	api := humago.New(mux, huma.Config{Formats: huma.DefaultFormats, RejectUnknownQueryParameters: true,
		OpenAPI: &huma.OpenAPI{}})
	huma.Get(api, "/", func(_ context.Context, in *SessionFilter) (*struct{}, error) {
		parsed = in
		return nil, nil
	})
	values, err := url.ParseQuery(strings.TrimPrefix(query, "?"))
	if err != nil {
		return nil, huma.Error422UnprocessableEntity(fmt.Sprintf("the query is not one of GET /sessions: %.300v", err))
	}
	answer := httptest.NewRecorder()
	mux.ServeHTTP(answer, httptest.NewRequestWithContext(ctx, http.MethodGet, "/?"+values.Encode(), nil))
	if parsed != nil {
		return parsed, nil
	}
	var problem huma.ErrorModel
	_ = json.Unmarshal(answer.Body.Bytes(), &problem) // huma has just written it
	problem.Detail = "the query is not one of GET /sessions"
	return nil, &problem
}
