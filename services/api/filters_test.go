package api_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/details"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/services/api"
)

func (f fixture) allPages(query string, limit int) (all []apitypes.Session) {
	f.Helper()
	for cursor := ""; ; {
		list := get[sessionList](f, fmt.Sprintf("/sessions?%s&limit=%d&cursor=%s", query, limit, cursor))
		all, cursor = append(all, list.Items...), list.NextCursor
		if cursor == "" {
			return all
		}
	}
}

// randomSessions stores sessions of several units, with ties, unknown prices, late evaluations and outdated rows.
func (f fixture) randomSessions() {
	random := rand.New(rand.NewPCG(5, 6))
	for revision := range uint64(2) {
		var units []store.UnitSummary
		for n := range 70 {
			start := time.Duration(random.IntN(50)) * time.Hour
			u := unit(n, fmt.Sprint("s", random.IntN(45)), start, func(s *resolve.Summary) {
				s.End += int64(random.IntN(3)) * int64(time.Second)
				if random.IntN(8) == 0 {
					s.Start, s.End = s.Start+60*3600e9, s.End+60*3600e9
					s.OnlyEvaluation, s.Evaluated = true, s.End
				}
				for range random.IntN(3) {
					s.Models = append(s.Models, resolve.ModelUse{
						Model:  []string{"gpt-4o", "claude-haiku-4-5", "home-made"}[random.IntN(3)],
						Tally:  resolve.Tally{Hour: s.Start / 3600e9 * 3600, Count: 1},
						Tokens: resolve.Tokens{Fresh: 1001 * random.Int64N(4), Output: 7},
					})
				}
			})
			u.Revision = revision + 1
			units = append(units, u)
		}
		f.summarize(units...)
	}
	for n := range 20 {
		if n%3 > 0 {
			f.score(passed(fmt.Sprint("s", n), n%3 == 1))
		}
	}
}

func tokensOf(s apitypes.Session) float64 { return float64(s.InputTokens + s.OutputTokens) }

