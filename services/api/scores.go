package api

import (
	"context"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
)

// maxScoresBytes has room for 10,000 scores with comments of 3,000 bytes.
const maxScoresBytes = 32 << 20

func (s *Server) scoreRoutes() {
	o := op("POST /scores", "addScores", "Add or replace up to 10,000 scores")
	o.MaxBodyBytes, o.BodyReadTimeout = maxScoresBytes, readTimeout
	route(s, access.Ingest, o, s.addScores)
	route(s, access.Usage, op("GET /scores", "listScores", "List scores, the latest first"), s.listScores)
	route(s, access.Usage, op("GET /scores/names", "listScoreNames", "List the names of scores, the commonest first"),
		s.listScoreNames)
	o = op("GET /scores/trends", "listScoreTrends", "Follow a score over time, by build, service or environment")
	o.Description = "Each session counts once, with its latest value, at the time at which it started."
	route(s, access.Usage, o, s.listScoreTrends)
	route(s, access.Write, op("DELETE /scores/{id}", "deleteScore", "Delete a score"), s.deleteScore)
	route(s, access.Usage,
		op("GET /sessions/{id}/scores", "listSessionScores", "List a session's scores, the latest first"),
		s.listSessionScores)
}

func (s *Server) scores(caller access.Caller) scores.Table {
	return scores.Table{
		Store: s.Store, Workspace: caller.Workspace, Sender: caller.ID, Author: caller.Name,
		HideText: !caller.Role.Allows(access.Read),
	}
}

func (s *Server) addScores(
	ctx context.Context, caller access.Caller, in *struct{ Body apitypes.NewScores },
) (apitypes.ScoresAdded, error) {
	privacy := scores.Privacy{Masker: s.Masker, DropContent: s.Content.Drops(caller.Workspace)}
	return s.scores(caller).Add(ctx, in.Body.Items, privacy)
}

// ScoreFilter narrows a list of scores.
type ScoreFilter struct {
	page.Request
	Name    string `query:"name" maxLength:"200"`
	Source  string `query:"source" enum:"api,person,telemetry,langfuse"`
	TraceID string `query:"trace_id" pattern:"^[0-9a-fA-F]{32}$" patternDescription:"32 hex digits"`
}

func (f ScoreFilter) of(session *sessions.Whole) scores.Filter {
	return scores.Filter{Session: session, Name: f.Name, Source: f.Source, TraceID: strings.ToLower(f.TraceID)}
}

type listScoresInput struct {
	ScoreFilter
	AllFilters
}

func (s *Server) listScores(
	ctx context.Context, caller access.Caller, in *listScoresInput,
) (list page.List[apitypes.Score], err error) {
	filter := in.of(nil)
	filter.Among, err = s.sessionsOf(ctx, caller, &in.Filters)
	if err != nil {
		return list, err
	}
	return s.scores(caller).List(ctx, filter, in.Request)
}

type listSessionScoresInput struct {
	SessionPath
	ScoreFilter
}

func (s *Server) listSessionScores(
	ctx context.Context, caller access.Caller, in *listSessionScoresInput,
) (page.List[apitypes.Score], error) {
	found, err := s.sessions.Find(ctx, caller.Workspace, in.ID)
	if err != nil {
		return page.List[apitypes.Score]{}, err
	}
	return s.scores(caller).List(ctx, in.of(found), in.Request)
}

func (s *Server) listScoreNames(
	ctx context.Context, caller access.Caller, in *page.Request,
) (page.List[apitypes.ScoreName], error) {
	names, err := s.scores(caller).Names(ctx)
	if err != nil {
		return page.List[apitypes.ScoreName]{}, err
	}
	return page.Cut(names, *in)
}

type listScoreTrendsInput struct {
	page.Request
	scores.TrendQuery
	Runs
}

func (s *Server) listScoreTrends(
	ctx context.Context, caller access.Caller, in *listScoreTrendsInput,
) (page.List[apitypes.ScoreTrend], error) {
	filter := sessions.Filter{From: in.from, To: in.to, Provenance: in.provenance, Agent: in.Agent}
	trends, err := s.scores(caller).Trends(ctx, in.TrendQuery, filter, in.among)
	if err != nil {
		return page.List[apitypes.ScoreTrend]{}, err
	}
	return page.Cut(trends, in.Request)
}

type scorePath struct {
	ID string `path:"id" maxLength:"512" doc:"The id under which the caller sent it, or any score's key."`
}

func (s *Server) deleteScore(ctx context.Context, caller access.Caller, in *scorePath) (apitypes.Score, error) {
	if err := s.audit(ctx, caller, "score.delete", in.ID); err != nil {
		return apitypes.Score{}, err
	}
	return s.scores(caller).Delete(ctx, in.ID)
}
