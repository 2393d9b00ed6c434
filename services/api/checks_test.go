package api_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/testkit/kafkatest"
	"github.com/synapsee/synapsee/internal/testkit/llmtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/problemstest"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
	"github.com/synapsee/synapsee/services/api"
)

var largeAmount = apitypes.Check{Title: "Large amounts", Severity: record.High, When: "call.arguments.amount > 500"}

const large, small, unreadable = `{"amount":740}`, `{"amount":20}`, `{"sum":740}`

func withAmount(session, arguments string) problemstest.Run {
	return problemstest.Run{Session: session, Calls: 1, Arguments: arguments}
}

func (f fixture) saveCheck(id string, check any) apitypes.SavedCheck {
	f.Helper()
	return call[apitypes.SavedCheck](f, http.MethodPut, "/checks/"+id, check)
}

func (f fixture) backfill() string {
	f.Helper()
	done := call[apitypes.CheckBackfill](f, http.MethodPost, "/checks/backfill", nil)
	return fmt.Sprintf("%d new, %d matched, %d failed, %d current, %d unread",
		done.Analysed, done.Matched, done.Failed, done.Current, done.Unread)
}

func (f fixture) latestRecord(session string) findings.Record {
	f.Helper()
	return get[findings.Record](f, "/records/"+get[apitypes.Session](f, "/sessions/"+session).Analysis.RecordID)
}

