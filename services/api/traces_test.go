package api_test

import (
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
)

func (f fixture) onlySession() apitypes.SessionDetail {
	f.Helper()
	listed := get[sessionList](f, "/sessions").Items
	if len(listed) != 1 {
		f.Fatalf("%d sessions, want one", len(listed))
	}
	return get[apitypes.SessionDetail](f, "/sessions/"+url.PathEscape(listed[0].ID))
}

func TestTracesAddUpToTheirSession(t *testing.T) {
	t.Parallel()
	all := newFixture(t)
	for _, name := range []string{"adk/transfer", "langgraph/supervisor-openinference", "claudecode/subagents", "claudecode/with-traces"} {
		t.Run(name, func(t *testing.T) {
			f := all.in(t, name)
			f.load(name)
			s := f.onlySession()
			var tokens int64
			var cost float64
			var payloads bool
			for _, listed := range s.Traces {
				trace := get[apitypes.Trace](f, "/traces/"+strings.ToUpper(listed.TraceID))
				if trace.SessionID != s.ID {
					t.Errorf("trace %s is in session %q", listed.TraceID, trace.SessionID)
				}
				if logs := get[page.List[apitypes.LogRecord]](f, "/traces/"+listed.TraceID+"/logs?limit=1000"); len(logs.Items) != trace.Logs {
					t.Errorf("%d log records, and the trace says %d", len(logs.Items), trace.Logs)
				}
				for _, span := range trace.Spans {
					if span.ParentSpanID != "" && !slices.ContainsFunc(trace.Spans, func(p apitypes.Span) bool { return p.SpanID == span.ParentSpanID }) {
						t.Errorf("span %s lacks its parent", span.SpanID)
					}
					if span.Kind == "model" {
						tokens, cost = tokens+span.Tokens.Input(), cost+*span.CostUSD
					}
					if span.Kind == "tool" && !payloads {
						detail := get[apitypes.SpanDetail](f, "/traces/"+listed.TraceID+"/spans/"+span.SpanID)
						payloads = detail.Content.Arguments != "" && len(detail.Attributes)+len(detail.LogRecords) > 0
					}
				}
			}
			if tokens != s.InputTokens || math.Abs(cost-*s.USD) > 1e-8 || cost == 0 || !payloads {
				t.Errorf("the spans have %d tokens for $%v, and the session %d for $%v; payloads: %v", tokens, cost, s.InputTokens, *s.USD, payloads)
			}
			f.refused(http.MethodGet, "/traces/"+s.Traces[0].TraceID+"/spans/00000000000000ff", nil, 404, "no span")
			f.refused(http.MethodGet, "/traces/"+strings.Repeat("0", 32), nil, 404, "no trace")
			all.in(t, "other").refused(http.MethodGet, "/traces/"+s.Traces[0].TraceID, nil, 404, "no events")
		})
	}
}
