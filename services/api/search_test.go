package api_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/proto/pb"
)

// addResults stores a trace for each text, with a tool call that gave it.
func (f fixture) addResults(firstTrace int, results ...string) {
	var builder bundle.Builder
	for i, result := range results {
		n := firstTrace + i
		request := eventtest.From{Service: "desk", Scope: "gcp.vertex.agent"}.Spans(
			eventtest.Span(n, 1, 0, "invoke_agent clerk", 0, 9, "gen_ai.conversation.id", fmt.Sprint("s", n)),
			eventtest.Span(n, 2, 1, "execute_tool look", 1, 2, "gcp.vertex.agent.tool_response", result, "note", "unsearched"))
		for e := range event.InRequest(event.Span, "otlp_spans", request.Body) {
			builder.Add(f.workspace, e.End+int64(n)*1e6, e)
		}
	}
	var bundles []*pb.Bundle
	builder.Flush(func(b *pb.Bundle) { bundles = append(bundles, b.CloneVT()) })
	f.add(bundles...)
}

func (f fixture) found(q string) []apitypes.Hit {
	return get[page.List[apitypes.Hit]](f, "/search?q="+url.QueryEscape(q)).Items
}

func TestSearchFindsAnyScriptAsText(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addResults(1, `{"a":"Order A-1042\nShipped to O'Brien"}`, `{"a":"お客様に返金しました"}`, `{"a":"\u0412\u043e\u0437\u0432\u0440\u0430\u0442 \u6ce8\u6587"}`,
		`{"a":"“ΟΔΟΣ”—Größe 🙂"}`, `{"a":"100% of C:\\temp\\x_y"}`)
	f.addResults(6, `{"a":"金を返す"}`)
	check := func() {
		for q, want := range map[string]string{
			"a-1042": "s1", "shipped ORDER": "s1", `"shipped to o'brien"`: "s1", `"to shipped"`: "", "hipp": "s1",
			"返金": "s2", "ВОЗВРАТ": "s3", "注文": "s3", "οδος": "s4", "größe": "s4", "🙂": "s4", "100%": "s5", "temp x_y": "s5",
			"unsearched": "", "order 返金": "", `x'); DROP TABLE events --\`: "",
		} {
			var got []string
			for _, hit := range f.found(q) {
				if got = append(got, hit.SessionID); hit.SpanID != "0000000000000002" || hit.Agent != "clerk" || !strings.Contains(hit.Snippet, hit.Match) || strings.Contains(hit.Snippet, `\u`) {
					t.Errorf("%s: %+v", q, hit)
				}
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%s found %v, want %q", q, got, want)
			}
		}
	}
	check()
	// Only merged parts have the index.
	if err := f.deps.Store.Conn().Exec(t.Context(), "OPTIMIZE TABLE events FINAL"); err != nil {
		t.Fatal(err)
	}
	check()
	f.refused(http.MethodGet, "/search?q=%22%21", nil, http.StatusBadRequest, "letter or digit")
}

func TestSearchLeadsToWhereATextFirstAppeared(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.load("langgraph/supervisor-openinference", "claudecode/resume", "claudecode/mcp-tool", "adk/transfer")
	for q, want := range map[string]string{
		`"in transit, due friday"`: "thread-support-001 track_parcel result",
		"how many shelves":         "e19663d3-9f0a-4942-828a-4f33fdcad702 main prompt",
		"warehouse closed":         "e1c8c0a3-11de-426f-b459-4fad18dea467 mcp__inventory__reserve_part error",
		`"paid twice"`:             "session-helpdesk-001 call_llm reply",
	} {
		var got []string
		for _, hit := range f.found(q) {
			got = append(got, hit.SessionID+" "+hit.Name+" "+hit.Field)
			get[map[string]any](f, "/traces/"+hit.TraceID+"/spans/"+hit.SpanID)
		}
		if !strings.Contains(strings.Join(got, "\n"), want) {
			t.Errorf("%s found %q, want %s", q, got, want)
		}
	}
}

func TestSearchPagesWithoutRepeatsOrGaps(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var results []string
	for i := range 30 {
		results = append(results, []string{"red apple", "apple red"}[min(i%5, 1)])
	}
	f.addResults(1, results...)
	var got []string
	for cursor, pages := "", 0; pages == 0 || cursor != ""; pages++ {
		list := get[page.List[apitypes.Hit]](f, "/search?limit=2&q=%22red+apple%22&cursor="+cursor)
		for _, hit := range list.Items {
			got = append(got, hit.SessionID)
		}
		cursor = list.NextCursor
	}
	if want := "s26 s21 s16 s11 s6 s1"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

// More bundles have the words than one query lists or one window reads.
func TestSearchReachesPastTheLatestBundles(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const traces = 1100
	f.addResults(1, append([]string{"red apple grapefruit щука"}, slices.Repeat([]string{"apple red"}, traces-1)...)...)
	// The oldest trace but one goes on, so it has bundles at both ends of the list.
	var builder bundle.Builder
	late := eventtest.From{Service: "desk", Scope: "gcp.vertex.agent"}.Spans(eventtest.Span(2, 3, 1, "execute_tool look", 3, 4, "gcp.vertex.agent.tool_response", "apple"))
	for e := range event.InRequest(event.Span, "otlp_spans", late.Body) {
		builder.Add(f.workspace, e.End+int64(time.Hour), e)
	}
	builder.Flush(func(b *pb.Bundle) { f.add(b.CloneVT()) })
	if err := f.deps.Store.Conn().Exec(t.Context(), "OPTIMIZE TABLE events FINAL"); err != nil {
		t.Fatal(err)
	}
	for _, q := range []string{`"red apple"`, "pefru", "efr", "щук"} {
		if hits := f.found(q); len(hits) != 1 || hits[0].SessionID != "s1" {
			t.Errorf("%s found %v, want only s1", q, hits)
		}
	}
	for q, want := range map[string]int{"apple": traces, `"apple red"`: traces - 1, "pple": traces} {
		listed, hits := map[string]bool{}, 0
		for cursor := ""; hits == 0 || cursor != ""; {
			list := get[page.List[apitypes.Hit]](f, "/search?limit=400&q="+url.QueryEscape(q)+"&cursor="+cursor)
			for _, hit := range list.Items {
				listed[hit.TraceID], hits = true, hits+1
			}
			if cursor = list.NextCursor; hits == 0 {
				break
			}
		}
		if hits != want || len(listed) != want {
			t.Errorf("%s gave %d hits in %d traces, want %d of each", q, hits, len(listed), want)
		}
	}
}

func TestSearchReadsVeryLargeEventsAFewAtATime(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for n := 1; n <= 3; n++ {
		f.addResults(n, "needle "+strings.Repeat("hay ", 6<<20))
	}
	if hits := f.found("needle"); len(hits) != 3 {
		t.Errorf("got %d hits, want 3", len(hits))
	}
}
