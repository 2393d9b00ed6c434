package data_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/scores"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
	"github.com/synapsee/synapsee/test/stack"
)

// verdict is an evaluator's log record in span 2 of a trace.
func verdict(trace, at int, name string, value any) otlp.Request {
	return eventtest.From{Service: "judge"}.Logs(eventtest.In(trace, 2, eventtest.Log(at, "",
		"event.name", "gen_ai.evaluation.result", "gen_ai.evaluation.name", name, "gen_ai.evaluation.score.value", value,
		"gen_ai.evaluation.explanation", "A secret of ann@private.example.")))
}

func (r *rig) scores(session string) (lines []string) {
	r.T.Helper()
	var list struct{ Items []apitypes.Score }
	r.Get("/api/v1/sessions/"+session+"/scores", &list)
	for _, s := range list.Items {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(s.Source, " ", s.Name, "=", s.Value, " ", s.Comment)))
	}
	return lines
}

// langfuse makes a call of Langfuse's API, and checks the status and a part of the answer.
func (r *rig) langfuse(path, body string, wantStatus int, want string) {
	r.T.Helper()
	status, answer := r.Do(http.MethodPost, r.API+"/api/public/"+path, "application/json", []byte(body))
	if status != wantStatus || !strings.Contains(string(answer), want) {
		r.T.Fatalf("%s answers %d %s, want %d with %s", path, status, answer, wantStatus, want)
	}
	r.AwaitIdle()
}

func TestScoresFromTelemetry(t *testing.T) {
	r := sharedRig(t)
	const comment = " A secret of ann@private.example."
	// The later verdict comes first, twice, and both before their run.
	r.send(verdict(1, 9000, "passed", false), verdict(1, 9000, "passed", false))
	r.send(verdict(1, 8000, "passed", true), verdict(1, 9000, "passed", false))
	r.send(recordstest.Request("a", 1, 0))
	want := []string{"telemetry passed=false" + comment, "telemetry passed=true" + comment}
	r.equal("the scores", r.scores("a"), want)
	r.equal("the outcome", r.session("a").RealOutcome, "failed")

	// As after an upgrade from a release without scores.
	r.check(r.Store.Conn().Exec(t.Context(), "DELETE FROM scores WHERE workspace = ?", r.Workspace))
	r.check(r.Store.Conn().Exec(t.Context(), `INSERT INTO score_backfill (workspace, month, sender, traces)
		SELECT DISTINCT workspace, toYYYYMM(received), sender, 1 FROM events WHERE workspace = ?`, r.Workspace))
	r.check(scores.Backfill(t.Context(), r.Store))
	r.equal("the scores of earlier events", r.scores("a"), want)

	r.delete("/sessions/a")
	r.send(verdict(1, 9000, "passed", false), verdict(1, 9500, "late", 1))
	r.equal("the scores of a deleted session", r.rows("scores"), 0)
}

func TestAnExpiredRunCanStillBeScored(t *testing.T) {
	r := sharedRig(t)
	r.sendAt(time.Now().AddDate(0, 0, -30), recordstest.Request("a", 1, 0), verdict(1, 0, "early", 1))
	r.Call(http.MethodPatch, "/api/v1/settings", map[string]int{"event_retention_days": 7}, nil)
	stack.Eventually(t, time.Minute, func() error {
		if left := r.rows("events") + r.rows("scores", "AND comment != ''"); left > 0 {
			return fmt.Errorf("%d rows have not expired", left)
		}
		return nil
	})
	r.send(verdict(1, 9000, "late", 2))
	r.equal("the scores", r.session("a").Scores, map[string]any{"early": 1.0, "late": 2.0})
}

func TestScoresFromLangfuse(t *testing.T) {
	r := sharedRig(t)
	r.send(recordstest.Request("a", 1, 0))
	before, trace := r.session("a"), eventtest.TraceID(1).String()
	r.langfuse("ingestion", `{"batch": [
		{"id": "e1", "type": "score-create", "timestamp": "2026-05-01T10:00:00.5Z",
			"body": {"id": "x", "traceId": "`+trace+`", "name": "passed", "value": 1, "dataType": "BOOLEAN"}},
		{"id": "e2", "type": "trace-create", "body": {"name": "old"}}]}`, 207, `"id":"e2","message":"only score-create`)
	r.equal("the outcome", r.session("a").RealOutcome, "completed")
	r.langfuse("scores", `[
		{"id": "x", "traceId": "`+trace+`", "name": "passed", "value": 0, "dataType": "BOOLEAN", "comment": "No.",
			"timestamp": "2026-05-01T10:00:00.5Z"},
		{"sessionId": "a", "name": "tone", "value": "curt", "metadata": 3}]`, 202, "Accepted")
	r.langfuse("scores", `{"id": "y", "sessionId": "a", "name": "help", "value": 0.5}`, 200, `"id":"y"`)
	r.langfuse("scores", `[{"name": "n", "value": 1, "datasetRunId": "d"}, {"name": "n", "traceId": "legacy"}, 7]`,
		207, `"rejected":3`)
	r.langfuse("scores", `[`, 400, "no request of Langfuse")
	r.equal("the scores", r.scores("a"), []string{"langfuse help=0.5", "langfuse tone=curt", "langfuse passed=false No."})
	after := r.session("a")
	r.equal("who and where", after.Provenance, before.Provenance)
	r.equal("the time", after.DurationMS, before.DurationMS)
	r.equal("the sessions", len(r.Client.Sessions()), 1)
}

func TestTheWordsOfScoresAreMaskedOrDropped(t *testing.T) {
	t.Parallel()
	s := stack.Up(t, "--drop-content-in=bare", `--mask-pattern=\w+@private\.example`)
	masked, bare := newRig(t, s), newRig(t, s)
	bare.Workspace = "bare"
	for _, r := range []*rig{masked, bare} {
		r.send(recordstest.Request("a", 1, 0), verdict(1, 0, "judged", 0.5))
		r.langfuse("scores", `[{"sessionId": "a", "name": "thumb", "value": 1, "comment": "ann@private.example"},
			{"sessionId": "a", "name": "topic", "value": "secret"}]`, 202, "")
		r.Call(http.MethodPost, "/api/v1/scores", apitypes.NewScores{Items: []apitypes.NewScore{
			{Name: "sent", Value: true, SessionID: "a", Comment: "ann@private.example"},
		}}, nil)
	}
	if got := fmt.Sprint(masked.scores("a")); strings.Count(got, "[masked") != 3 || strings.Contains(got, "@private") {
		t.Errorf("masked, the scores are %s", got)
	}
	bare.equal("the scores", bare.scores("a"), []string{"api sent=true", "langfuse thumb=1", "telemetry judged=0.5"})
	bare.equal("events with words", bare.rows("events", "AND match(concat(text, opaque), 'secret|private')"), 0)
}
