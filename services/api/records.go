package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/learning"
	"github.com/synapsee/synapsee/internal/app/review"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

func (s *Server) recordRoutes() {
	route(s, access.Write, op("POST /records", "createRecord", "Analyse a session or a trace now"), s.createRecord)
	o := op("GET /records", "listRecords", "List records, newest first")
	o.Description = "`from` and `to` bound the time at which a record was made."
	route(s, access.Read, o, s.listRecords)
	route(s, access.Read, op("GET /records/{id}", "getRecord", "Get a record"), s.getRecord)
	route(s, access.Read, op("GET /records/{id}/evidence", "getEvidence", "Get a record's evidence"), s.getEvidence)
	route(s, access.Read, op("GET /records/{id}/traces/{trace_id}/spans/{span_id}", "getCitedSpan",
		"Get a cited span, from saved evidence before the live events"), s.getCitedSpan)
	route(s, access.Read, op("GET /review-queue", "listReviewQueue", "List the sessions most worth a review"),
		s.listReviewQueue)
	route(s, access.Read, op("GET /sessions/{id}/review", "getReviewBrief", "Get a session with the audit's instructions"),
		s.getReviewBrief)
}

func (s *Server) createRecord(
	ctx context.Context, caller access.Caller, in *struct{ Body apitypes.AnalysisRequest },
) (*findings.Record, error) {
	if (in.Body.SessionID == "") == (in.Body.TraceID == "") {
		return nil, huma.Error422UnprocessableEntity("give either session_id or trace_id")
	}
	request := findings.Request{WithModel: !in.Body.RulesOnly, Events: in.Body.Events}
	switch {
	case in.Body.Findings != nil:
		request.Outside = s.submission(in.Body)
	case in.Body.ProbabilityOfFailure != nil || in.Body.FirstWrongStep != 0 || in.Body.Reviewer != "":
		return nil, huma.Error422UnprocessableEntity("a review needs findings, as [] if there are none")
	}
	s.awaitSent(ctx)
	if in.Body.TraceID != "" {
		return s.records.AnalyzeTrace(ctx, caller.Workspace, TracePath{in.Body.TraceID}.id(), request)
	}
	return s.records.AnalyzeSession(ctx, caller.Workspace, in.Body.SessionID, request)
}

// submission masks the texts that a record keeps of an outside reviewer's, who may have seen more than the run.
func (s *Server) submission(in apitypes.AnalysisRequest) *review.Submission {
	masked := s.Masker.Text
	for i := range in.Findings {
		f := &in.Findings[i]
		f.What, f.Why, f.Fix = masked(f.What), masked(f.Why), masked(f.Fix)
	}
	return &review.Submission{Review: in.Review, Reviewer: masked(in.Reviewer)}
}

type listReviewQueueInput struct {
	AllFilters
	Limit int `query:"limit" default:"20" minimum:"1" maximum:"1000" doc:"There is no next page: a session leaves the list with its review."`
}

func (s *Server) listReviewQueue(
	ctx context.Context, caller access.Caller, in *listReviewQueueInput,
) (page.List[apitypes.ReviewCandidate], error) {
	among, err := s.sessionsOf(ctx, caller, &in.Filters)
	if err != nil {
		return page.List[apitypes.ReviewCandidate]{}, err
	}
	filter := learning.ReviewFilter{Service: in.Service, Among: among}
	found, err := s.app.Learner.WorthReview(ctx, caller.Workspace, filter, in.Limit)
	return page.Of(found, ""), err
}

type getReviewBriefInput struct {
	SessionPath
	Part int `query:"part" default:"1" minimum:"1"`
}

func (s *Server) getReviewBrief(
	ctx context.Context, caller access.Caller, in *getReviewBriefInput,
) (apitypes.ReviewBrief, error) {
	return s.records.Brief(ctx, caller.Workspace, in.ID, in.Part)
}

// awaitSent is there because analysis is often asked for as a run ends, while its last events are still on their way.
// Behind a longer backlog it gives false, and the session later shows as outdated.
func (s *Server) awaitSent(ctx context.Context) (caughtUp bool) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	return s.Kafka.CatchUp(ctx) == nil
}

type listRecordsInput struct {
	page.Request
	TimeRange
	Filters
	Session     string `query:"session" maxLength:"4096" doc:"The runtime's own id, or the readable name."`
	Area        string `query:"area" enum:"missing_tools,hallucination,unused_tools,error_recovery,context_loss,prompt_redundancy,delegation,unsupported_promises,efficiency,instructions,checks" doc:"Has a finding in this area."`
	Severity    string `query:"severity" enum:"low,medium,high" doc:"Has a finding at least this severe."`
	Fingerprint string `query:"fingerprint" doc:"Has a finding with this fingerprint."`
	Agent       string `query:"agent" doc:"An agent that took part. With area, severity or fingerprint, the one that the finding is about."`
	Latest      bool   `query:"latest" doc:"Only each session's latest record of the whole session."`
}

func (s *Server) listRecords(
	ctx context.Context, caller access.Caller, in *listRecordsInput,
) (page.List[apitypes.RecordSummary], error) {
	return s.records.List(ctx, caller.Workspace, findings.Filter{
		Session: in.Session, From: in.from, To: in.to, Provenance: in.provenance, Among: in.among, Latest: in.Latest,
		Area: record.Area(in.Area), Severity: record.Severity(in.Severity), Fingerprint: in.Fingerprint, Agent: in.Agent,
	}, in.Request)
}

// RecordPath names a record.
type RecordPath struct {
	ID string `path:"id" maxLength:"200"`
}

func (s *Server) getRecord(ctx context.Context, caller access.Caller, in *RecordPath) (*findings.Record, error) {
	return s.records.Get(ctx, caller.Workspace, in.ID)
}

func (s *Server) getEvidence(ctx context.Context, caller access.Caller, in *RecordPath) (*apitypes.Evidence, error) {
	return s.records.Evidence(ctx, caller.Workspace, in.ID)
}

type getCitedSpanInput struct {
	RecordPath
	TracePath
	SpanID string `path:"span_id" pattern:"^[0-9a-fA-F]{16}$" patternDescription:"16 hex digits"`
}

func (s *Server) getCitedSpan(
	ctx context.Context, caller access.Caller, in *getCitedSpanInput,
) (apitypes.CitedSpan, error) {
	var span event.SpanID
	_ = span.UnmarshalText([]byte(in.SpanID)) // the pattern has checked it
	return s.records.Span(ctx, caller.Workspace, in.ID, in.id(), span)
}
