package redact_test

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/synapsee/synapsee/internal/run/redact"
	"github.com/synapsee/synapsee/internal/telemetry/bundle"
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/parsers"
	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/proto/pb"
)

const mark = "Zq7marked"

var chain = parsers.NewChain(parsers.Config{}, parsers.Builtin())

func factsOf(e *event.Event) *pb.Facts {
	f := new(pb.Facts)
	chain.Parse(e, f)
	return f
}

func eventsOf(requests ...otlp.Request) (events []*event.Event) {
	for _, request := range requests {
		for e := range event.InRequest(event.Kind(request.Signal), parsertest.Topic, request.Body) {
			own := *e
			own.Attrs = slices.Clone(e.Attrs)
			events = append(events, &own)
		}
	}
	return events
}

func redactor(t testing.TB, patterns ...string) *redact.Redactor {
	masker, err := mask.New(mask.Config{Patterns: patterns})
	if err != nil {
		t.Fatal(err)
	}
	return redact.New(masker, parsers.Config{})
}

// stored gives an event as it is read back after the decoder has packed it.
func stored(t testing.TB, r *redact.Redactor, drop bool, e *event.Event) (read *event.Event) {
	builder := bundle.Builder{Masker: r}
	if drop {
		builder.AddEdited("w", 0, r.Drop(e))
	} else {
		builder.Add("w", 0, e)
	}
	builder.Flush(func(b *pb.Bundle) {
		events, err := bundle.Events(b.CloneVT())
		if err != nil {
			t.Fatal(err)
		}
		read = events[0]
	})
	return read
}

func bytesOf(e *event.Event) []byte { return slices.Concat(e.OTLP, e.Raw.Resource, e.Raw.Scope) }

func sameFacts(t *testing.T, want, got *pb.Facts) {
	t.Helper()
	if !want.EqualVT(got) {
		t.Fatalf("facts (-want +got):\n%s", cmp.Diff(want, got, protocmp.Transform()))
	}
}

// betweenWords is where a mark can go in any prose without breaking the JSON around it.
var betweenWords = regexp.MustCompile(`([a-z]) ([a-z])`)

func withMarks(e *event.Event) *event.Event {
	marked := new(event.Event)
	marked.Read(e.Kind, e.Origin, event.EditText(e.Kind, e.OTLP, func(_ string, text []byte) ([]byte, bool) {
		return betweenWords.ReplaceAll(text, []byte("$1 "+mark+" $2")), string(text) != e.Name
	}))
	marked.Identify()
	return marked
}

var words = regexp.MustCompile(`\pL{5,}`)

// contentOf gives what people can read of an event.
func contentOf(e *event.Event) string {
	f := new(pb.Facts)
	c := parsers.Content(chain.Parse(e, f), e, f)
	texts := []string{c.Arguments, c.Result, c.Error, e.Status}
	for _, m := range slices.Concat(c.Input, c.Output) {
		texts = append(texts, m.Text)
	}
	return strings.Join(texts, "\n")
}

func TestDroppingKeepsFactsAndNoText(t *testing.T) {
	r, marks := redactor(t), 0
	// The words of payloads that parsers go by.
	structure := []string{
		"error", "message", "status", "output", "graph", "parent", "Command", "ParentCommand", "GraphInterrupt", "update", "messages", "kwargs",
		"agent", "agentName", "subagent", "server", "recipient", "REDACTED", "assistant", "langgraph", "exception", "isError", "answer",
		"response",
	}
	for _, recording := range parsertest.All(t) {
		t.Run(recording.Name, func(t *testing.T) {
			for _, original := range eventsOf(recording.Requests(t)...) {
				e := withMarks(original)
				marks += bytes.Count(e.OTLP, []byte(mark))
				want, got := factsOf(stored(t, r, false, e)), stored(t, r, true, e)
				sameFacts(t, want, factsOf(got))
				stated := fmt.Sprint(want, got.Name, got.Session())
				if bytes.Contains(bytesOf(got), []byte(mark)) && !strings.Contains(stated, mark) {
					t.Fatalf("a mark is left in %q", got.OTLP)
				}
				var left []byte
				event.EditText(got.Kind, got.OTLP, func(_ string, text []byte) ([]byte, bool) {
					left = append(append(left, text...), ' ')
					return nil, false
				})
				content := words.FindAllString(contentOf(e), -1)
				for _, word := range words.FindAllString(string(left), -1) {
					if slices.Contains(content, word) && !strings.Contains(stated, word) && !slices.Contains(structure, word) {
						t.Fatalf("the word %q of the content is left in %q", word, left)
					}
				}
				if text := strings.TrimSpace(strings.TrimSuffix(contentOf(got), got.Status+"\n")); text != strings.TrimSpace(got.Status) {
					t.Fatalf("readers are shown %q", text)
				}
			}
		})
	}
	if marks < 10_000 {
		t.Errorf("only %d marks were put in", marks)
	}
}

