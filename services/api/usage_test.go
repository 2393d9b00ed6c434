package api_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/proto/pb"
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
	t.Parallel()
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
	t.Parallel()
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

// runs stores a run with a model call and a tool call for each of some times, in one trace.
func (f fixture) runs(traceID int, service string, milliseconds ...int) {
	f.Helper()
	var spans []*trace.Span
	for i, at := range milliseconds {
		id := 10 * (i + 1)
		span := func(offset, parent int, operation string, attrs ...any) *trace.Span {
			attrs = append(attrs, "gen_ai.operation.name", operation, "user.id", "ann")
			return eventtest.Span(traceID, id+offset, parent, operation, at, at+1+at%977, attrs...)
		}
		spans = append(spans,
			span(0, 0, "invoke_agent", "gen_ai.agent.name", "clerk", "session.id", fmt.Sprint("s", traceID)),
			span(1, id, "chat", "gen_ai.request.model", "gemini-2.5-pro", "gen_ai.usage.input_tokens", 150_000*(1+at/60_000%2),
				"gen_ai.response.service_tier", []string{"default", "flex", "priority"}[at/60_000%3]),
			span(2, id, "execute_tool", "gen_ai.tool.name", "search"))
	}
	f.send(eventtest.From{Service: service, Scope: "genai"}.Spans(spans...))
}

func (f fixture) send(requests ...otlp.Request) {
	f.Helper()
	var builder bundle.Builder
	for _, request := range requests {
		for e := range event.InRequest(event.Kind(request.Signal), "otlp_spans", request.Body) {
			builder.Add(f.workspace, time.Now().UnixNano(), e)
		}
	}
	var bundles []*pb.Bundle
	builder.Flush(func(b *pb.Bundle) { bundles = append(bundles, b.CloneVT()) })
	f.add(bundles...)
}

// moment is the time that eventtest gives a span at so many milliseconds.
func moment(milliseconds int) time.Time {
	return time.Unix(0, int64(eventtest.Span(1, 1, 0, "", milliseconds, milliseconds).StartTimeUnixNano)).UTC()
}

func rangeOf(from, to time.Time) string {
	return "from=" + from.Format(time.RFC3339Nano) + "&to=" + to.Format(time.RFC3339Nano)
}

func TestUsageCountsExactlyTheRange(t *testing.T) {
	t.Parallel()
	const minute = 60_000
	f, random := newFixture(t), rand.New(rand.NewPCG(1, 2))
	var traces [][]int
	for id := range 6 {
		start, times := random.IntN(120)*minute, []int{}
		for range 1 + id {
			times = append(times, start+random.IntN(1+id*20)*minute+random.IntN(900)*(id%2))
		}
		traces = append(traces, times)
		f.runs(1+id, "shop", times...)
	}
	for range 8 {
		from := random.IntN(120) * minute
		to := from + (1+random.IntN(100))*minute
		// Another workspace has only the calls within the range, and counts all that it has.
		only := f
		only.workspace = fmt.Sprint(f.workspace, "-", from, "-", to)
		for id, times := range traces {
			only.runs(1+id, "shop", slices.DeleteFunc(slices.Clone(times), func(at int) bool { return at < from || at >= to })...)
		}
		query := rangeOf(moment(from), moment(to))
		report := get[apitypes.UsageReport](f, "/usage?group_by=person,agent,model,day&"+query)
		got := []any{
			report.Rows, report.CountedRange,
			get[apitypes.AgentList](f, "/agents?interval=hour&"+query).Items, get[apitypes.ToolList](f, "/tools?"+query).Items,
		}
		want := []any{
			get[apitypes.UsageReport](only, "/usage?group_by=person,agent,model,day").Rows,
			apitypes.CountedRange{From: moment(from), To: moment(to)},
			get[apitypes.AgentList](only, "/agents?interval=hour").Items, get[apitypes.ToolList](only, "/tools").Items,
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("%s (-want +got):\n%s", query, diff)
		}
	}
}

func TestEveryReportPricesByWhatTheCallsState(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	call := func(id, at int, attrs ...any) *trace.Span {
		return eventtest.Span(1, id, 0, "chat", at, at+1, append(attrs, "gen_ai.operation.name", "chat", "session.id", "s",
			"gen_ai.request.model", "deployed", "gen_ai.usage.input_tokens", 100_000, "gen_ai.usage.output_tokens", 10_000)...)
	}
	f.send(eventtest.From{Service: "shop", Scope: "genai"}.Spans(
		call(1, 0, "gen_ai.response.model", "gpt-5"),
		call(2, 2000, "gen_ai.response.model", "gpt-5", "openai.response.service_tier", "flex"),
		call(3, 3000, "gen_ai.response.model", "gpt-audio",
			"gen_ai.usage.details.input_audio_tokens", 100_000, "gen_ai.usage.details.output_audio_tokens", 10_000),
		call(4, 4000, "gen_ai.response.model", "claude-haiku-4-5",
			"anthropic.usage.cache_creation.ephemeral_1h_input_tokens", 90_000),
		call(5, 5000, "gen_ai.response.model", "gemini-2.5-flash",
			"gen_ai.usage.cache_read.input_tokens", 100_000, "gen_ai.usage.details.input_audio_tokens", 100_000)))
	const first, rest = 0.225, 0.1125 + 3.84 + 0.24 + 0.035
	got := []float64{
		*get[apitypes.Session](f, "/sessions/s").USD,
		*get[apitypes.UsageReport](f, "/usage?group_by=model").Total.USD,
		*get[apitypes.UsageReport](f, "/usage?"+rangeOf(moment(1000), moment(9000))).Total.USD, // from the table calls
	}
	if diff := cmp.Diff([]float64{first + rest, first + rest, rest}, got); diff != "" {
		t.Error(diff)
	}
}

