package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	logs "go.opentelemetry.io/proto/otlp/logs/v1"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/recordstest"
	"github.com/synapsee/synapsee/internal/testkit/script"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/proto/pb"
)

// longSession has turns that each resend the history, up to some length. Every third message of the user is the same.
func longSession(turns, history int) *script.Session {
	session, agent := script.New(script.GenAI), &script.Agent{Name: "desk", System: "You help."}
	for i := range turns {
		agent.History = agent.History[max(0, len(agent.History)-history):]
		request := fmt.Sprint("Question ", i)
		if i%3 == 0 {
			request = "yes"
		}
		agent.Hear(session, request).Call("get_order", fmt.Sprintf(`{"n":%d}`, i), "shipped").Reply(fmt.Sprint("Answer ", i))
	}
	return session
}

func (f fixture) addScript(session *script.Session) {
	f.add(recordstest.Pack(f.workspace, otlp.Request{Signal: otlp.Traces, Body: session.Request()})...)
}

func allPages[T any](f fixture, path string, limit int) (all []T) {
	f.Helper()
	for cursor := ""; ; {
		list := call[page.List[T]](f, http.MethodGet, fmt.Sprintf("%s?limit=%d&cursor=%s", path, limit, cursor), nil)
		if list.NextCursor != "" && len(list.Items) != limit {
			f.Errorf("a page before the last has %d items, want %d", len(list.Items), limit)
		}
		all, cursor = append(all, list.Items...), list.NextCursor
		if cursor == "" {
			return all
		}
	}
}

func TestALongSessionReadsInPagesAsItDoesWhole(t *testing.T) {
	t.Parallel()
	f, session := newFixture(t), longSession(170, 40)
	f.addScript(session)
	want := apitypes.EntriesOf(must.Get(session.Conversation()), must.Get(pricing.Load(pricing.Config{})), nil)
	path := "/sessions/" + script.SessionID
	for _, limit := range []int{161, 1000} { // the first window has 161 entries
		if diff := cmp.Diff(want, allPages[apitypes.Entry](f, path+"/conversation", limit)); diff != "" {
			t.Errorf("in pages of %d (-whole +pages):\n%.3000s", limit, diff)
		}
	}
	if got := call[apitypes.ContextSizes](f, http.MethodGet, path+"/context", nil).Calls; len(got) != 2*170 {
		t.Errorf("%d context sizes, want one for each model call", len(got))
	}

	// Retention takes a session's oldest events first.
	const expire = "DELETE FROM events WHERE reinterpretAsUInt8(substring(trace_id, 16, 1)) <= 100"
	if err := f.deps.Store.Conn().Exec(t.Context(), expire); err != nil {
		t.Fatal(err)
	}
	left := slices.DeleteFunc(allPages[apitypes.Entry](f, path+"/conversation", 1000), func(e apitypes.Entry) bool {
		return e.Earlier || !strings.HasPrefix(e.Text, "Answer")
	})
	if len(left) != 70 || left[0].Text != "Answer 100" {
		t.Errorf("%d answers are left, want the 70 from the 100th on", len(left))
	}
}

// longClaudeCode is one unit of logs with no trace ids, in bundles that straddle its turns.
func longClaudeCode(workspace string, turns int) (bundles []*pb.Bundle) {
	from, at := eventtest.From{Service: "claude-code", Scope: "com.anthropic.claude_code.events"}, 0
	var records []*logs.LogRecord
	for i := range turns {
		add := func(name string, attrs ...any) {
			at += 100
			attrs = append(attrs, "event.name", name, "session.id", script.SessionID, "prompt.id", fmt.Sprint("p", i))
			records = append(records, eventtest.Log(at, "claude_code."+name, attrs...))
		}
		add("hook_registered")
		add("user_prompt", "prompt", fmt.Sprint("Question ", i))
		add("api_request", "model", "claude-sonnet-4-6", "request_id", fmt.Sprint("a", i), "input_tokens", 10)
		add("tool_decision", "tool_name", "Bash", "tool_use_id", fmt.Sprint("t", i), "decision", "accept")
		add("tool_result", "tool_name", "Bash", "tool_use_id", fmt.Sprint("t", i), "success", "true")
		add("api_request", "model", "claude-sonnet-4-6", "request_id", fmt.Sprint("b", i), "input_tokens", 20)
		add("assistant_response", "request_id", fmt.Sprint("b", i), "response", fmt.Sprint("Answer ", i))
	}
	for some := range slices.Chunk(records, 10) {
		bundles = append(bundles, recordstest.Pack(workspace, from.Logs(some...))...)
	}
	return bundles
}

func TestALongSessionOfLogsReadsInPagesAsItDoesWhole(t *testing.T) {
	t.Parallel()
	const turns = 600
	f := newFixture(t)
	bundles, whole := longClaudeCode(f.workspace, turns), conversation.NewBuilder(parsers.Config{})
	f.add(bundles...)
	for _, b := range bundles {
		must.Get(0, whole.Add(b))
	}
	want := apitypes.EntriesOf(whole.Build(), must.Get(pricing.Load(pricing.Config{})), nil)
	path := "/sessions/" + script.SessionID
	if diff := cmp.Diff(want, allPages[apitypes.Entry](f, path+"/conversation", 700)); diff != "" || len(want) != 5*turns {
		t.Errorf("of %d entries (-whole +pages):\n%.3000s", len(want), diff)
	}
	records := allPages[apitypes.LogRecord](f, path+"/logs", 1000)
	for i, record := range records {
		if !record.Time.Equal(apitypes.Time(int64(eventtest.At(100 * (i + 1))))) {
			t.Fatalf("log record %d is that of %s", i, record.Time)
		}
	}
	if len(records) != 7*turns {
		t.Errorf("%d log records, want %d", len(records), 7*turns)
	}
}

// BenchmarkFirstPage should take about as long on a session of either length.
func BenchmarkFirstPage(b *testing.B) {
	for _, turns := range []int{5_000, 50_000} {
		for name, fill := range map[string]func(fixture){
			"traces":        func(f fixture) { f.addScript(longSession(turns, 4)) },
			"turns of logs": func(f fixture) { f.add(longClaudeCode(f.workspace, turns)...) },
		} {
			b.Run(fmt.Sprint(turns, " ", name), func(b *testing.B) {
				f := newFixture(b)
				fill(f)
				for b.Loop() {
					get[page.List[apitypes.Entry]](f, "/sessions/"+script.SessionID+"/conversation")
				}
			})
		}
	}
}
