package data_test

import (
	"slices"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

// Package redact shows for every recording that the facts stay the same. This follows them to the readers.
func TestDroppedAndMaskedContent(t *testing.T) {
	t.Parallel()
	s := stack.Up(t, "--drop-content-in=bare", `--mask-pattern=\w+@private\.example`)
	whole, bare, masked := newRig(t, s), newRig(t, s), newRig(t, s)
	bare.Workspace = "bare"
	failing := eventtest.From{Service: "unknown"}.Spans(eventtest.Failed(eventtest.Span(9, 1, 0, "step", 0, 1, "new.key", "a secret"), "a secret"))
	requests := slices.Concat(recordings(t), parsertest.Named(t, "claudecode/subagents").Requests(t), tracedTurn("a", "ann", 1), loggedTurn("b", "ann", 2))
	whole.Send(append(requests, failing)...)
	bare.send(append(requests, failing)...)

	graphOf := func(r *rig) []string {
		return slices.Sorted(slices.Values(r.Cypher(`MATCH (a)-[e]->(b) RETURN a.name, a.id, a.ok, a.kind, a.span_id, type(e), b.name, b.id`)))
	}
	summaries := func(r *rig) []apitypes.Session {
		var list struct{ Items []apitypes.Session }
		r.Get("/api/v1/sessions?limit=100", &list)
		for i := range list.Items {
			item := &list.Items[i]
			if r == bare && (item.Title != "" || len(item.Attributes) > 0) {
				t.Errorf("without content, a session has the title %q and the attributes %v", item.Title, item.Attributes)
			}
			item.Updated, item.Title, item.Attributes = eventtest.Epoch, "", nil
		}
		return list.Items
	}
	bare.equal("summaries", summaries(bare), summaries(whole))
	bare.equal("the graph", graphOf(bare), graphOf(whole))
	const holding = "AND position(concat(text, opaque), 'secret') > 0"
	if found := whole.found("secret"); !slices.Contains(found, "a") || !slices.Contains(found, "b") || whole.rows("events", holding) < 3 {
		t.Fatalf("with content, search finds only %q", found)
	}
	bare.equal("search", bare.found("secret"), []string{})
	bare.equal("rows with the word", bare.rows("events", holding), 0)

	masked.send(slices.Concat(tracedTurn("ann@private.example", "ann@private.example", 1), loggedTurn("bob@private.example", "bob@private.example", 2))...)
	masked.equal("masked sessions", len(masked.Client.Sessions()), 2)
	masked.equal("rows with an address", masked.rows("events", "AND position(concat(session, text, opaque), '@private') > 0"), 0)
	masked.equal("deleted by the address", masked.delete("/users/ann@private.example/sessions").Sessions, 1)
	masked.equal("the calls that are left", len(masked.calls()), 1)
}
