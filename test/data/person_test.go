package data_test

import (
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

var web = eventtest.From{Service: "web", Scope: "http"}

// visit is a trace with no agent.
func visit(trace int, user string) otlp.Request {
	return web.Spans(
		eventtest.Span(trace, 1, 0, "GET /cart", 0, 9, "enduser.id", user),
		eventtest.Span(trace, 2, 1, "SELECT", 1, 2, "db.query.text", "cartof"+user))
}

// mentions counts the rows that hold a word, in every form that the pipeline stores.
func (r *rig) mentions(word string) int {
	return r.rows("events", "AND position(concat(text, opaque), '", word, "') > 0") +
		r.rows("steps", "AND position(facts, '", word, "') > 0") + r.rows("units", "AND user = '", word, "'") +
		r.rows("records", "AND position(body, '", word, "') > 0")
}

func (r *rig) storedEvents() uint64 {
	const query = "SELECT sum(events) FROM events WHERE workspace = ?"
	return must.Get(store.Column[uint64](r.T.Context(), r.Store, query, r.Workspace))[0]
}

func TestAPersonGoesFromTracesThatHoldNoAgent(t *testing.T) {
	r := sharedRig(t)
	earlier := time.Now()
	requests := slices.Concat(tracedTurn("a", "annika", 1), tracedTurn("b", "bob", 2), []otlp.Request{
		visit(3, "annika"), visit(4, "bob"),
		// A worker's trace, whose summary names Bob alone.
		web.Spans(
			eventtest.Span(5, 1, 0, "send mails", 0, 9),
			eventtest.Span(5, 2, 1, "mail", 1, 2, "user.id", "bob"),
			eventtest.Span(5, 3, 1, "mail", 3, 6, "user.id", "annika"),
			eventtest.Span(5, 4, 3, "render", 4, 5, "body", "cartofannika")),
		// A service that Bob's agent has called.
		web.Spans(eventtest.Span(2, 9, 2, "GET /profile", 2001, 2002, "user.id", "annika")),
	})
	r.send(requests...)
	r.Call(http.MethodPost, "/api/v1/records", map[string]string{"trace_id": eventtest.TraceID(3).String()}, nil)
	r.equal("records before", r.rows("records", "AND session = ''"), 1)

	deleted := r.delete("/users/annika/sessions")
	r.equal("the answer", []any{deleted.Sessions, deleted.Traces}, []any{1, 3})
	expectOnlyBob := func(when string) {
		t.Helper()
		r.equal("mentions "+when, r.mentions("annika"), 0)
		r.equal("her trace "+when, r.status("/traces/"+eventtest.TraceID(3).String()), http.StatusNotFound)
		r.equal("his trace "+when, r.status("/traces/"+eventtest.TraceID(4).String()), http.StatusOK)
		r.equal("sessions "+when, slices.Collect(maps.Keys(r.Client.Sessions())), []string{"b"})
		r.equal("the graph "+when, r.calls(), []string{"b tool2"})
	}
	expectOnlyBob("after the deletion")
	r.equal("events", r.storedEvents(), uint64(3+2+2))
	r.equal("records", r.rows("records", "AND session = ''")+r.rows("evidence", "AND session = ''"), 0)

	r.send(requests...)
	r.sendAt(earlier, visit(6, "annika"))
	stack.Eventually(t, time.Minute, func() error { return same(r.mentions("annika"), 0) })
	expectOnlyBob("after a resend, and a trace that was in flight")

	r.send(visit(7, "annika"))
	r.equal("her new trace", r.status("/traces/"+eventtest.TraceID(7).String()), http.StatusOK)
}

func TestAPersonGoesFromTheSummariesOfExpiredTraces(t *testing.T) {
	r := sharedRig(t)
	r.sendAt(time.Now().Add(-48*time.Hour), visit(1, "annika"), visit(2, "bob"))
	r.Call(http.MethodPatch, "/api/v1/settings", map[string]int{"event_retention_days": 1}, nil)
	stack.Eventually(t, time.Minute, func() error { return same(r.rows("events")+r.rows("steps"), 0) })
	r.equal("mentions before", r.mentions("annika"), 1)
	r.equal("traces", r.delete("/users/annika/sessions").Traces, 1)
	r.equal("mentions", []int{r.mentions("annika"), r.mentions("bob")}, []int{0, 1})
}
