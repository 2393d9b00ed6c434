package data_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/test/stack"
)

const workerSpan = 1000

var people = []string{"ann", "bob", "cy"}

// worker is a way in which one trace comes to hold several people's conversations.
type worker struct {
	// own holds the attributes of the worker's span. If it is nil, that span never comes.
	own []any
	// key names the session, on the spans of this operation.
	key, on string
	// bare leaves out the agent's span and the tool's.
	bare bool
}

var workers = map[string]worker{
	"plain":        {own: []any{}, key: "gen_ai.conversation.id", on: "invoke_agent"},
	"named itself": {own: []any{"session.id", "batch", "user.id", "cron"}, key: "session.id", on: "invoke_agent"},
	"never ends":   {key: "gen_ai.conversation.id", on: "chat"},
	"bare calls":   {own: []any{"user.id", "cron"}, key: "session.id", on: "chat", bare: true},
}

// conversation gives a person's run in a trace. Its spans have ids from first on, and hold the word "ofann" for ann.
func (w worker) conversation(traceID int, person string, first int) []*trace.Span {
	span := func(id, parent int, operation string, attrs ...any) *trace.Span {
		attrs = append(attrs, "gen_ai.operation.name", operation)
		if operation == w.on {
			attrs = append(attrs, w.key, person+"-chat", "user.id", person)
		}
		return eventtest.Span(traceID, id, parent, operation, 10*first+id-first, 10*first+9, attrs...)
	}
	chat := func(parent int) *trace.Span {
		return span(first+1, parent, "chat", "gen_ai.request.model", "m", "gen_ai.usage.input_tokens", 100,
			"gen_ai.input.messages", `[{"role":"user","parts":[{"type":"text","content":"secret of`+person+`"}]}]`)
	}
	if w.bare {
		return []*trace.Span{chat(workerSpan)}
	}
	return []*trace.Span{
		chat(first),
		span(first+2, first, "execute_tool", "gen_ai.tool.name", "tool", "gen_ai.tool.call.arguments", `"of`+person+`"`),
		span(first, workerSpan, "invoke_agent", "gen_ai.agent.name", "clerk"),
	}
}

func (w worker) spans(traceID int, people ...string) (spans []*trace.Span) {
	for _, person := range people {
		spans = append(spans, w.conversation(traceID, person, 10*int(person[0]-'a'+1))...)
	}
	return spans
}

func (w worker) root(traceID int) []*trace.Span {
	if w.own == nil {
		return nil
	}
	return []*trace.Span{eventtest.Span(traceID, workerSpan, 0, "work", 0, 90_000, w.own...)}
}

func request(spans ...[]*trace.Span) otlp.Request {
	return eventtest.From{Service: "shop", Scope: "genai"}.Spans(slices.Concat(spans...)...)
}

// expectPeople checks that each has so many runs, whole and apart, and that nothing is left of the others.
func (r *rig) expectPeople(when string, w worker, runs map[string]int) {
	r.T.Helper()
	var sessions, calls []string
	for _, person := range people {
		id, n := person+"-chat", runs[person]
		stored := r.rows("events", "AND position(text, 'of", person, "') > 0")
		r.equal(id+"'s model calls "+when, r.rows("calls FINAL", "AND kind = 'model' AND session = '", id, "'"), n)
		if n == 0 {
			named := r.rows("steps", "AND position(facts, '", id, "') > 0") + r.rows("units", "AND user = '", person, "'")
			r.equal(person+"'s rows "+when, []int{stored, named}, []int{0, 0})
			continue
		}
		sessions = append(sessions, id)
		s := r.session(id)
		r.equal(id+" "+when, []any{s.User, s.Events, s.InputTokens, s.DurationMS < 1000},
			[]any{person, int64(n * len(w.spans(1, person))), int64(100 * n), true})
		r.equal("search for "+person+" "+when, r.found("of"+person), []string{id})
		_, text := r.Do(http.MethodGet, r.API+"/api/v1/sessions/"+id+"/conversation", "", nil)
		for _, other := range people {
			r.equal(fmt.Sprint(other, " in ", id, " ", when), strings.Contains(string(text), "of"+other), other == person)
		}
		if !w.bare {
			calls = append(calls, slices.Repeat([]string{id + " tool"}, n)...)
		}
	}
	r.equal("sessions "+when, slices.Sorted(maps.Keys(r.Client.Sessions())), sessions)
	r.equal("the graph "+when, r.calls(), calls)
	r.equal("the graph's sessions "+when, slices.Sorted(slices.Values(r.Cypher(`MATCH (s:Session) RETURN s.id`))), sessions)
	r.equal("search "+when, r.found("secret"), sessions)
}