func TestUsageStatesARangeThatItHadToWiden(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	long := unit(1, "old", 20*time.Minute, spends("ada", "red", "gpt-4o", 5))
	long.End += int64(20 * time.Minute)
	f.summarize(long, unit(2, "short", 10*time.Minute, spends("ada", "red", "gpt-4o", 7)))

	exact := get[apitypes.UsageReport](f, "/usage?"+rangeOf(newYear.Add(15*time.Minute), newYear.Add(45*time.Minute)))
	if exact.Widened || exact.Total.InputTokens != 5 {
		t.Errorf("a range that cuts no session gave %+v", exact)
	}
	query := rangeOf(newYear.Add(30*time.Minute), newYear.Add(45*time.Minute))
	want := apitypes.CountedRange{From: newYear, To: newYear.Add(45 * time.Minute), Widened: true}
	report := get[apitypes.UsageReport](f, "/usage?"+query)
	if report.CountedRange != want || report.Total.InputTokens != 12 || get[apitypes.ToolList](f, "/tools?"+query).CountedRange != want {
		t.Errorf("a range that cuts a session with only hourly figures gave %+v", report)
	}
	csv := f.do(http.MethodGet, "/usage.csv?"+query, nil).Body.String()
	if !strings.Contains(csv, ",counted_from,counted_to\n") || !strings.HasSuffix(csv, ",2027-01-01T00:00:00Z,2027-01-01T00:45:00Z\n") {
		t.Errorf("the CSV is %s", csv)
	}
}

func TestUsageKeepsNamesakesApart(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.runs(1, "shop", 0, 1000)
	f.runs(2, "bank", 0)
	var got []string
	for _, row := range get[apitypes.UsageReport](f, "/usage?group_by=agent").Rows {
		got = append(got, fmt.Sprint(row.Group, " ", row.Service, " ", row.ModelCalls))
	}
	if diff := cmp.Diff([]string{"[clerk] shop 2", "[clerk] bank 1"}, got); diff != "" {
		t.Error(diff)
	}
	if csv := f.do(http.MethodGet, "/usage.csv?group_by=agent", nil).Body.String(); !strings.Contains(csv, "\nclerk (bank),1,") {
		t.Errorf("the CSV is %s", csv)
	}
}

func TestALateEvaluationDoesNotStretchASession(t *testing.T) {
	t.Parallel()
	const hour = 3_600_000
	from := eventtest.From{Service: "shop", Scope: "genai"}
	evaluator := func(traceID, parent int, attrs ...any) *trace.Span {
		return eventtest.Span(traceID, 5, parent, "judge", hour, hour+900, append(attrs, "session.id", "s")...)
	}
	judge := eventtest.Span(1, 6, 5, "chat", hour+1, hour+800, "gen_ai.request.model", "m", "gen_ai.usage.input_tokens", 9)
	result := eventtest.Log(hour, "", "event.name", "gen_ai.evaluation.result", "session.id", "s")
	inTrace := proto.CloneOf(result)
	inTrace.TraceId, inTrace.SpanId = judge.TraceId, eventtest.Span(1, 1, 0, "", 0, 0).SpanId
	for name, late := range map[string]otlp.Request{
		"a span with a model that judges": from.Spans(evaluator(1, 1, "openinference.span.kind", "EVALUATOR"), judge),
		"a span with a score":             from.Spans(evaluator(1, 1, "gen_ai.evaluation.name", "relevance")),
		"a trace of its own": from.Spans(
			evaluator(2, 4, "langfuse.observation.type", "evaluator"), eventtest.Span(2, 4, 0, "job", hour-9, hour+999)),
		"an event in the trace":     from.Logs(inTrace),
		"an event outside of trace": from.Logs(result),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.send(late, from.Spans(eventtest.Span(1, 1, 0, "invoke_agent", 0, 4000,
				"gen_ai.operation.name", "invoke_agent", "gen_ai.agent.name", "clerk", "session.id", "s")))
			s, listed := get[apitypes.SessionDetail](f, "/sessions/s"), get[sessionList](f, "/sessions").Items
			run := get[apitypes.AgentList](f, "/agents").Items[0]
			if s.DurationMS != 4000 || s.Traces[0].DurationMS != 4000 || listed[0].DurationMS != 4000 || run.P50MS > 5000 {
				t.Errorf("the session took %v ms, its traces are %+v, and its run took %v", s.DurationMS, s.Traces, run.P50MS)
			}
			judged := get[apitypes.UsageReport](f, "/usage?"+rangeOf(moment(hour-1), moment(hour+2))).Total.InputTokens
			if judged != s.InputTokens {
				t.Errorf("usage has %d of the judge's %d tokens", judged, s.InputTokens)
			}
		})
	}
}
