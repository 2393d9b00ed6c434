package sql_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/costs"
	"github.com/synapsee/synapsee/internal/app/sqlviews"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

type session struct {
	ID                                         string `json:"session_id"`
	Name, Title                                string
	Runtime, Service, User, Environment, Build string
	Attributes                                 map[string]string
	Started, Ended                             time.Time
	DurationMS                                 float64 `json:"duration_ms"`
	Agents, Models                             []string
	ModelCalls                                 int64 `json:"model_calls"`
	ToolCalls                                  int64 `json:"tool_calls"`
	Errors                                     int64
	InputTokens                                int64 `json:"input_tokens"`
	OutputTokens                               int64 `json:"output_tokens"`
	pricing.Cost
}

func listed(c *stack.Client) []apitypes.Session {
	var list page.List[apitypes.Session]
	c.Get("/api/v1/sessions?limit=500", &list)
	slices.SortFunc(list.Items, func(a, b apitypes.Session) int { return strings.Compare(a.ID, b.ID) })
	return list.Items
}

func sessionOf(s apitypes.Session) session {
	row := session{
		s.ID, s.Name, s.Title, s.Runtime, s.Service, s.User, s.Environment, s.Build, s.Attributes, s.Start, s.End, s.DurationMS,
		s.Agents, s.Models, s.ModelCalls, 0, s.Errors, s.InputTokens, s.OutputTokens, s.Cost,
	}
	for _, use := range s.Tools {
		row.ToolCalls += use.Calls
	}
	return row
}

func (r rig) testAgreement(t *testing.T) {
	c := r.Client(t)
	expect(c, "SELECT count(), sum(cost_usd) FROM calls", "[[0,null]]")
	const usage = "gen_ai.usage."
	requests := []otlp.Request{
		run(1, "own", "ours"), run(2, "own", "gpt-4.1"), run(3, "unpriced", "unheard-of"),
		run(4, "batch", "gpt-5", "openai.response.service_tier", "flex"),
		run(5, "at-the-band", "gemini-2.5-pro", usage+"input_tokens", 200_000),
		run(6, "past-the-band", "gemini-2.5-pro", usage+"input_tokens", 200_001),
	}
	for _, recording := range parsertest.All(t) {
		requests = append(requests, recording.Requests(t)...)
	}
	c.Send(requests...)
	c.AwaitIdle()
	r.storeSpecialTokens(t, c.Workspace)

	stack.Eventually(t, time.Minute, func() error {
		if _, answer := try(c, "SELECT title FROM sessions LIMIT 0"); strings.Contains(answer, "not been read") {
			return errors.New(answer)
		}
		return nil
	})
	want := page.Map(listed(c), sessionOf)
	equal(t, "sessions", rows[session](c, "SELECT * FROM sessions ORDER BY session_id"), want)
	expect(c, "SELECT round(cost_usd, 9) FROM calls WHERE kind = 'model' AND session_id IN ('own', 'unpriced') ORDER BY name",
		"[[0.010109],[0.000737538],[null]]")

	type spend struct {
		Key           string
		Input, Output int64
		USD           float64
	}
	for grouping, column := range map[string]string{"model": "name", "session": "session_id", "day": "toDate(started)"} {
		var report apitypes.UsageReport
		c.Get("/api/v1/usage?group_by="+grouping, &report)
		reported := page.Map(report.Rows, func(row apitypes.UsageRow) spend {
			s := spend{row.Group[0], row.InputTokens, row.OutputTokens, 0}
			if row.USD != nil {
				s.USD = *row.USD
			}
			return s
		})
		slices.SortFunc(reported, func(a, b spend) int { return strings.Compare(a.Key, b.Key) })
		equal(t, "usage by "+grouping, rows[spend](c, "SELECT "+column+" AS key, sum(input_tokens) AS input, "+
			"sum(output_tokens) AS output, sum(cost_usd) AS usd FROM calls WHERE kind = 'model' GROUP BY key ORDER BY key"), reported)
	}

	analyse(c, "own")
	analyse(c, "own")
	score(c, "own", "helpful", 0.25)
	score(c, "own", "helpful", 0.5)
	score(c, "batch", "tone", "curt")
	expect(c, "SELECT session_id, name, value, text, latest FROM scores WHERE source = 'api' ORDER BY time",
		`[["own","helpful",0.25,"",false],["own","helpful",0.5,"",true],["batch","tone",null,"curt",true]]`)
	var own apitypes.Session
	c.Get("/api/v1/sessions/own", &own)
	found := own.Analysis.Findings.High + own.Analysis.Findings.Medium + own.Analysis.Findings.Low
	if found == 0 {
		t.Fatal("the failed tool is no finding")
	}
	expect(c, "SELECT count(), any(findings), any(outcome) FROM findings JOIN sessions USING session_id WHERE session_id = 'own'",
		fmt.Sprintf(`[[%d,%[1]d,%q]]`, found, own.Analysis.Outcome))

	// An export reads some sessions' rows, on the services' own connection.
	source := sqlviews.Source{Store: r.store, Costs: costs.NewBook(r.store, must.Get(pricing.Load(pricing.Config{File: r.prices})))}
	for _, view := range sqlviews.All {
		query := must.Get(source.Select(t.Context(), view, c.Workspace, []uint64{store.SessionKey("own")}))
		const digest = "SELECT toString((count(), sum(cityHash64(toString(tuple(* EXCEPT '^(started|ended|time|analysed)$')))))) FROM "
		got := must.Get(store.Column[string](t.Context(), r.store, digest+"("+query.SQL+")", query.Args...))
		expect(c, digest+view.Name+" WHERE session_id = 'own'", fmt.Sprintf("[%q]", got))
	}
}

