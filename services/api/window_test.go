package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/testkit/script"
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
	var builder bundle.Builder
	for e := range event.InRequest(event.Span, "otlp_spans", session.Request()) {
		builder.Add(f.workspace, e.End, e)
	}
	var bundles []*pb.Bundle
	builder.Flush(func(b *pb.Bundle) { bundles = append(bundles, b.CloneVT()) })
	f.add(bundles...)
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
	f, session := newFixture(t), longSession(170, 40)
	f.addScript(session)
	want := apitypes.EntriesOf(must(session.Conversation()), must(pricing.Load(pricing.Config{})), nil)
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

// BenchmarkFirstPage should take about as long on both sessions.
func BenchmarkFirstPage(b *testing.B) {
	for _, turns := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint(turns, " traces"), func(b *testing.B) {
			f := newFixture(b)
			f.addScript(longSession(turns, 4))
			for b.Loop() {
				call[page.List[apitypes.Entry]](f, http.MethodGet, "/sessions/"+script.SessionID+"/conversation", nil)
			}
		})
	}
}