func TestSortsFiltersAndTotalsAgreeWithTheSummaries(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.randomSessions()
	all := f.allPages("", 1000)
	for name, figure := range map[string]func(apitypes.Session) float64{
		"tokens":      tokensOf,
		"duration_ms": func(s apitypes.Session) float64 { return s.DurationMS },
		"cost_usd":    func(s apitypes.Session) float64 { return *cmp.Or(s.USD, new(math.NaN())) },
		"started":     func(s apitypes.Session) float64 { return float64(s.Start.Unix()) },
	} {
		for prefix, sign := range map[string]float64{"": 1, "-": -1} {
			got := f.allPages("sort="+prefix+name, 16)
			ranks := page.Map(got, func(s apitypes.Session) float64 {
				if math.IsNaN(figure(s)) {
					return math.Inf(1)
				}
				return sign * figure(s)
			})
			distinct := slices.Compact(slices.Sorted(strings.FieldsSeq(ids(got))))
			if !slices.IsSorted(ranks) || len(got) != len(all) || len(distinct) != len(all) {
				t.Errorf("sort=%s%s gives %d of %d sessions: %v", prefix, name, len(distinct), len(all), ranks)
			}
		}
	}

	costly := f.allPages("sort=-cost_usd", 1000)[9]
	for query, selects := range map[string]func(apitypes.Session) bool{
		"":                                       func(apitypes.Session) bool { return true },
		fmt.Sprint("min_cost_usd=", *costly.USD): func(s apitypes.Session) bool { return s.USD != nil && *s.USD >= *costly.USD },
		"min_duration_ms=3000":                   func(s apitypes.Session) bool { return s.DurationMS >= 3000 },
		"min_tokens=999999":                      func(apitypes.Session) bool { return false },
		"outcome=failed":                         func(s apitypes.Session) bool { return s.Outcome == "failed" },
		"outcome=unknown":                        func(s apitypes.Session) bool { return s.Outcome == "unknown" },
		"by_start=true&from=2027-01-02":          func(s apitypes.Session) bool { return s.Start.Day() > 1 },
		"model=gpt-4o&min_tokens=3010": func(s apitypes.Session) bool {
			return slices.Contains(s.Models, "gpt-4o") && tokensOf(s) >= 3010
		},
	} {
		want := slices.DeleteFunc(slices.Clone(all), func(s apitypes.Session) bool { return !selects(s) })
		if got := f.allPages(query, 25); ids(got) != ids(want) {
			t.Errorf("%s lists %s, want %s", query, ids(got), ids(want))
		}
		var cost, tokens, duration float64
		var failed, unpriced, inPoints int64
		for _, s := range want {
			cost, tokens, duration = cost+*cmp.Or(s.USD, new(0.0)), tokens+tokensOf(s), duration+s.DurationMS
			unpriced += s.Unpriced
			if s.Outcome == "failed" {
				failed++
			}
		}
		got := get[apitypes.SessionTotals](f, "/sessions/totals?interval=day&"+query)
		for _, p := range got.Points {
			inPoints += p.Sessions
		}
		count := get[apitypes.SessionCount](f, "/sessions/count?"+query).Sessions
		if count != int64(len(want)) || got.Sessions != count || inPoints != count || got.Failed != failed ||
			math.Abs(*got.USD-cost) > 1e-9 || got.Unpriced != unpriced || got.DurationMS != duration ||
			float64(got.InputTokens+got.OutputTokens) != tokens {
			t.Errorf("%s: %d and %+v, want %d sessions, %v USD, %v tokens", query, count, got, len(want), cost, tokens)
		}
		if strings.HasPrefix(query, "min_") || strings.HasPrefix(query, "outcome") {
			report := get[apitypes.UsageReport](f, "/usage?"+query).Total
			if float64(report.InputTokens+report.OutputTokens) != tokens {
				t.Errorf("%s: the usage report has %+v, want %v tokens", query, report, tokens)
			}
		}
	}
	if rows := get[apitypes.UsageReport](f, "/usage?model=gpt-4o").Rows; len(rows) != 1 {
		t.Errorf("a report of one model has %+v", rows)
	}

	cursor := get[sessionList](f, "/sessions?limit=1&sort=tokens").NextCursor
	f.refused(http.MethodGet, "/sessions?sort=cost_usd&cursor="+cursor, nil, 400, "cursor")
	f.refused(http.MethodGet, "/sessions?sort=price", nil, 422, "cost_usd")
	f.refused(http.MethodGet, "/usage?min_cost_usd=NaN", nil, 422, "min_cost_usd")

	batch := func(body fields) api.BatchOutcome {
		return call[api.BatchOutcome](f, http.MethodPost, "/sessions/batch", body)
	}
	failed := f.allPages("outcome=failed", 1000)
	f.refused(http.MethodPost, "/sessions/batch", fields{"query": "outcome=failed", "expect": 1, "flagged": true}, 409, "none")
	f.refused(http.MethodPost, "/sessions/batch", fields{"query": "outcom=failed", "flagged": true}, 422, "outcom")
	f.refused(http.MethodPost, "/sessions/batch", fields{"query": "limit=1", "flagged": true}, 422, "limit")
	f.refused(http.MethodPost, "/sessions/batch", fields{"query": "", "delete": true}, 422, "expect")
	changed := batch(fields{"query": "outcome=failed", "except": []string{failed[0].Name}, "flagged": true})
	f.lists(map[string]string{"flagged=true": ids(failed[1:])})
	if restored := f.undo(changed); restored != len(failed)-1 || changed.Changed != restored {
		t.Errorf("changed %d and restored %d of %d", changed.Changed, restored, len(failed)-1)
	}
}

// labelled is a run within a request's span, with attributes on the resource and on the run's span.
func labelled(n int, session, request string, resource []any, attrs ...any) otlp.Request {
	at := n * 60_000
	said := fmt.Sprintf(`[{"role":"user","parts":[{"type":"text","content":%q}]}]`, request)
	return eventtest.From{Service: "shop", Scope: "genai", Resource: resource}.Spans(
		eventtest.Span(n, 1, 0, "POST /chat", at, at+900, "http.route", "/chat"),
		eventtest.Span(n, 2, 1, "invoke_agent", at+1, at+800, append(attrs,
			"gen_ai.operation.name", "invoke_agent", "gen_ai.agent.name", "clerk", "session.id", session)...),
		eventtest.Span(n, 3, 2, "chat", at+2, at+700, "gen_ai.operation.name", "chat", "gen_ai.request.model", "gpt-4o",
			"gen_ai.usage.input_tokens", 100*n, "gen_ai.input.messages", said, "of_a_call", "x"))
}

