package api_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
)

func (f fixture) addEvents(events ...parsertest.Event) {
	f.Helper()
	var builder bundle.Builder
	for _, e := range parsertest.Events(parsertest.Requests(f, events...)...) {
		builder.Add(f.workspace, newYear.UnixNano(), e)
	}
	builder.Flush(func(b *pb.Bundle) { f.add(b.CloneVT()) })
}

func kindsOf(notices []apitypes.Notice) []string {
	return page.Map(notices, func(n apitypes.Notice) string { return n.Kind })
}

func TestASessionAndThePipelineSayWhatWasNotRead(t *testing.T) {
	t.Parallel()
	type attrs = parsertest.Attrs
	f := newFixture(t)
	f.addEvents(
		parsertest.Event{Name: "invoke_agent a", ID: 1, End: 90, Attrs: attrs{
			"gen_ai.operation.name": "invoke_agent", "session.id": "s",
		}},
		parsertest.Event{Scope: "acme", Name: "think", ID: 2, Parent: 1, End: 9, Attrs: attrs{
			"acme.promptTokens": 70, "acme.chat.messages": `["the secret plan"]`, "acme.max_output_tokens": 9,
		}},
		parsertest.Event{Scope: "acme", Name: "act", ID: 3, Parent: 1, End: 9, Attrs: attrs{"acme.tool_name": "pay"}},
		// Calls account for these: the sum of the one within, and a request within one.
		parsertest.Event{Name: "turn", ID: 4, Parent: 1, End: 9, Attrs: attrs{"acme.promptTokens": 5}},
		parsertest.Event{Name: "chat", ID: 5, Parent: 4, End: 9, Attrs: attrs{"gen_ai.operation.name": "chat"}},
		parsertest.Event{Name: "POST", ID: 6, Parent: 5, End: 9, Attrs: attrs{"acme.promptTokens": 5}},
	)
	session := get[apitypes.SessionDetail](f, "/sessions/s")
	want := []apitypes.Notice{{
		Kind: "unread", Service: "app", Events: 2, Next: session.Notices[0].Next,
		Message: "2 events hold token counts, messages or tool names but became no step, so calls, cost or text " +
			"may be missing.",
		Sample: &apitypes.UnreadSample{
			Name: "think", Scope: "acme", SessionID: "s", TraceID: session.Traces[0].TraceID, SpanID: "0000000000000002",
			Attributes: map[string]string{"acme.promptTokens": "70", "acme.chat.messages": `["the secret plan"]`},
		},
	}}
	for _, role := range []access.Role{access.Read, access.Usage} {
		if role == access.Usage {
			want[0].Sample = nil
		}
		if diff := cmp.Diff(want, get[apitypes.SessionDetail](f.as(role), "/sessions/s").Notices); diff != "" {
			t.Errorf("the session, for %s (-want +got):\n%s", role, diff)
		}
		if diff := cmp.Diff(want, get[apitypes.Status](f.as(role), "/status").Notices); diff != "" {
			t.Errorf("the status, for %s (-want +got):\n%s", role, diff)
		}
	}
}

func TestThePipelineNoticesWorkThatMadeNoSession(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addEvents(parsertest.Event{Name: "think", ID: 1, End: 9, Attrs: parsertest.Attrs{"acme.tokens.input": 70}})
	notices := get[apitypes.Status](f, "/status").Notices
	if len(notices) != 1 || notices[0].Sample == nil || notices[0].Sample.Name != "think" {
		t.Errorf("the notices are %+v", notices)
	}
}

func TestNoticesOfAMissingSessionAndBuild(t *testing.T) {
	t.Parallel()
	all := newFixture(t)
	for name, want := range map[string][]string{
		"genai/agent-framework-agent-tool": {"no_session", "library_version"},
		"genai/strands-agent-tool":         {"library_version"},
		"adk/transfer":                     {},
	} {
		f := all.in(t, name)
		f.load(name)
		id := get[sessionList](f, "/sessions").Items[0].ID
		if diff := cmp.Diff(want, kindsOf(get[apitypes.SessionDetail](f, "/sessions/"+id).Notices)); diff != "" {
			t.Errorf("the session of %s (-want +got):\n%s", name, diff)
		}
		if diff := cmp.Diff(want, kindsOf(get[apitypes.Status](f, "/status").Notices)); diff != "" {
			t.Errorf("the status after %s (-want +got):\n%s", name, diff)
		}
	}
}

func TestARetrievalIsCountedAndFound(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.load("llamaindex/handoff-retrieval")
	if s := f.onlySession(); s.Retrievals != 1 || s.FailedRetrievals != 0 {
		t.Errorf("%d retrievals, of which %d failed", s.Retrievals, s.FailedRetrievals)
	}
	// No prompt has the document that ranked second.
	hits := get[page.List[apitypes.Hit]](f, "/search?q=zeppelin").Items
	if len(hits) != 1 || hits[0].Field != "document" || hits[0].Agent != "billing" {
		t.Errorf("the hits are %+v", hits)
	}

	failed := f.in(t, "failed")
	failed.addEvents(parsertest.Event{Name: "retrieval faq", ID: 1, End: 9, Error: "timeout", Attrs: parsertest.Attrs{
		"gen_ai.operation.name": "retrieval", "session.id": "s",
	}})
	listed := get[sessionList](failed, "/sessions?has_errors=true").Items
	if len(listed) != 1 || listed[0].Errors != 1 || listed[0].FailedRetrievals != 1 {
		t.Errorf("the sessions with errors are %+v", listed)
	}
}