func (r *rig) awaitDeletions() {
	r.T.Helper()
	stack.Eventually(r.T, time.Minute, func() error { return same(r.rows("deletions FINAL", "AND stage = 1"), 0) })
}

func eachWorker(t *testing.T, test func(*rig, worker)) {
	t.Parallel()
	for name, w := range workers {
		t.Run(name, func(t *testing.T) { test(sharedRig(t), w) })
	}
}

func TestSessionsOfOneTraceAreKeptAndDeletedApart(t *testing.T) {
	eachWorker(t, func(r *rig, w worker) {
		all := slices.Concat(w.spans(1, people...), w.root(1), w.spans(2, "ann", "bob"), w.root(2))
		rand.New(rand.NewPCG(uint64(len(all)), 1)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		for some := range slices.Chunk(all, 4) {
			r.send(request(some))
		}
		r.expectPeople("at first", w, map[string]int{"ann": 2, "bob": 2, "cy": 1})

		r.equal("the count", r.delete("/users/bob/sessions").Sessions, 1)
		r.expectPeople("without bob", w, map[string]int{"ann": 2, "cy": 1})
		r.equal("the count", r.delete("/sessions/ann-chat").Sessions, 1)
		r.expectPeople("without ann", w, map[string]int{"cy": 1})

		r.send(request(all, w.conversation(1, "ann", 50), w.conversation(1, "bob", 60), w.conversation(1, "cy", 70)))
		r.expectPeople("after a resend, and more runs", w, map[string]int{"cy": 2})
		r.Call(http.MethodPost, "/api/v1/replay", nil, nil)
		r.expectPeople("after a replay", w, map[string]int{"cy": 2})

		r.delete("/sessions/cy-chat")
		r.holdsNothing("without anyone")
	})
}

func TestADeletionSparesThoseWhoComeLaterInTheTrace(t *testing.T) {
	eachWorker(t, func(r *rig, w worker) {
		r.send(request(w.spans(1, "ann")))
		r.delete("/sessions/ann-chat")
		r.holdsNothing("after the deletion")
		// Until its run comes, nothing tells whose a call is.
		for _, span := range slices.Concat(w.conversation(1, "ann", 50), w.spans(1, "bob"), w.root(1)) {
			r.send(request([]*trace.Span{span}))
		}
		r.awaitDeletions()
		r.expectPeople("afterwards", w, map[string]int{"bob": 1})
	})
}

func TestSessionsOfOneTraceExpireApart(t *testing.T) {
	r, w := sharedRig(t), workers["plain"]
	keepFor := func(days, rounds int) {
		r.Call(http.MethodPatch, "/api/v1/settings", map[string]int{"event_retention_days": days}, nil)
		stack.Eventually(t, time.Minute, func() error { return same(r.rows("deletions FINAL", "AND stage = 2"), rounds) })
	}
	later := time.Now().Add(-2 * day)
	r.sendAt(later.Add(-2*day), request(w.spans(1, "ann", "bob")))
	r.sendAt(later, request(w.conversation(1, "bob", 50), w.root(1)))
	keepFor(3, 1)
	for _, when := range []string{"after expiry", "after a resend"} {
		expired := []string{r.session("ann-chat").EventsExpired, r.session("bob-chat").EventsExpired}
		r.equal("expiry "+when, []any{expired, r.inputTokens()}, []any{[]string{"all", "none"}, int64(300)})
		r.equal("model calls "+when, r.rows("calls FINAL", "AND kind = 'model'"), 3)
		r.equal("search "+when, r.found("secret"), []string{"bob-chat"})
		r.equal("the graph "+when, r.calls(), []string{"bob-chat tool", "bob-chat tool"})
		r.sendAt(later, request(w.spans(1, "ann", "bob")))
	}
	r.sendAt(later, request(w.conversation(1, "ann", 60)))
	r.equal("the session that goes on", []any{r.session("ann-chat").EventsExpired, r.inputTokens()}, []any{"some", int64(400)})

	keepFor(1, 2)
	r.equal("all expired", []any{r.session("bob-chat").EventsExpired, r.inputTokens(), r.calls()}, []any{"all", int64(400), []string{}})
}