func (f fixture) tokensBy(query string) string {
	f.Helper()
	return fmt.Sprint(page.Map(get[apitypes.UsageReport](f, "/usage?"+query).Rows, func(r apitypes.UsageRow) string {
		return fmt.Sprint(r.Group[0], ":", r.InputTokens)
	}))
}

func TestAnyAttributeFiltersAndGroups(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var flood []any
	for i := range 500 {
		flood = append(flood, fmt.Sprint("key", i), i)
	}
	f.send(
		labelled(1, "a", "Refund my\n  ORDER, please", []any{"tenant", "acme"}, "feature", "refund"),
		labelled(2, "a", "And the other one", []any{"tenant", "acme"}, "feature", "chat"),
		labelled(4, "b", strings.Repeat("Überweisung ", 99), nil, "metadata", `{"tenant":"o'neil?","plan":{"tier":2}}`),
		labelled(8, "c", "Hello", []any{"tenant", "zeta"}, append(flood, "langsmith.metadata.team", "red")...),
	)
	// Each process finds what was stored before it started.
	f.restarted().lists(map[string]string{
		"attribute=tenant=acme": "a", "attribute=tenant=acme&attribute=feature=chat": "a", "attribute=plan.tier=2": "b",
		"attribute=tenant=" + url.QueryEscape("o'neil?"): "b", "attribute=metadata.tenant=zeta": "c",
		"attribute=http.route=/chat&sort=tokens": "a b c", "attribute=team=red": "c", "attribute=tenant=acm": "",
		"q=order+refund": "a", "q=other": "", "q=%C3%BCberweis": "b", "q=u%CC%88berweis": "b", "q=%25": "",
	})
	a, b := get[apitypes.Session](f, "/sessions/a"), get[apitypes.Session](f, "/sessions/b")
	if a.Title != "Refund my ORDER, please" || a.Attributes["feature"] != "refund" || len(b.Title) > 203 {
		t.Errorf("got %q, %v and %q", a.Title, a.Attributes, b.Title)
	}
	if kept := len(get[apitypes.Session](f, "/sessions/c").Attributes); kept > 70 {
		t.Errorf("%d attributes of a flood were kept", kept)
	}
	f.lists(map[string]string{"q=" + strings.ToUpper(b.Name[3:]): "b"})
	for query, want := range map[string]string{
		"group_by=attribute:tenant":                        "[zeta:800 o'neil?:400 acme:300]",
		"group_by=attribute:feature&attribute=tenant=acme": "[chat:200 refund:100]",
		"group_by=team":                                    "[red:800 :700]",
		"group_by=attribute:feature&" + rangeOf(moment(60_001), moment(120_001)): "[refund:100]",
	} {
		if got := f.tokensBy(query); got != want {
			t.Errorf("%s gives %s, want %s", query, got, want)
		}
	}
	for _, id := range []string{"a", "b", "c"} {
		f.analyze("session_id", id)
	}
	compared := get[apitypes.Comparison](f, "/comparisons/groups?by=attribute:tenant&before=acme&after=zeta&model=gpt-4o")
	if compared.Before.Runs != 1 || compared.After.Runs != 1 || len(f.recordIDs("attribute=feature=chat")) != 1 ||
		len(f.recordIDs("min_tokens=400")) != 2 {
		t.Errorf("compared %+v with %+v", compared.Before, compared.After)
	}
	for _, path := range []string{"/trends?", "/problems?", "/agents?", "/tools?", "/review-queue?", "/scores?", "/scores/trends?name=x&"} {
		get[any](f, path+"attribute=tenant=acme&outcome=unknown&min_cost_usd=0.0001")
	}
	f.score(passed("a", true), passed("b", true))
	if scores := get[page.List[apitypes.Score]](f, "/scores?attribute=tenant=acme").Items; len(scores) != 1 {
		t.Errorf("one tenant has the scores %+v", scores)
	}
	check := fields{"title": "Tenant", "each": "session", "when": "session.attributes.tenant == 'zeta'"}
	if trial := call[apitypes.CheckTrial](f, http.MethodPost, "/checks/t/try?min_tokens=400", check); trial.Sessions != 2 ||
		len(trial.Matches) != 1 {
		t.Errorf("a check of an attribute gives %+v", trial)
	}
	values := get[apitypes.FilterValues](f, "/filters")
	one := get[apitypes.FilterValues](f, "/filters?attribute=feature")
	if got := fmt.Sprint(values.Attributes["tenant"], values.Models, one.Attributes); got !=
		"[acme o'neil? zeta] [gpt-4o] map[feature:[chat refund]]" {
		t.Errorf("the values are %s", got)
	}

	if list := get[apitypes.SessionList](f, "/sessions?attribute=of_a_call=x"); len(list.Warnings) != 1 {
		t.Errorf("a key that no session has gives %+v", list)
	}
	f.refused(http.MethodGet, "/sessions?attribute=input.value=hi", nil, 422, "payload")
	f.refused(http.MethodGet, "/sessions?attribute=tenant="+strings.Repeat("x", 300), nil, 422, "256 bytes")

	limited := f.as(access.Usage)
	for _, path := range []string{"/sessions?attribute=tenant=acme", "/sessions/totals?attribute=tenant=acme",
		"/usage?group_by=attribute:tenant", "/usage.csv?attribute=tenant=acme", "/filters?attribute=tenant"} {
		limited.refused(http.MethodGet, path, nil, 403, "--session-attribute")
	}
	for _, path := range []string{"/sessions", "/sessions/a", "/filters", "/sessions?q=refund"} {
		body := limited.do(http.MethodGet, path, nil).Body.String()
		if strings.Contains(body, "acme") || strings.Contains(body, "Refund") || strings.Contains(body, "tenant") {
			t.Errorf("%s shows the role usage %s", path, body)
		}
	}
	limited.lists(map[string]string{"q=refund": "", "attribute=team=red": "c"})
	limited.deps.Parsers = parsers.Config{SessionAttributes: []string{"tenant"}}
	limited.restarted().lists(map[string]string{"attribute=tenant=acme": "a"})
	dropping := f
	dropping.deps.Content.All = true
	dropping.restarted().refused(http.MethodGet, "/sessions?attribute=tenant=acme", nil, 422, "dropped")

	stored := func() string {
		return fmt.Sprint(must.Get(store.Column[string](t.Context(), f.deps.Store,
			"SELECT DISTINCT session FROM unit_details WHERE title != '' OR notEmpty(attributes) ORDER BY session")))
	}
	call[any](f, http.MethodDelete, "/sessions/a", nil)
	if got := stored(); got != "[b c]" {
		t.Errorf("after a deletion there are details of %s", got)
	}
	call[any](f, http.MethodPatch, "/settings", fields{"event_retention_days": 1})
	f.expire(time.Now().AddDate(0, 0, 2))
	f.restarted().lists(map[string]string{"attribute=tenant=zeta": "", "": "c b"})
	if got := stored(); got != "[]" {
		t.Errorf("after the events have expired there are details of %s", got)
	}
}

func TestThePastGetsItsDetailsUnasked(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.send(labelled(1, "a", "First", []any{"tenant", "acme"}))
	gone := unit(2, "expired", 0, nil)
	gone.Written = time.Now().Add(-time.Hour)
	f.summarize(gone)
	if b := get[apitypes.Status](f, "/status").Backfill; b == nil {
		t.Error("the status tells of no backfill")
	}
	if remaining, total, err := details.Progress(t.Context(), f.deps.Store, f.workspace); remaining != 1 || total != 2 {
		t.Errorf("at first %d of %d are left: %v", remaining, total, err)
	}
	index := details.NewIndex(sessions.Loader{Store: f.deps.Store}, nil)
	must.Get(index.Fill(t.Context(), time.Time{}, true, f.deps.Kafka.CatchUp))
	remaining, total, err := details.Progress(t.Context(), f.deps.Store, f.workspace)
	titles := must.Get(store.Column[string](t.Context(), f.deps.Store, "SELECT title FROM unit_details ORDER BY title"))
	if remaining != 0 || err != nil || !slices.Equal(titles, []string{"", "First"}) {
		t.Errorf("%d of %d are left, with the titles %q: %v", remaining, total, titles, err)
	}
}