func (f fixture) same(what string, got, want any) {
	f.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func rulesOf(r findings.Record) []string {
	return page.Map(r.Findings, func(f record.Finding) string { return f.Rule + " " + string(f.Severity) })
}

func TestChecks(t *testing.T) {
	t.Parallel()
	base, past := newFixture(t), time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)

	t.Run("a match is a finding like any other", func(t *testing.T) {
		f := base.in(t, "match")
		unchecked := f.play(withAmount("before", small))
		f.saveCheck("large", largeAmount)
		f.same("the score with a check that passes", *f.play(withAmount("small", small)).Score, *unchecked.Score)

		bad := withAmount("bad", large)
		bad.Build, bad.Start = "1", past
		r := f.play(bad)
		found := r.Findings[0]
		f.same("the finding", []any{found.Area, found.Rule, found.Title, found.Agent, found.What, *r.Areas[record.Checks].Score},
			[]any{"checks", "large", "Large amounts", "clerk", `clerk called get_hours with {"amount":740}.`, 60})
		if *r.Score >= 80 || r.Reconstruction.Outcome.Status != record.Failed {
			t.Errorf("the score is %d, and the outcome %+v", *r.Score, r.Reconstruction.Outcome)
		}
		cited := found.Evidence[0]
		span := get[apitypes.CitedSpan](f, "/records/"+r.ID+"/traces/"+cited.TraceID+"/spans/"+cited.SpanID)
		f.same("the evidence", span.Content.Arguments, large)
		f.same("records in the area", f.recordIDs("area=checks"), []string{r.ID})
		f.same("sessions in the area", len(get[page.List[apitypes.Session]](f, "/sessions?area=checks").Items), 1)
		f.same("problems in the area", get[page.List[apitypes.Problem]](f, "/problems?area=checks").Items[0].ID, found.Fingerprint)

		f.play(withAmount("unknown", unreadable))
		for query, want := range map[string]string{"by=area": "checks 2 1", "by=build&problem=" + found.Fingerprint: " 1 0"} {
			first := get[page.List[apitypes.Trend]](f, "/trends?"+query).Items[0]
			f.same("the trend "+query, fmt.Sprint(first.Key, " ", first.Runs, first.Affected), want)
		}
		for after, want := range map[string]string{"small": "1 0", "unknown": "0 1", "before": "0 1"} {
			c := get[apitypes.Comparison](f, "/comparisons?before=bad&after="+after)
			f.same("fixed and unchecked in "+after, fmt.Sprint(len(c.Fixed), len(c.Unchecked)), want)
		}

		f.mark(found.Fingerprint, apitypes.NewMark{Status: apitypes.ProblemFixed})
		f.play(problemstest.Run{Session: "fails", Build: "2", Calls: 1, Arguments: unreadable})
		f.standsAt(found.Fingerprint, apitypes.ProblemFixed, "0 so far")
		f.play(problemstest.Run{Session: "mended", Build: "2", Calls: 1, Arguments: small})
		f.standsAt(found.Fingerprint, apitypes.ProblemVerified, "Verified")
	})

	t.Run("a failure is counted and shown", func(t *testing.T) {
		f := base.in(t, "failure")
		f.saveCheck("large", largeAmount)
		f.saveCheck("other", apitypes.Check{When: "true", Service: "bank"})
		r := f.play(withAmount("a", large), withAmount("b", small), problemstest.Run{Session: "c", Calls: 2, Arguments: unreadable})
		f.analyze("session_id", "a")
		if area := r.Areas[record.Checks]; area.Checked || area.Score != nil || len(r.CheckErrors) != 1 {
			t.Errorf("got %+v and %+v", area, r.CheckErrors)
		}
		f.same("in the summary", get[apitypes.Session](f, "/sessions/c").Analysis.CheckErrors, 1)
		listed := get[page.List[apitypes.SavedCheck]](f, "/checks").Items
		stats := listed[0].Stats
		f.same("the figures", []int64{stats.Sessions, stats.Matched, stats.Failed, stats.FailedCalls}, []int{3, 1, 1, 2})
		f.same("the error", stats.LastError.SessionID+" "+stats.LastError.Message, "c when:1:15: no such key: amount")
		f.same("another service's", *listed[1].Stats, apitypes.CheckStats{})

		f.same("saved as it was read", f.saveCheck("large", listed[0]).Updated, listed[0].Updated)
		f.saveCheck("large", apitypes.Check{When: "call.arguments.?amount.orValue(0) > 500"})
		f.same("after a change", *get[page.List[apitypes.SavedCheck]](f, "/checks").Items[0].Stats, apitypes.CheckStats{})
	})

	t.Run("a try stores nothing, and a backfill what is new", func(t *testing.T) {
		f := base.in(t, "try")
		for i, arguments := range []string{large, small, unreadable, large} {
			run := withAmount(fmt.Sprint("s", i), arguments)
			run.Start = past.Add(time.Duration(i) * time.Hour)
			f.play(run)
		}
		must.Succeed(f.deps.Store.Conn().Exec(t.Context(), "ALTER TABLE events DELETE WHERE workspace = 'try' "+
			"AND last_time < ? SETTINGS mutations_sync = 2", past.Add(time.Minute).UnixNano()))
		try := func(query string, body any) string {
			trial := call[apitypes.CheckTrial](f.as(access.Read), http.MethodPost, "/checks/large/try"+query, body)
			matches := page.Map(trial.Matches, func(m apitypes.CheckMatch) string { return m.SessionID })
			return fmt.Sprint(trial.Sessions, matches, len(trial.Errors), trial.Unread)
		}
		f.same("unsaved", try("", largeAmount), "3 [s3] 1 1")
		f.refused(http.MethodPost, "/checks/large/try", struct{}{}, http.StatusNotFound, "no such check")
		f.saveCheck("large", largeAmount)
		f.same("saved", try("", struct{}{}), "3 [s3] 1 1")
		f.same("with no body", try("?limit=1", nil), "1 [s3] 0 0")
		f.same("narrowed", try("?service=bank", nil), "0 [] 0 0")
		f.same("records", len(f.recordIDs("")), 4)

		f.same("the backfill", f.backfill(), "3 new, 1 matched, 1 failed, 0 current, 1 unread")
		f.same("a second", f.backfill(), "0 new, 0 matched, 0 failed, 3 current, 1 unread")
		f.same("its finding", rulesOf(f.latestRecord("s3")), "[large high]")

		call[any](f, http.MethodDelete, "/checks/large", nil)
		f.refused(http.MethodGet, "/checks/large", nil, http.StatusNotFound, "no such check")
		f.backfill()
		f.same("once it is removed", rulesOf(f.latestRecord("s3")), "[]")
		f.saveCheck("large", largeAmount)
		f.backfill()
		f.same("once it is back", rulesOf(f.latestRecord("s3")), "[large high]")
	})

	t.Run("scores count as they stand", func(t *testing.T) {
		f := base.in(t, "scores")
		f.saveCheck("poor", apitypes.Check{Each: apitypes.EachSession, When: "has(session.scores.fit) && session.scores.fit < 1"})
		f.play(withAmount("a", small), withAmount("b", small))
		call[any](f, http.MethodPost, "/scores", map[string]any{"items": []any{map[string]any{"name": "fit", "value": 0.2, "session_id": "a"}}})
		f.same("a try", len(call[apitypes.CheckTrial](f, http.MethodPost, "/checks/poor/try", nil).Matches), 1)
		f.same("a backfill", f.backfill(), "1 new, 1 matched, 0 failed, 1 current, 0 unread")
		f.same("on request", rulesOf(f.analyze("session_id", "a")), "[poor medium]")
	})

	t.Run("one trace of several says nothing of the others", func(t *testing.T) {
		f := base.in(t, "trace")
		f.saveCheck("first", apitypes.Check{When: "before.size() == 0"})
		f.add(recordstest.Run("trace", "s", 1, 1)...)
		trace := f.analyze("session_id", "s").Provenance.Traces[0]
		f.same("the only trace", rulesOf(f.analyze("trace_id", trace))[0], "first medium")
		f.add(recordstest.Run("trace", "s", 2, 1)...)
		f.same("one of two", len(f.analyze("trace_id", trace).CheckErrors), 1)
	})

	t.Run("mistakes are refused", func(t *testing.T) {
		f := base.in(t, "mistakes")
		const invalid = http.StatusUnprocessableEntity
		typo := apitypes.Check{When: "call.failed &&\n call.tol == 'x'"}
		f.refused(http.MethodPut, "/checks/c", typo, invalid, `"value":{"column":6,"line":2}`)
		f.refused(http.MethodPost, "/checks/c/try", typo, invalid, "when:2:6: undefined field")
		f.refused(http.MethodPut, "/checks/a%20b", largeAmount, invalid, "id: expected")
		f.refused(http.MethodPut, "/checks/c", apitypes.Check{ID: "d", When: "true"}, invalid, "differs")
		f.refused(http.MethodPut, "/checks/c", apitypes.Check{Ask: "Rude?"}, invalid, "no model")
		f.as(access.Read).refused(http.MethodPost, "/checks/c/try", apitypes.Check{Ask: "Rude?"}, http.StatusForbidden, "write")
		f.refused(http.MethodPut, "/builtin-rules/lop", map[string]string{"severity": "off"}, http.StatusNotFound, "lop")
		f.same("checks", len(get[page.List[apitypes.SavedCheck]](f, "/checks").Items), 0)
	})

	t.Run("built-in rules are turned off, or given another severity", func(t *testing.T) {
		f := base.in(t, "rules")
		set := func(rule, service, severity string) {
			call[any](f, http.MethodPut, "/builtin-rules/"+rule, apitypes.RuleSetting{Service: service, Severity: severity})
		}
		bloated := func(session, service string) findings.Record {
			return f.play(problemstest.Run{Session: session, Service: service, Bloated: true})
		}
		usual := rulesOf(bloated("usual", "shop"))
		set("dead_section", "", "off")
		set("dead_section", "bank", "high")
		set("dead_section", "post", "default")
		f.same("off", rulesOf(bloated("off", "shop")), "[]")
		f.same("for a service", rulesOf(bloated("bank", "bank")), "[dead_section high]")
		f.same("on again for a service", rulesOf(bloated("post", "post")), usual)
		c := get[apitypes.Comparison](f, "/comparisons?before=usual&after=off")
		f.same("fixed and unchecked", fmt.Sprint(len(c.Fixed), len(c.Unchecked)), "0 1")
		call[any](f, http.MethodDelete, "/builtin-rules/dead_section", nil)
		f.same("reset", rulesOf(bloated("reset", "shop")), usual)

		set("crash", "", "off")
		r := f.play(problemstest.Run{Session: "crash", Throws: true})
		f.same("a crash stays one", []any{rulesOf(r), r.Reconstruction.Outcome.Status, r.Reconstruction.Outcome.Crashed}, "[[] failed true]")
	})
}

