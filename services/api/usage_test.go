package api_test

import (
	"fmt"
	"math"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

var newYear = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

// unit makes the summary of a trace that starts some time after the new year.
func unit(n int, id string, after time.Duration, change func(*resolve.Summary)) store.UnitSummary {
	start := newYear.Add(after).UnixNano()
	u := store.UnitSummary{
		UnitID: store.UnitID{Unit: fmt.Sprintf("%032x", n)}, Revision: 1,
		Summary: resolve.Summary{Session: id, Active: true, Start: start, End: start + int64(time.Second), Events: 1},
	}
	if change != nil {
		change(&u.Summary)
	}
	return u
}

func spends(user, team, model string, fresh int64) func(*resolve.Summary) {
	return func(s *resolve.Summary) {
		s.User, s.Attributes = user, map[string]string{"team.name": team}
		s.Models = []resolve.ModelUse{{Model: model, Tally: resolve.Tally{Hour: s.Start / int64(time.Hour) * 3600, Count: 1}, Tokens: resolve.Tokens{Fresh: fresh}}}
	}
}

func TestUsageReport(t *testing.T) {
	f := newFixture(t)
	f.summarize(
		unit(1, "a", -time.Minute, spends("ada", "red", "gpt-4o", 1e6)),
		unit(2, "a", 0, spends("ada", "red", "gpt-4o", 1)),
		unit(3, "b", time.Hour, spends("ada", "red", "home-made", 5)),
		unit(4, "c", time.Hour, spends("=1+1", "blue", "home-made", 7)),
	)
	later := unit(2, "a", 0, spends("ada", "red", "gpt-4o", 2e6))
	later.Revision++
	f.summarize(later)

	want := `person,team,model_calls,input_tokens,output_tokens,fresh_tokens,cache_read_tokens,cache_write_tokens,reasoning_tokens,unpriced_calls,cost_usd
ada,red,2,2000005,0,2000005,0,0,0,1,5
'=1+1,blue,1,7,0,7,0,0,0,1,
`
	if diff := cmp.Diff(want, f.do(http.MethodGet, "/usage.csv?month=2027-01&group_by=person,team", nil).Body.String()); diff != "" {
		t.Error(diff)
	}
	report := get[apitypes.UsageReport](f, "/usage?group_by=day,attribute:team.name&user=ada")
	if len(report.Rows) != 2 || fmt.Sprint(report.Rows[1].Group) != "[2026-12-31 red]" || *report.Total.USD != 7.5 || report.Total.Unpriced != 1 {
		t.Errorf("got %+v", report)
	}
	if empty := get[apitypes.UsageReport](f, "/usage?month=2020-01"); len(empty.Rows) > 0 {
		t.Errorf("got %+v", empty)
	}
	if s := get[apitypes.Session](f, "/sessions/c"); s.USD != nil || s.Unpriced != 1 {
		t.Errorf("a session without a price costs %+v", s.Cost)
	}
	f.refused(http.MethodGet, "/usage?group_by=colour", nil, 400, "colour")
	f.refused(http.MethodGet, "/usage.csv?month=January", nil, 422, "query.month")
}

func TestStatisticsAgreeWithSessions(t *testing.T) {
	f := newFixture(t)
	if v := get[apitypes.FilterValues](f, "/filters"); len(v.Agents) > 0 {
		t.Errorf("an empty workspace has %+v", v)
	}
	f.load("adk/transfer", "claudecode/subagents")
	want, got := map[string]int64{}, map[string]int64{}
	nano := func(usd *float64) int64 { return int64(math.Round(*usd * 1e9)) }
	for _, s := range get[sessionList](f, "/sessions").Items {
		for _, a := range get[apitypes.SessionDetail](f, "/sessions/"+s.Name).ByAgent {
			want[a.Agent], want[a.Agent+" tokens"], want[a.Agent+" cost"] = a.Runs, a.InputTokens, nano(a.USD)
		}
		for _, use := range s.Tools {
			want[use.Tool] += use.Calls
			want[use.Tool+" failures"] += use.Failures
		}
	}
	agents := get[page.List[apitypes.AgentStats]](f, "/agents?interval=hour").Items
	for _, a := range agents {
		got[a.Name], got[a.Name+" cost"] = a.Calls, nano(a.USD)
		for _, point := range a.Series {
			got[a.Name+" tokens"] += point.InputTokens
		}
		if a.P50MS <= 0 || a.P99MS < a.P50MS {
			t.Errorf("%s has the percentiles %+v", a.Name, a.Activity)
		}
	}
	tools := get[page.List[apitypes.ToolStats]](f, "/tools").Items
	for _, tool := range tools {
		got[tool.Name], got[tool.Name+" failures"] = tool.Calls, tool.Failures
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-sessions +statistics:\n%s", diff)
	}
	if v := get[apitypes.FilterValues](f, "/filters"); len(v.Agents) != len(agents) || len(v.Tools) != len(tools) || fmt.Sprint(v.Runtimes) != "[adk claude-code]" {
		t.Errorf("got %+v", v)
	}
}
