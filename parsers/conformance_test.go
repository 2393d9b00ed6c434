package parsers_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/genai"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
)

// maxFactsBytes is several times what real facts take, and far less than a payload.
const maxFactsBytes = 1024

// TestConformance holds every listed parser to the contract of parsers.Parser, on the events of all cases.
func TestConformance(t *testing.T) {
	claimed, inFolder := map[string][]*event.Event{}, map[string]bool{}
	chain := parsers.NewChain(parsers.Config{}, parsers.Builtin())
	var all []*event.Event
	for _, c := range parsertest.All(t) {
		for _, e := range parsertest.Events(c.Requests(t)...) {
			all = append(all, e)
			if p := chain.Parse(e, &pb.Facts{}); p != nil {
				claimed[p.Name()] = append(claimed[p.Name()], e)
				inFolder[p.Name()] = inFolder[p.Name()] || filepath.Dir(c.Name) == folderOf(p)
			}
		}
	}
	for i, p := range parsers.Builtin() {
		t.Run(p.Name(), func(t *testing.T) {
			t.Parallel()
			if slices.IndexFunc(parsers.Builtin(), func(other parsers.Parser) bool { return other.Name() == p.Name() }) != i {
				t.Error("another parser has this name")
			}
			if isGeneric(p) != (i == len(parsers.Builtin())-1) {
				t.Error("the generic parser, and no other, comes last")
			}
			if _, err := os.Stat(filepath.Join(folderOf(p), "README.md")); err != nil {
				t.Error(err)
			}
			if !inFolder[p.Name()] {
				t.Errorf("it claims no event of a case in %s/testdata", folderOf(p))
			}
			for _, e := range ordinaryEvents(t) {
				if offer(t, p, e) != nil {
					t.Errorf("accepts %q, which is no agent's", e.Name)
				}
			}
			for _, e := range all {
				// The generic parser accepts the conventional part of anything; it comes last for that reason.
				if offer(t, p, e) != nil && !isGeneric(p) && !slices.Contains(claimed[p.Name()], e) {
					t.Fatalf("accepts %q of scope %q, which is another runtime's", e.Name, e.Scope)
				}
			}
			for _, e := range oneOfEachShape(claimed[p.Name()]) {
				checkDamaged(t, p, e)
			}
		})
	}
}

func folderOf(p parsers.Parser) string { return filepath.Base(reflect.TypeOf(p).PkgPath()) }

func isGeneric(p parsers.Parser) bool { return p == genai.Parser{} }

func ordinaryEvents(t *testing.T) []*event.Event {
	return parsertest.Events(parsertest.Requests(t,
		parsertest.Event{ID: 1},
		parsertest.Event{ID: 2, Scope: "opentelemetry.instrumentation.requests", Name: "POST", Attrs: parsertest.Attrs{
			"http.request.method": "POST", "url.full": "https://example.com/v1/chat/completions", "user_agent.name": "curl", "session.id": "s",
		}},
		parsertest.Event{ID: 3, Scope: "sqlalchemy", Name: "SELECT agents", Attrs: parsertest.Attrs{"db.system.name": "postgresql", "error.type": "timeout"}},
		parsertest.Event{ID: 4, Scope: "ci", Name: "build", Attrs: parsertest.Attrs{"agent.name": "runner-7", "tool.name": "make", "model": "x"}},
		parsertest.Event{Log: true, Scope: "shop", Name: "api_request", Body: "invoke_agent failed"},
	)...)
}

// offer gives the facts, or nil if the parser declines. Unlike the chain it does not catch a panic.
func offer(t testing.TB, p parsers.Parser, e *event.Event) *pb.Facts {
	t.Helper()
	facts, again := &pb.Facts{Context: &pb.Context{}}, &pb.Facts{Context: &pb.Context{}}
	err := p.Parse(e, facts)
	if why, declined := errors.AsType[parse.Declined](err); declined {
		if why == "" || !facts.EqualVT(again) {
			t.Fatalf("%s declines %q without a reason, or after changing its facts to %v", p.Name(), e.Name, facts)
		}
		return nil
	}
	if err != nil || p.Parse(e, again) != nil || !facts.EqualVT(again) {
		t.Fatalf("%s on %q: error %v, or facts that differ the second time", p.Name(), e.Name, err)
	}
	if n := facts.Model.GetTokens(); min(n.GetFresh(), n.GetCacheRead(), n.GetCacheWrite(), n.GetOutput(), n.GetReasoning()) < 0 {
		t.Fatalf("%s on %q: negative tokens %v", p.Name(), e.Name, n)
	}
	content := p.Content(e)
	content.MakeReadable()
	return facts
}

// oneOfEachShape keeps one event of each scope, operation and outcome.
func oneOfEachShape(events []*event.Event) (kept []*event.Event) {
	seen := map[[4]any]bool{}
	for _, e := range events {
		operation, _, _ := strings.Cut(e.Name+e.Attrs.String("event.name"), " ")
		if shape := [4]any{e.Scope, e.Kind, operation, e.Failed}; !seen[shape] {
			seen[shape], kept = true, append(kept, e)
		}
	}
	return kept
}

var wrongValues = []any{
	nil, "", "text", "{", "[[]]", `{"a":null}`, `[{"parts":7,"content":[null]}]`, true, -1, math.MaxInt64, math.NaN(), 1e300,
	[]byte{0xff, 0}, []any{"a", 1}, parsertest.Attrs{"k": "v"},
}

// checkDamaged offers an event with each attribute missing, and with each of a wrong type.
func checkDamaged(t *testing.T, p parsers.Parser, e *event.Event) {
	if size := offer(t, p, e).SizeVT(); size > maxFactsBytes {
		t.Errorf("the facts of %q take %d bytes: they must hold no payload", e.Name, size)
	}
	damaged := *e
	damaged.Attrs = nil
	offer(t, p, &damaged)
	for i := range e.Attrs {
		damaged.Attrs = slices.Delete(slices.Clone(e.Attrs), i, i+1)
		offer(t, p, &damaged)
		damaged.Attrs = slices.Clone(e.Attrs)
		for _, wrong := range wrongValues {
			damaged.Attrs[i].Value, _ = proto.Marshal(parsertest.AnyValue(wrong))
			offer(t, p, &damaged)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	byFolder := map[string][]*event.Event{}
	for _, c := range parsertest.All(b) {
		byFolder[filepath.Dir(c.Name)] = append(byFolder[filepath.Dir(c.Name)], parsertest.Events(c.Requests(b)...)...)
	}
	for _, p := range parsers.Builtin() {
		b.Run(p.Name(), func(b *testing.B) {
			chain, events := parsers.NewChain(parsers.Config{}, parsers.Builtin()), byFolder[folderOf(p)]
			var facts pb.Facts
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				chain.Parse(events[i%len(events)], &facts)
			}
		})
	}
}