func TestChecksThatAsk(t *testing.T) {
	t.Parallel()
	answers := make(chan struct{})
	model := llmtest.New(t, func(r llm.Request) llmtest.Answer {
		switch run := r.Messages[0].Text; {
		case !strings.Contains(r.System, "Is the amount large?"):
			return llmtest.Answer{Text: `{"findings":[{"area":"context_loss","quote":"morning","steps":[2],"severity":"low",` +
				`"what":"Vague.","why":"It is.","fix":"Be exact."}]}`}
		case strings.Contains(run, "740"):
			return llmtest.Answer{Hold: answers, Text: `{"answer":"yes","steps":[{"step":1,"quote":"740","reason":"It is 740."}]}`}
		case strings.Contains(run, "21"):
			return llmtest.Answer{Text: `{"answer":"yes","steps":[{"step":1,"quote":"never said"},{"step":2,"quote":"morning"}]}`}
		case strings.Contains(run, "22"):
			return llmtest.Answer{Text: `{"answer":"unknown","steps":[]}`}
		case strings.Contains(run, "23"):
			return llmtest.Answer{Status: http.StatusBadRequest, Text: "out of order"}
		}
		return llmtest.Answer{Text: `{"answer":"no","steps":[]}`}
	})
	f := newFixture(t)
	var cfg api.Config
	cfg.Model, cfg.Records.Review.RecordTokens, cfg.Records.Review.DailyTokens = model.Config("openai"), 1e5, 1e6
	server := must.Get(api.New(cfg, f.deps))
	f.handler = server.Handler()
	question := apitypes.Check{Each: apitypes.EachToolCall, Ask: "Is the amount large?", Sample: new(1.0)}
	f.saveCheck("large", question)
	f.saveCheck("rare", apitypes.Check{Ask: "Is the amount large?", Sample: new(0.0)})

	// Automatic analysis does not wait for the model.
	f.add(withAmount("auto", large).Bundles(f.workspace)...)
	bulk := server.App().Records.NewBulk(findings.BulkOptions{Timeout: time.Minute, Pause: func(context.Context) error { return nil }})
	go bulk.AskQuestions(t.Context())
	must.Succeed(bulk.Analyze(t.Context(), f.workspace, []*findings.Candidate{{ID: "auto"}}))
	f.same("before the answer", rulesOf(f.latestRecord("auto")), "[]")
	close(answers)
	kafkatest.Eventually(t, "the answer is recorded", func() bool { return len(f.latestRecord("auto").Findings) > 0 })
	r := f.latestRecord("auto")
	f.same("the finding", []any{rulesOf(r), r.Findings[0].What, r.Findings[0].Source}, "[[large medium] It is 740. model]")
	f.same("questions, of which one has no sample", len(model.Requests()), 1)
	call[any](f, http.MethodDelete, "/checks/rare", nil)

	for amount, want := range map[int]string{20: "", 21: "quoted no step", 22: "could not tell", 23: "out of order"} {
		r := f.play(withAmount(fmt.Sprint("s", amount), fmt.Sprintf(`{"amount":%d}`, amount)))
		clean := r.Areas[record.Checks].Checked
		if clean != (want == "") || !strings.Contains(fmt.Sprint(r.CheckErrors), want) {
			t.Errorf("%d: got %+v, want %q", amount, r.CheckErrors, want)
		}
	}

	// A backfill keeps what the model found, and asks again only where it had no answer.
	f.saveCheck("any", apitypes.Check{When: "true"})
	asked := len(model.Requests())
	f.backfill()
	f.same("questions asked again", len(model.Requests())-asked, 3)
	f.same("an answer", rulesOf(f.latestRecord("auto")), "[any medium large medium]")
	f.same("a review", rulesOf(f.latestRecord("s20")), "[any medium model_judgement low]")

	trial := call[apitypes.CheckTrial](f, http.MethodPost, "/checks/large/try", nil)
	f.same("a try", fmt.Sprint(trial.Sessions, len(trial.Matches), len(trial.Errors)), "5 1 3")
	f.refused(http.MethodPost, "/checks/large/try?limit=21", nil, http.StatusUnprocessableEntity, "at most 20")

	cfg.Records.Review.DailyTokens = 1000
	f.handler, asked = must.Get(api.New(cfg, f.deps)).Handler(), len(model.Requests())
	r = f.analyze("session_id", "auto")
	if !strings.Contains(fmt.Sprint(r.CheckErrors), "for one day") || len(model.Requests()) > asked {
		t.Errorf("past the budget: %+v", r.CheckErrors)
	}
}
