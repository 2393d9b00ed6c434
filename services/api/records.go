package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/findings"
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
}

func (s *Server) createRecord(
	ctx context.Context, caller access.Caller, in *struct{ Body apitypes.AnalysisRequest },
) (*findings.Record, error) {
	if (in.Body.SessionID == "") == (in.Body.TraceID == "") {
		return nil, huma.Error422UnprocessableEntity("give either session_id or trace_id")
	}
	s.awaitSent(ctx)
	if in.Body.TraceID != "" {
		return s.records.AnalyzeTrace(ctx, caller.Workspace, TracePath{in.Body.TraceID}.id(), !in.Body.RulesOnly)
	}
	return s.records.AnalyzeSession(ctx, caller.Workspace, in.Body.SessionID, !in.Body.RulesOnly)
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
	Provenance
	Session     string `query:"session" maxLength:"4096" doc:"The runtime's own id, or the readable name."`
	Area        string `query:"area" enum:"missing_tools,hallucination,unused_tools,error_recovery,context_loss,prompt_redundancy,delegation,unsupported_promises,checks" doc:"Has a finding in this area."`
	Severity    string `query:"severity" enum:"low,medium,high" doc:"Has a finding at least this severe."`
	Fingerprint string `query:"fingerprint" doc:"Has a finding with this fingerprint."`
	Agent       string `query:"agent" doc:"An agent that took part. With area, severity or fingerprint, the one that the finding is about."`
	Latest      bool   `query:"latest" doc:"Only each session's latest record of the whole session."`
}

func (s *Server) listRecords(
	ctx context.Context, caller access.Caller, in *listRecordsInput,
) (page.List[apitypes.RecordSummary], error) {
	return s.records.List(ctx, caller.Workspace, findings.Filter{
		Session: in.Session, From: in.from, To: in.to, Provenance: in.provenance, Latest: in.Latest,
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