func TestDroppingIsSafeForWhatNoParserKnows(t *testing.T) {
	from := eventtest.From{Service: "s", Scope: "unknown", Resource: []any{"process.command_args", []any{"-p", mark}}}
	nested := `{"error":` + strings.Repeat(`{"a":`, 2000) + `"` + mark + `"` + strings.Repeat("}", 2001)
	adk := eventtest.From{Service: "s", Scope: "gcp.vertex.agent"}
	for _, e := range eventsOf(
		from.Spans(eventtest.Failed(eventtest.Span(1, 1, 0, "Write to "+mark+" today", 0, 1,
			"new.prompt", mark, "new.bytes", []byte(mark), "new.map", eventtest.Attrs(mark, 1), mark, 4711), mark)),
		from.Logs(eventtest.Log(0, mark, "session.id", "a", "note", mark)),
		adk.Spans(eventtest.Span(1, 1, 0, "execute_tool t", 0, 1, "gcp.vertex.agent.tool_response", nested)),
		adk.Spans(eventtest.Span(1, 1, 0, "execute_tool t", 0, 1, "gcp.vertex.agent.tool_response", `{"error":{"`+mark+`":1}}`)),
	) {
		got := stored(t, redactor(t), true, e)
		sameFacts(t, factsOf(e), factsOf(got))
		if bytes.Contains(bytesOf(got), []byte(mark)) {
			t.Errorf("a mark is left in %.300q", bytesOf(got))
		}
	}
}

func TestMaskingKeepsFactsButForWhoAndWhere(t *testing.T) {
	for name, pattern := range map[string]string{
		"e-mail": `[\w.]+@[\w.]+`, "numbers": `\d{2,}`, "ids": `[0-9a-f]{8}-[0-9a-f-]{27}`, "words": `error|agent|goto|thread`,
	} {
		t.Run(name, func(t *testing.T) {
			r, masks, aliases, ids := redactor(t, pattern), 0, map[string]string{}, map[string]string{}
			// Each id must have one alias, and each alias one id.
			undo := func(alias *string, id string) {
				if known, seen := aliases[id]; (seen && known != *alias) || (ids[*alias] != "" && ids[*alias] != id) {
					t.Fatalf("%q became %q, but was %q before; that stood for %q", id, *alias, known, ids[*alias])
				}
				if regexp.MustCompile(pattern).MatchString(id) && *alias == id {
					t.Fatalf("%q is not masked", id)
				}
				aliases[id], ids[*alias], *alias = *alias, id, id
			}
			for _, recording := range parsertest.All(t) {
				for _, e := range eventsOf(recording.Requests(t)...) {
					masked := stored(t, r, false, e)
					masks += bytes.Count(bytesOf(masked), []byte("[masked:custom"))
					want, got := factsOf(e), factsOf(masked)
					// A trace or a turn that stands in for a session is a key, which stays.
					if id := want.Context.Session; id != e.TraceID.String() && id != e.Attrs.String("prompt.id") {
						undo(&got.Context.Session, id)
					}
					undo(&got.Context.User, want.Context.User)
					for i, a := range got.Context.Attributes {
						undo(&a.Value, want.Context.Attributes[i].Value)
					}
					sameFacts(t, want, got)
				}
			}
			if masks == 0 {
				t.Error("the pattern masked nothing")
			}
		})
	}
}

func TestMaskedIDsStayApart(t *testing.T) {
	r := redactor(t, `[\w.]+@[\w.]+`)
	from := eventtest.From{Service: "s", Scope: "openinference.instrumentation.langchain"}
	jwt := func(n int) string {
		return fmt.Sprintf("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0NTY3ODkwIn0.dBjftJeZ4CVPmB92K27uhbUJU1p1r%d", n)
	}
	who := func(attrs ...any) [2]string {
		e := stored(t, r, false, eventsOf(from.Spans(eventtest.Span(1, 1, 0, "n", 0, 1, append(attrs, "input.value", "to eve@example.com")...)))[0])
		if all := string(bytesOf(e)); strings.Contains(all, "@example") || strings.Contains(all, "eyJ") || !strings.Contains(all, "to [masked:custom]") {
			t.Errorf("it stores %q", all)
		}
		return [2]string{factsOf(e).Context.Session, factsOf(e).Context.User}
	}
	ann, bob := who("session.id", jwt(1), "user.email", "ann@example.com"), who("session.id", jwt(2), "user.email", "bob@example.com")
	if ann[0] == bob[0] || ann[1] == bob[1] {
		t.Errorf("%q and %q merge", ann, bob)
	}
	if again := who("metadata", `{"thread_id":"`+jwt(1)+`","user_id":"ann@example.com"}`); again != ann {
		t.Errorf("within JSON the ids became %q, and otherwise %q", again, ann)
	}
}

func TestSecretsNamedByTheValueBefore(t *testing.T) {
	from := eventtest.From{Service: "s", Resource: []any{"process.command_args", []any{"run", "--token", mark, "kept"}}}
	env := []any{eventtest.Attrs("name", "DB_PASS", "value", mark), eventtest.Attrs("name", "HOST", "value", "kept")}
	for _, e := range eventsOf(
		from.Spans(eventtest.Span(1, 1, 0, "n", 0, 1)),
		eventtest.From{Service: "s"}.Spans(eventtest.Span(1, 1, 0, "n", 0, 1, "env", env)),
	) {
		got := bytesOf(stored(t, redactor(t), false, e))
		if bytes.Contains(got, []byte(mark)) || !bytes.Contains(got, []byte("kept")) {
			t.Errorf("it stores %q", got)
		}
	}
}

func BenchmarkDrop(b *testing.B) {
	for _, name := range []string{"langgraph/supervisor-openinference", "adk/transfer", "claudecode/with-traces"} {
		b.Run(name, func(b *testing.B) {
			r, events := redactor(b), eventsOf(parsertest.Named(b, name).Requests(b)...)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				r.Drop(events[i%len(events)])
			}
		})
	}
}