// storeSpecialTokens adds calls with each kind of token that has a price of its own, at each rate.
func (r rig) storeSpecialTokens(t *testing.T, workspace string) {
	part := new(resolve.Part)
	unit := &resolve.Resolved{Unit: "special", Parts: []*resolve.Part{part}}
	unit.Summary.Session, unit.Summary.Active = "special", true
	for _, model := range []string{"claude-sonnet-4-5", "claude-opus-4-6", "gpt-4o-audio-preview", "gpt-realtime"} {
		for _, terms := range []resolve.Terms{{}, {ServiceTier: "batch"}, {Regional: true}} {
			call := &resolve.ModelCall{
				Model: model, Rate: terms.Rate(),
				Tokens:  resolve.Tokens{Fresh: 9000, CacheRead: 7000, CacheWrite: 5000, Output: 3000, Reasoning: 100},
				Special: resolve.SpecialTokens{CacheWriteHour: 1100, AudioFresh: 1300, AudioCacheRead: 1700, AudioOutput: 1900},
			}
			call.Start = int64(len(part.ModelCalls))
			part.ModelCalls, unit.Summary.Models = append(part.ModelCalls, call), append(unit.Summary.Models, call.Use())
		}
	}
	must.Succeed(r.store.InsertCalls(t.Context(), new(store.CallLedger).Revise(nil, workspace, unit)))
	summary := store.UnitSummary{UnitID: store.UnitID{Workspace: workspace, Unit: unit.Unit}, HasCalls: true, Summary: unit.Summary}
	must.Succeed(r.store.InsertSummaries(t.Context(), []store.UnitSummary{summary}))
}

func (r rig) testOutcomes(t *testing.T) {
	c := r.Client(t)
	values := []any{true, false, 0, 1, 0.7, 3, "good", "bad", "true"}
	for i, value := range values {
		c.Send(run(i+1, fmt.Sprint("s", i), "m"))
		score(c, fmt.Sprint("s", i), "grade", value)
	}
	c.AwaitIdle()
	type outcome struct {
		Real string `json:"real_outcome"`
	}
	for _, condition := range []string{"", "=false", "!=true", ">0.7", ">=0.7", "<1", "<=1", "=3", "!=3", "=good", "!=good"} {
		c.Call(http.MethodPatch, "/api/v1/settings", map[string]any{"outcome_score": "grade" + condition}, nil)
		want := page.Map(listed(c), func(s apitypes.Session) outcome { return outcome{s.RealOutcome} })
		equal(t, "grade"+condition, rows[outcome](c, "SELECT real_outcome FROM sessions ORDER BY session_id"), want)
	}
}

func (r rig) testGone(t *testing.T) {
	c := r.Client(t)
	must.Succeed(r.store.Conn().Exec(t.Context(), "SYSTEM STOP MERGES calls")) // outdated rows stay
	const all = "SELECT groupArray(s) FROM (SELECT DISTINCT session_id AS s FROM merge('^(sessions|calls|scores|findings)$') ORDER BY s)"
	const operation = "gen_ai.operation.name"
	from, placeholder := eventtest.From{Service: "m"}, eventtest.TraceID(1).String()
	c.Send(from.Spans(eventtest.Span(1, 2, 1, "chat", 1, 10, operation, "chat", "gen_ai.usage.input_tokens", 7)))
	c.AwaitIdle()
	expect(c, all, fmt.Sprintf(`[[[%q]]]`, placeholder))

	// The run that was guessed is retracted when the real one comes.
	root := eventtest.Span(1, 1, 0, "run", 0, 50, operation, "invoke_agent", "gen_ai.agent.name", "a", "gen_ai.conversation.id", "kept")
	suite := eventtest.From{Service: "m", Resource: []any{parsers.SuiteAttribute, "nightly"}}
	c.Send(from.Spans(root), run(2, "deleted", "m"), run(2, "deleted", "m"),
		suite.Spans(eventtest.Span(3, 1, 0, "chat", 1, 10, operation, "chat", "gen_ai.usage.input_tokens", 9)))
	c.AwaitIdle()
	analyse(c, "deleted")
	score(c, "deleted", "helpful", 1)
	expect(c, "SELECT kind, agent, input_tokens FROM calls WHERE session_id != 'deleted' ORDER BY kind", `[["model","a",7],["run","a",0]]`)
	expect(c, all, `[[["deleted","kept"]]]`)
	must.Succeed(r.store.Conn().Exec(t.Context(), "SYSTEM START MERGES calls"))

	c.Call(http.MethodDelete, "/api/v1/sessions/deleted", nil, nil)
	expect(c, all, `[[["kept"]]]`)

	// What release 1 stored has no calls until they are filled in.
	const old = "INSERT INTO units SELECT * REPLACE (1 AS unit_key, false AS has_calls) FROM units FINAL WHERE workspace = ? AND session = 'kept'"
	must.Succeed(r.store.Conn().Exec(t.Context(), old, c.Workspace))
	if _, answer := try(c, "SELECT count() FROM calls"); !strings.Contains(answer, "rows of 1 of the sessions") {
		t.Errorf("no note of the calls that are missing: %s", answer)
	}
}
